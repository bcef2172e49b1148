# Has `cargo test` instrument the workspace's own crates, where the compiler's LLVM tools are installed.
case "$1 $2" in
    "test "* | "t "*) ;;
    *) exec "$real" "$@" ;;
esac
tools="$(rustc --print target-libdir 2>/dev/null)/../bin"
cov=${LLVM_COV:-$tools/llvm-cov} profdata=${LLVM_PROFDATA:-$tools/llvm-profdata}
[ -x "$cov" ] && [ -x "$profdata" ] && [ -z "$RUSTC_WORKSPACE_WRAPPER$LLVM_PROFILE_FILE" ] || exec "$real" "$@"

work="$TWOKEY_LINES/cargo.$$"
mkdir "$work"
# Unlike RUSTFLAGS, a wrapper leaves the dependencies as they were built.
cat > "$work/rustc" <<'WRAPPER'
#!/bin/sh
before= folder= name= ending=
for word; do
    case "$before $word" in
        "--out-dir "*) folder=$word ;;
        "--crate-name "*) name=$word ;;
        "-C extra-filename="*) ending=${word#*=} ;;
    esac
    before=$word
done
[ -z "$folder" ] || printf '%s\n' "$folder/$name$ending" "$folder/lib$name$ending.rlib" >> "${0%/*}/built"
exec "$@" -C instrument-coverage
WRAPPER
chmod +x "$work/rustc"
RUSTC_WORKSPACE_WRAPPER="$work/rustc" LLVM_PROFILE_FILE="$work/%p-%m.profraw" "$real" "$@"
code=$?
{
    set --
    while IFS= read -r object; do
        [ ! -f "$object" ] || set -- "$@" -object "$object"
    done < "$work/built"
    "$profdata" merge -sparse "$work"/*.profraw -o "$work/all.profdata" &&
        "$cov" export -format=lcov -instr-profile="$work/all.profdata" "$@" > "$work.lcov"
} 2>/dev/null
exit $code
