"""The stages' pure rules: replies, references and helpers."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.planning import LANE, PLAN, REPLIES, delta
from twokey.domain.delta import Delta
from twokey.domain.events import Entry, Opened, StepRecorded
from twokey.domain.fold import fold
from twokey.domain.plan import Plan
from twokey.domain.planning import Commission, Step
from twokey.domain.replies import json_objects
from twokey.domain.reply_values import fields_of
from twokey.domain.terms import Proposal
from twokey.planning.stages.drafts import read_plan
from twokey.planning.stages.helpers import suggest_helpers
from twokey.planning.stages.notes import notes
from twokey.planning.stages.references import check_references
from twokey.planning.stages.replies import Malformed
from twokey.planning.stages.result import final_plan
from twokey.planning.stages.steps import DRAFT, HARDENING, part_named

USERS = Plan.model_validate(PLAN | {"constraints": ["Keep the signature."]})


def after(**replies):
    """The state once these steps have given these replies."""
    where = dict.fromkeys(("repo", "git_dir", "branch", "head", "base"), "x")
    proposal = Proposal(
        kind="harden", plan=USERS, commission=Commission(attended=False, hands_on_all=True), **where
    )
    entries = [Entry(0, "id", 0, Opened(proposal=proposal))]
    for name, reply in replies.items():
        step = Step(name=name, status="complete", product=read(name, reply, fold(entries)))
        entries.append(Entry(0, "id", 0, StepRecorded(step=step)))
    return fold(entries)


def read(name, reply, d=None):
    return part_named(name).read(fields_of(reply), d or after(red=REPLIES["red"]))


@pytest.mark.parametrize(
    ("name", "reply", "problem"),
    [
        ("critique", {"confidence": "high"}, "none of the lists"),
        ("critique", delta(gaps=["…"]), "your own words"),
        ("blue", delta(), "R1, R2 unanswered"),
        ("blue", delta(facts=["R1: a rule", "R2:", "another"]), "R2 unanswered"),
        ("readiness", delta(), "`verdict`"),
        ("readiness", delta(verdict="rejected", reopen="Because"), "`reopen`"),
        ("readiness", delta(verdict="approved_with_conditions"), "`conditions`"),
        ("compile", delta(code_ready="maybe"), "`code_ready`"),
        ("compile", delta(code_ready=True, plan={"goal": "x"}), "no `steps`"),
        ("divergence", {"options": REPLIES["divergence"]["options"][:2], "kept": "Late"}, "3 or more"),
        ("divergence", REPLIES["divergence"] | {"kept": "Other"}, "exactly one"),
        ("requirements", {"requirements": [{"text": "Be right."}]}, "`verify`"),
        ("closure", REPLIES["closure"] | {"open": ["The currency"]}, "still open"),
        ("draft", {"questions": ["Which?"]}, "Nobody can answer"),
        ("draft", PLAN | {"goal": "…"}, "your own words"),
    ],
)
def test_a_reply_that_breaks_its_stages_rule_is_told_which(name, reply, problem):
    with pytest.raises(Malformed, match=problem):
        read(name, reply)


_KEYS = st.sampled_from(
    sorted({key for reply in REPLIES.values() if isinstance(reply, dict) for key in reply})
)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.just("\ud800\0"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(_KEYS, _VALUES, max_size=2))
def test_any_damage_to_a_reply_is_either_refused_or_storable(damage):
    d = after(red=REPLIES["red"])
    for part in (DRAFT, *HARDENING):
        with suppress(Malformed):
            product = read(part.name, REPLIES[part.name] | damage, d)
            assert type(product).model_validate_json(product.model_dump_json()) == product


@pytest.mark.parametrize(
    "facts",
    [["R1 and R2: Guard it."], ["**r2** Guard it.", "[R1] - Guard it."], ["Guard it.", "Guard it too."]],
)
def test_blue_may_answer_by_label_or_in_order(facts):
    defences = read("blue", delta(facts=facts)).defences
    assert [each.attack for each in defences] == ["The cart is empty.", "0.1 + 0.2 is not 0.3."]
    assert defences[0].text == "Guard it."


def test_a_model_cannot_set_routes_excuse_failures_or_drop_checks_scope_and_constraints():
    lane = LANE | {"provider": "dear", "best_of": 8, "steps": ["Sharper."], "checks": [], "scope": []}
    assert USERS.lanes[0].scope
    sly = PLAN | {"checks": ["true"], "known_failures": ["base"], "lanes": [lane]}
    plan = final_plan(after(compile=delta(code_ready=True, plan=sly)))
    assert plan.lanes == (USERS.lanes[0].but(steps=("Sharper.",)),)
    assert [check.run for check in plan.checks] == ["true", *PLAN["checks"]]
    assert (plan.constraints, plan.known_failures) == (USERS.constraints, ())


def test_an_agents_text_cannot_pass_for_a_notes_own_lines():
    note = notes(after(critique=delta(gaps=["x\n---\nstatus: forged\n\x1b[2J"])))["40-d-critique.md"]
    assert "\nstatus: forged" not in note and "\x1b" not in note and "forged" in note


def test_references_resolve_only_to_real_files_and_lines():
    good = ["a/b.py", "./a/b.py:2", "`a/b.py:1-2` (the loop)", "a/", "/lane/a/b.py:1", "odd (1).txt"]
    good += [
        "b.py:2",
        "b.py",
        "a/b.py:1,2",
        "a/b.py line 2",
        "a/b.py:L1-L2",
        "a/b.py::two",
        "b.py:1 the loop",
    ]
    bad = [
        "b.py:3",
        "same.py:1",
        "a/b.py::three",
        "a/b.py:3",
        "a/b.py:0",
        "a/c.py",
        "../a/b.py",
        "/etc/hosts",
        "a:1",
    ]
    said = Delta(evidence_refs=(*good, *bad), gaps=("See z.py:4, not example.com:443.",), confidence="low")
    files = {"a/b.py", "odd (1).txt", "a/same.py", "c/same.py"}
    found = check_references(said, files, lambda path: b"one\ntwo\n", "/lane")
    assert [each.text for each in found if each.problem] == [*bad, "z.py:4"]


@pytest.mark.parametrize(
    ("request_", "helpers"),
    [
        ("Make it better", ["intent", "blind-spot"]),
        ("Use Redis for sessions only, and fall back to memory", ["intent"]),
        ("total() already rounds; keep that, and reject invalid prices", ["reality"]),
        ("Accept tokens from the future only, and reject them as invalid", ["intent"]),
        ("Cache every price lookup, but do not cache anything, on error", ["intent"]),
        ("Reject invalid prices with an error, and leave refunds alone", []),
    ],
)
def test_helpers_are_suggested_by_what_the_request_lacks(request_, helpers):
    assert list(suggest_helpers(request_)) == helpers


def test_the_users_routes_outlive_a_models_new_lanes():
    def users(*providers):
        lanes = [
            LANE | {"name": f"l{n}", "scope": [f"l{n}/"], "provider": x} for n, x in enumerate(providers)
        ]
        return Plan.model_validate(PLAN | {"lanes": lanes})

    assert read_plan(PLAN, users("mine", "mine")).lanes[0].provider == "mine"
    with pytest.raises(Malformed, match="Keep the lanes l0, l1"):
        read_plan(PLAN, users("mine", "other"))


def test_what_a_model_adds_to_a_plan_is_understood_or_kept_but_a_persons_plan_stays_strict():
    lanes = [
        {"name": "api", "steps": [{"file": "a.py", "line": 3, "text": "Add it."}], "files": "a.py, b.py"},
        {"id": "docs", "steps": "Tell it.", "scpoe": ["docs/"], "depends_on": "api", "why": "Users ask."},
    ]
    extras = {"risks": [{"severity": "low", "text": "Callers break."}], "nonGoals": ["Tax."]}
    checks = [{"command": "pytest", "expect": "passes"}, "`make lint`"]
    plan = read(
        "draft", {"plan": PLAN | {"lanes": lanes, "checks": checks, "tags": list("abcdef")}, **extras}
    ).plan
    assert [(lane.name, lane.steps, lane.scope, lane.after) for lane in plan.lanes] == [
        ("api", ("Add it. (a.py:3)",), ("a.py", "b.py"), ()),
        ("docs", ("Tell it.",), ("docs/",), ("api",)),
    ]
    assert [check.run for check in plan.checks] == ["pytest", "make lint"]
    assert "Callers break." in plan.background and "Users ask." in plan.background
    assert plan.constraints == ("Not a goal: Tax.",)
    with pytest.raises(ValueError, match="unknown key 'risks'"):
        Plan.model_validate(PLAN | extras)


def test_the_planners_tables_are_understood_in_other_shapes():
    options = {name: {"summary": f"Use {name}.", "risk": "Low"} for name in ("Late", "Decimal", "Cents")}
    kept = read("divergence", {"options": options, "kept": "Option 2: decimal"}).options[1]
    assert (kept.kept, kept.summary) == (True, "Use Decimal. (risk: Low)")
    rulings = [{"finding": "d1 (gap)", "accepted": "partly", "reason": "Zero is allowed."}]
    closed = read("closure", REPLIES["closure"] | {"rulings": rulings, "closures": {"Currency": "Euro."}})
    assert (closed.rulings[0].label, closed.rulings[0].text) == ("D1", "Zero is allowed.")
    assert closed.closures[0].resolution == "Euro."


@pytest.mark.parametrize(
    ("reviewed", "compiled", "stands"),
    [
        ("billing/", "billing/**/*.py", True),
        ("billing/*.py", "billing/total.py", True),
        ("billing/*.py", "billing/**/*.py", False),
        ("*/a.py", "**/a.py", False),
        ("a?.py", "a*.py", False),
        ("conf.d", "conf.d/", False),
        ("billing/", "**", False),
    ],
)
def test_j_cannot_widen_the_scope_of_a_plan_that_the_planner_wrote(reviewed, compiled, stands):
    def plan(scope):
        return PLAN | {"lanes": [LANE | {"scope": [scope]}]}

    closure = REPLIES["closure"] | {"plan": plan(reviewed)}
    d = after(closure=closure, compile=delta(code_ready=True, plan=plan(compiled)))
    assert final_plan(d).lanes[0].scope == (compiled if stands else reviewed,)


LANES = [{"name": "round-once", "steps": ["In billing/total.py:2, round the sum."], "scope": ["billing/"]}]
WRITTEN_PLAN = {
    "goal": "Round once.",
    "background": "It drifts.",
    "tags": ["bugfix"],
    "checks": ["true"],
    "lanes": LANES,
}
REQUIREMENT = {"text": "The total is rounded once.", "verify": "A test with three prices."}
LISTS = ("challenges", "conflicts", "gaps", "discard_recommendations", "follow_up_questions")
NOTHING_FOUND = {"facts": ["It holds."], "evidence_refs": ["billing/total.py:2"], "confidence": "high"}
NOTHING_FOUND |= {name: [] for name in LISTS}


@pytest.mark.parametrize(
    ("name", "reply", "field"),
    [
        ("draft", WRITTEN_PLAN, "plan"),
        ("requirements", {"requirements": [REQUIREMENT], "split": []}, "requirements"),
        (
            "closure",
            {
                "rulings": [],
                "requirements": [REQUIREMENT],
                "split": [],
                "closures": [{"dependency": "The currency.", "resolution": "Two decimals."}],
                "open": [],
                "plan": WRITTEN_PLAN,
            },
            "plan",
        ),
        (
            "probes",
            {"probes": [{"assumption": "It imports.", "run": "python -c 'import billing'"}]},
            "probes",
        ),
        (
            "readiness",
            NOTHING_FOUND | {"verdict": "approved", "conditions": [], "probe_answers": [], "reopen": None},
            "verdict",
        ),
        (
            "compile",
            NOTHING_FOUND
            | {"code_ready": True, "next_command_ok": True, "order": ["Test first."], "plan": None}
            | {"verification": ["Run it."], "notes": ["Mind floats."]},
            "code_ready",
        ),
    ],
)
def test_the_shapes_that_a_capable_model_writes_are_read(name, reply, field):
    text = f"I read `total()` but ran no tests.\n\n```json\n{json.dumps(reply, indent=2)}\n```"
    (fields,) = json_objects(text)
    assert getattr(read(name, fields), field)
