# A script that sets PYTHONPATH would drop the probe.
case ":$PYTHONPATH:" in
    *":$data/python:"*) ;;
    *) export PYTHONPATH="$data/python${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
exec "$real" "$@"
