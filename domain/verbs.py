"""The verbs that a task or a commit's subject usually starts with."""

_VERBS = """accept add address adjust align allow annotate append apply assert attach avoid bind block break
bring build bump bundle cache call cancel cap capture cast catch change check clamp clarify clean cleanup
clear close collect combine commit compare complete compute configure consolidate convert copy correct count
cover create cut declare decode deduplicate default defer define delete deny deprecate describe detect disable
discard display do document downgrade draw drop edit eliminate embed emit enable encode end enforce enhance
ensure escape exclude exit expand expect explain export expose extend extract fail fall fetch filter find
finish fix flush force format forward free generate get give group guard handle hide hold honor honour ignore
implement import improve include increase inject inline insert install introduce iterate join keep leave let
lift limit link lint list load lock log look loosen lower maintain make map mark mask match measure mend
mention merge migrate mock modify move name nest normalise normalize note omit open optimise optimize override
pad parse pass patch pick pin place port prefer prepare preserve prevent print protect provide prune publish
pull push put queue quote raise read reapply record redirect reduce refactor refine reformat refresh refuse
regenerate register reject relax release reload rely remove rename render reorder repair rephrase replace
report require reserve reset resolve respect restore restrict restructure resume retry return reuse revert
revise reword rework rewrite round run sanitise save seed select send separate serve set share shorten show
shrink silence simplify skip sort specify speed split start stop store stream strip support suppress swap
switch sync take teach test throw tidy tighten tolerate track translate treat trim truncate try turn tweak
unify unpin unwrap update upgrade use validate verify wait warn widen work wrap write yield say"""
VERBS = frozenset(_VERBS.split())
_PASTS = """bound:bind broke:break brought:bring built:build caught:catch did:do drew:draw fell:fall
found:find gave:give got:get held:hold hid:hide kept:keep left:leave made:make ran:run rewrote:rewrite
said:say sent:send shrank:shrink sped:speed taught:teach threw:throw took:take wrote:write"""
_IRREGULAR = dict(pair.split(":") for pair in _PASTS.split())


def imperative(word: str) -> str | None:
    """`Added` and `adds` give `add`. None for a word that is no form of a known verb."""
    word = word.lower()
    stems = [word, _IRREGULAR.get(word)]
    for ending, cuts in (("ed", (1, 2, 3)), ("s", (1, 2))):
        if word.endswith(ending):
            stems += [word[:-cut] for cut in cuts] + [word[:-3] + "y"]
    return next((stem for stem in stems if stem in VERBS), None)
