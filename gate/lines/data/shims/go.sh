# Has `go test` write a profile of the changed packages. Coverage that the check asks for is left as it is.
[ "$1" = test ] || [ "$1 $3" = "-C test" ] || exec "$real" "$@"
ours="$TWOKEY_LINES/go.$$.out" theirs= covers= before=
for word in $GOFLAGS "$@"; do
    case $before in -coverprofile | --coverprofile) theirs=$word ;; esac
    case ${word#-} in
        coverprofile=* | -coverprofile=*) theirs=${word#*=} ;;
        cover* | -cover* | fuzz* | -fuzz* | c) [ "$word" = "${word#-}" ] || covers=1 ;;
    esac
    before=$word
done
if [ -n "$theirs" ]; then
    "$real" "$@"
    code=$?
    cp "$theirs" "$ours" 2>/dev/null
    exit $code
fi
[ -z "$covers" ] || exec "$real" "$@"
found=
for word; do
    shift
    set -- "$@" "$word"
    [ "$found$word" != test ] || { found=1 && set -- "$@" "-coverprofile=$ours" "-coverpkg=$TWOKEY_LINES_GO"; }
done
exec "$real" "$@"
