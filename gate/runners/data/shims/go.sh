# Has `go test` name every test. Other commands would print more with -v, too.
[ "$1" != test ] && [ "$1 $3" != "-C test" ] || export GOFLAGS="-v $GOFLAGS"
exec "$real" "$@"
