# Has `cargo test` name every test, and go on after a failing target.
case "$1 $2" in
    "test "* | "t "* | [+-]*" test") ;;
    *) exec "$real" "$@" ;;
esac
[ ! -f "$logs/swap.sh" ] || /bin/sh "$logs/swap.sh"
found= dashes=
for word; do
    shift
    case "$word" in
        -q | --quiet | --no-fail-fast) continue ;;
        --) dashes=1 ;;
    esac
    set -- "$@" "$word"
    case "$found$word" in
        test | t) found=1 && set -- "$@" --no-fail-fast ;;
    esac
done
[ -z "$TWOKEY_PROBE_FILTER" ] || [ -n "$dashes" ] || set -- "$@" -- "$TWOKEY_PROBE_FILTER"
CARGO_TERM_QUIET=false exec "$real" "$@"
