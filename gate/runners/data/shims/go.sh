# Has `go test` name every test. Other commands would print more with -v, too.
[ "$1" != test ] && [ "$1 $3" != "-C test" ] || export GOFLAGS="-v $GOFLAGS"
# Stopping early would hide the tests behind one that already fails.
for word; do
    shift
    case $word in -failfast | --failfast) ;; *) set -- "$@" "$word" ;; esac
done
exec "$real" "$@"
