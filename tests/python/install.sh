#!/bin/sh
# Installs the committed tree in both ways, and uses it outside the checkout: as a wheel made from
# its git URL, and from a folder. It builds fusec twice and needs a package index, so it is not
# among CTest's tests.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
commit=$(git -C "$root" rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
export FUSEC_CACHE_DIR="$work/cache" PATH="$work/venv/bin:$PATH"
# The optimiser is most of a build's time, and has no part in what is tested here.
export SKBUILD_CMAKE_BUILD_TYPE=None

use_and_remove() {
  # The simulator needs NVRTC, and exits with 3 without it.
  for device in cpu sim; do
    venv/bin/fusec "$root/examples/bias_gelu.ex" -D B=4 --check --device $device >/dev/null ||
      [ $device$? = sim3 ]
  done
  python -B "$root/tests/python/package_test.py"
  python -c 'from importlib import metadata; metadata.entry_points(group="torch_dynamo_backends")["fusec"]'
  pip uninstall --quiet --yes fusec
}

python3 -m venv venv
pip wheel --quiet --no-deps "git+file://$root@$commit"
pip install --quiet ./fusec-*.whl
use_and_remove

mkdir tree
git -C "$root" archive "$commit" | tar -x -C tree
(cd tree && pip install . --quiet)
rm -r tree
use_and_remove
