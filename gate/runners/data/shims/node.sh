# A script that sets NODE_OPTIONS would drop the probe.
case "$NODE_OPTIONS" in
    *"$data/node/probe.cjs"*) ;;
    *) export NODE_OPTIONS="--require \"$data/node/probe.cjs\" $NODE_OPTIONS" ;;
esac
testing= reporter= destination=
for word; do
    case "$word" in
        --test) testing=1 ;;
        --test-reporter-destination*) destination=1 ;;
        --test-reporter*) reporter=1 ;;
    esac
done
if [ -n "$testing" ] && [ -z "$TWOKEY_PROBE_BUSY" ]; then
    export TWOKEY_PROBE_BUSY=1
    # Once there are two reporters, each needs a destination.
    [ -n "$destination" ] || set -- --test-reporter-destination=stdout "$@"
    [ -n "$reporter" ] || set -- --test-reporter=spec "$@"
    set -- "--test-reporter=$data/node/reporter.cjs" --test-reporter-destination=stderr "$@"
fi
exec "$real" "$@"
