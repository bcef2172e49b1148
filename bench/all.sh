#!/bin/sh
# Every benchmark but the embedded model's. Usage: all.sh PYTHON [FOLDER OF ROUTER DATA]
cd "$(dirname "$0")/.."
python=$1 failed=0
run() { echo; echo "== $*"; "$@" || failed=1; }
for name in lanes tui diff live checkouts gate patterns crashes; do
    run "$python" "bench/$name.py"
done
run "$python" bench/router.py ${2:+"$2"}
for name in agents cluster; do
    run sh tests/tools/loopback_only.sh "$python" "bench/$name.py"
done
exit $failed
