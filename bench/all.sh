#!/bin/sh
# Every benchmark that needs no model and no clone of another project. Usage: all.sh PYTHON [FOLDER OF ROUTER DATA]
cd "$(dirname "$0")/.."
python=$1 failed=0
run() { echo; echo "== $*"; "$@" || failed=1; }
for name in lanes tui diff live checkouts gate crashes; do
    run "$python" "bench/$name.py"
done
for part in cheats formatted; do
    run "$python" bench/patterns.py "$part"
done
run "$python" bench/router.py ${2:+"$2"}
for name in agents cluster; do
    run sh tests/tools/loopback_only.sh "$python" "bench/$name.py"
done
exit $failed
