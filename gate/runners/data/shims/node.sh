# turbo gives its tasks only the variables that turbo.json lists.
[ -z "$TURBO_HASH" ] || [ -n "$TWOKEY_PROBE" ] || . "$logs/env.sh"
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
    if [ -f "$logs/swap.sh" ]; then
        # The shell has expanded its globs already, so a file that is removed now must leave the arguments.
        for word; do
            shift
            if [ -f "$word" ]; then set -- "$@" "f$word"; else set -- "$@" "w$word"; fi
        done
        /bin/sh "$logs/swap.sh"
        for word; do
            shift
            case $word in f*) [ -f "${word#?}" ] || continue ;; esac
            set -- "$@" "${word#?}"
        done
    fi
    # Once there are two reporters, each needs a destination.
    [ -n "$destination" ] || set -- --test-reporter-destination=stdout "$@"
    [ -n "$reporter" ] || set -- --test-reporter=spec "$@"
    set -- "--test-reporter=$data/node/reporter.cjs" --test-reporter-destination=stderr "$@"
fi
exec "$real" "$@"
