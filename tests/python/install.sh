#!/bin/sh
# Builds the committed tree's manylinux wheel, and uses it outside the checkout, in bare environments.
# It needs a package index, so it is not among CTest's tests.
#
#   install.sh [--full] [PYTHON]...
#
# The Pythons are by default python3, /usr/bin/python3 and, if there is micromamba, a 3.12. The
# wheel is built with the first, whose headers may assume what an older one lacks. If that one has
# PyTorch, the wheel must share its threads. It also gets `pip install .`.
#
# --full optimises the build, installs the extra for CUDA, and runs the backend's tests beside
# PyPI's newest PyTorch and its 2.11. That downloads several gigabytes.
set -eu
full=
[ "${1-}" != --full ] || { full=1 && shift; }
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH
if [ $# = 0 ]; then
  set -- python3 /usr/bin/python3
  if command -v micromamba >/dev/null; then
    micromamba create -qy -p "$work/conda" -c conda-forge python=3.12 >/dev/null
    set -- "$@" "$work/conda/bin/python"
  fi
fi
mkdir "$work/tree"
git -C "$root" archive HEAD | tar -x -C "$work/tree"
tests=$work/tree/tests/python
export FUSEC_CACHE_DIR="$work/cache" SKBUILD_BUILD_DIR="$work/build" PIP_DISABLE_PIP_VERSION_CHECK=1
# The optimiser is most of a build's time, and has no part in what is tested here.
[ "$full" ] || export SKBUILD_CMAKE_BUILD_TYPE=None

# Takes the environment.
use() {
  # The simulator needs NVRTC, and exits with 3 without it.
  for device in cpu sim; do
    "$1/bin/fusec" "$work/tree/examples/bias_gelu.ex" -D B=4 --check --device $device >/dev/null ||
      [ $device$? = sim3 ]
  done
  "$1/bin/python" -B "$tests/package_test.py"
  "$1/bin/python" -c 'from importlib import metadata; metadata.entry_points(group="torch_dynamo_backends")["fusec"]'
  # Every module must at least parse, those that need PyTorch too.
  "$1/bin/python" -m compileall -qf "$1"/lib/python3*/site-packages/fusec
}

# Takes a Python that has PyTorch and the wheel.
share_threads() {
  "$1" -B "$tests/installed.py" torch
  "$1" -B "$tests/installed.py" fusec
}

PYTHON=$1 "$work/tree/bindings/python/build-wheel" "$work" 2>"$work/log" || { cat "$work/log" && exit 1; }
wheel=$(ls "$work"/fusec-*-abi3-manylinux*.whl)
count=0
for python in "$@"; do
  environment=$work/environment$((count += 1))
  echo "$(basename "$wheel") on $("$python" -V)"
  "$python" -m venv "$environment"
  "$environment/bin/pip" install --quiet --no-compile "$wheel"
  use "$environment"
  "$environment/bin/python" -B "$tests/installed.py"
done

first=$work/environment1
if "$1" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("torch"))'; then
  "$first/bin/pip" install --quiet --no-compile --no-deps --target "$work/beside" "$wheel"
  (export PYTHONPATH="$work/beside" && share_threads "$1")
fi

if [ "$full" ]; then
  "$first/bin/pip" install --quiet --no-compile "${wheel}[cuda]"
  env -u CUDA_HOME "$first/bin/fusec" --devices | tr -d ' \n' | grep -q "nvrtc13[.0-9]*,$first/"
  for torch in torch 'torch==2.11.*'; do
    "$first/bin/pip" install --quiet --no-compile "$torch"
    "$first/bin/python" -c 'import torch; print("PyTorch", torch.__version__)'
    share_threads "$first/bin/python"
    for topic in in_place models operators; do "$first/bin/python" "$tests/${topic}_test.py"; done
  done
fi

"$first/bin/pip" uninstall --quiet --yes fusec
(cd "$work/tree" && "$first/bin/pip" install . --quiet --no-compile)
rm -r "$work/build"
use "$first"
