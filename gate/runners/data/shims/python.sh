# A script that sets PYTHONPATH would drop the probe.
case ":$PYTHONPATH:" in
    *":$TWOKEY_PROBE_HOOK:"*) ;;
    *) export PYTHONPATH="$TWOKEY_PROBE_HOOK${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
exec "$real" "$@"
