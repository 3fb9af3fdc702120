#!/bin/sh
# Makes a wheel from the committed tree's git URL, installs it, and uses it outside the checkout.
# It builds all of fusec and needs a package index, so it is not among CTest's tests.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
export FUSEC_CACHE_DIR="$work/cache"

python3 -m venv venv
venv/bin/pip wheel --quiet --no-deps "git+file://$root@$(git -C "$root" rev-parse HEAD)"
venv/bin/pip install --quiet ./fusec-*.whl
# The simulator needs NVRTC, and exits with 3 without it.
for device in cpu sim; do
  venv/bin/fusec "$root/examples/bias_gelu.ex" -D B=4 --check --device $device || [ $device$? = sim3 ]
done
venv/bin/python -B "$root/tests/python/package_test.py"
