# Exported CUDA builds with plain nvcc. What nvcc made of it then runs in the simulator, where it
# must give the right bits, with the launch shapes that fusec itself uses.
. "$(dirname "$0")/prologue.sh"

PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
command -v nvcc >/dev/null || skip "no nvcc"
[ -z "${SANITIZE:-}" ] || skip "nvcc's objects are not built with the sanitizers"

"$build/fusec" "$here/export/block.ex" --gpu h100 --export .
nvcc -arch=sm_90 --Werror all-warnings --keep -c block.cu
test "$(defined_symbols block.o | tr ' ' '\n' | grep -c -v '^_\|^fatbinData$\|^DW\.')" = 2

wraps=--wrap=__cudaRegisterFunction,--wrap=cudaLaunchKernel,--wrap=cudaFuncSetAttribute,--wrap=cudaGetDevice
wraps=$wraps,--wrap=cudaMemcpyAsync
nvcc -DON_GPU -I. -I"$here/../.." "$here/export/caller.c" "$here/export/simulated_cudart.c" block.o \
  -arch=sm_90 -Xlinker "$wraps,-rpath=$build" -L"$build" -lfusec-sim -o caller
./caller >launched || { cat launched; exit 1; }

"$build/fusec" "$here/export/block.ex" --device sim --gpu h100 --check --json >report.json
sed '1,/"fused": {/d' report.json | grep -o '"\(threads_per_block\|blocks\)": [0-9]*' | cut -d' ' -f2 >simulated
test -s simulated
sed '/declared size/,$d' launched | diff - simulated
