# An installation works from wherever it is moved to: the command, the simulator, and the C example
# built through CMake and through pkg-config. So does the .deb, unpacked.
. "$(dirname "$0")/prologue.sh"

ln -s "$build" build
HOME=$work
cmake --install build --prefix ~/.local >/dev/null
mv .local prefix
test -f prefix/share/man/man1/fusec.1 -a -f prefix/share/bash-completion/completions/fusec
test -z "$(defined_symbols --dynamic prefix/lib/libfusec.so | tr ' ' '\n' | grep -v '^fusec_')"

check_command() {
  "$1/bin/fusec" "$1/share/fusec/examples/swiglu.ex" | grep -q h100
  "$1/bin/fusec" --devices | grep -q "$1/.*libfusec-sim.so"
  echo 'input x: f32[9]; output y = softmax(x)' | "$1/bin/fusec" - --device cpu --check >/dev/null
}
check_command "$work/prefix"

example=prefix/share/fusec/examples/c
expected='0.090 0.245 0.665
0.333 0.333 0.333'
cmake -S $example -B example -DCMAKE_PREFIX_PATH="$work/prefix" -DCMAKE_C_FLAGS="${SANITIZE:-}" >/dev/null
cmake --build example >/dev/null
test "$(example/softmax)" = "$expected"
cc ${SANITIZE:-} $example/softmax.c $(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs fusec) -o softmax
test "$(LD_LIBRARY_PATH=prefix/lib ./softmax)" = "$expected"

command -v dpkg-shlibdeps >/dev/null && command -v file >/dev/null || exit 0
cpack --config build/CPackConfig.cmake -B packages >/dev/null
tar -tzf packages/*.tar.gz | grep -q include/fusec.h
dpkg-deb --field packages/*.deb Depends | grep -q libjansson
dpkg-deb --extract packages/*.deb unpacked
check_command "$work/unpacked/usr"
