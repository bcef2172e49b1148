# Other commands would print more with -v, too.
[ "$1" = test ] || [ "$1 $3" = "-C test" ] || exec "$real" "$@"
# Has `go test` name every test, and run it even if it remembers a result.
export GOFLAGS="-v -count=1 $GOFLAGS"
[ ! -f "$logs/swap.sh" ] || /bin/sh "$logs/swap.sh"
# Stopping early would hide the tests behind one that already fails.
for word; do
    shift
    case $word in -failfast | --failfast) ;; *) set -- "$@" "$word" ;; esac
done
exec "$real" "$@"
