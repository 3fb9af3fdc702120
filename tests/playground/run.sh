#!/bin/sh
# Builds the playground and tests it in Chromium, against the command that ./setup has built.
set -eu
cd "$(dirname "$0")/../.."
./setup install chromium
playground/build
python3 -B tests/playground/equality_test.py &
equality=$!
status=0
python3 -B tests/playground/page_test.py || status=1
wait $equality || status=1
# In its smallest form, so its times mean nothing here.
python3 -B tests/playground/benchmark.py 1 || status=1
exit $status
