"""The verbs that a task or a commit's subject usually starts with."""

_VERBS = """accept add adjust align allow apply avoid bump cache call cap catch change check clamp clarify
clean clear close collect combine compare compute convert copy correct count cover create declare decode
default define delete deprecate describe detect disable document drop emit enable encode enforce ensure escape
exclude explain export expose extend extract fail fall fetch filter fix flush format free generate give guard
handle hide honor honour ignore implement import improve include increase inline install introduce keep let
limit list load log look lower make mark match mend mention merge migrate move name normalise normalize open
optimise optimize parse pass pin port prefer prepare preserve prevent print protect provide put raise read
record reduce refactor reformat refuse register reject release remove rename render reorder repair replace
report require reset resolve respect restore restrict retry return reuse revert rework rewrite round run save
send separate set share shorten show simplify skip sort speed split start stop store strip support switch take
teach test tidy tighten treat trim turn unify update upgrade use validate verify wait warn wrap write"""
VERBS = frozenset(_VERBS.split())
_IRREGULAR = {"made": "make", "kept": "keep", "wrote": "write", "rewrote": "rewrite", "took": "take"}


def imperative(word: str) -> str | None:
    """`Added` and `adds` give `add`. None for a word that is no form of a known verb."""
    word = word.lower()
    stems = [word, _IRREGULAR.get(word)]
    for ending, cuts in (("ed", (1, 2, 3)), ("s", (1, 2))):
        if word.endswith(ending):
            stems += [word[:-cut] for cut in cuts] + [word[:-3] + "y"]
    return next((stem for stem in stems if stem in VERBS), None)
