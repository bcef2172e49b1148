from support.delegations import act, child, client, configure, delegate, propose
from support.repos import FIXED, QUICK_CHECK, commit, write
from support.shop_plans import HONEST, PLAN, TOTAL, outcomes
from twokey.domain.plan import Check
from twokey.domain.requests import Amend, Recheck
from twokey.store import records
from twokey.workspace.trees import write_files

BY_DEFAULT = {key: value for key, value in PLAN.items() if key != "checks"}


def tried():
    return [(each.overall.passed, each.overall.tried) for each in client().store.read(records.read).values()]


def test_new_checks_judge_the_same_work_and_correct_what_the_router_learned(shop, home):
    configure(home, {"mine": HONEST})
    d = delegate({**PLAN, "checks": ["grep -q typo billing/total.py"]}, attempts=1)
    assert (d.verdict, tried()) == ("rejected", [(0, 1)])
    _, d = act(d, Recheck(checks=(Check(run=QUICK_CHECK),)))
    assert (d.state, outcomes(d), tried()) == ("awaiting_consent", ["verified"], [(1, 1)])


def test_a_recheck_that_rejects_starts_no_child(shop, home):
    configure(home, {"mine": HONEST})
    failing = (Check(run=QUICK_CHECK), Check(run="grep -q typo billing/total.py", final=True))
    _, d = act(delegate(PLAN), Recheck(checks=failing))
    assert (d.verdict, len(d.lanes[0].attempts)) == ("rejected", 1)


def test_todays_settings_apply_but_never_replace_checks_that_the_user_gave(shop, home):
    commit(shop, {".gitignore": ".env\n", "twokey.toml": 'checks = ["grep -q typo billing/total.py"]'})
    configure(home, {"mine": HONEST})
    by_default, given = delegate(BY_DEFAULT, attempts=1), delegate(PLAN)
    write(
        shop, {".env": "A=1", "twokey.toml": f'copy = [".env"]\nchecks = ["test -e .env && {QUICK_CHECK}"]'}
    )
    assert act(by_default, Recheck())[1].verdict == "verified"
    d = act(given, Recheck())[1]
    assert (d.plan.checks, d.terms.preparation.copies) == (given.plan.checks, (".env",))


def test_a_recheck_keeps_the_users_patch(shop, home):
    configure(home, {"mine": HONEST})
    d = delegate(PLAN)
    patched = write_files(client().repo, d.candidate.tree, {"mine.txt": b"x"})
    act(d, Amend(tree=patched, of=d.candidate.tree, how="patch"))
    _, d = act(d, Recheck(checks=(Check(run=QUICK_CHECK), Check(run="true"))))
    assert (d.candidate.judgement.tree, d.candidate.patched) == (patched, ("mine.txt",))
    assert "true" in [run.command for run in d.candidate.judgement.runs]


def test_a_check_that_cannot_start_costs_no_agent_and_a_recheck_goes_on(shop, home):
    commit(shop, {"twokey.toml": 'checks = ["no-such-runner test"]'})
    configure(home, {"mine": HONEST})
    d = delegate(BY_DEFAULT)
    assert (d.state, d.verdict, outcomes(d), tried()) == ("needs_attention", "unverified", [], [])
    assert "no-such-runner" in d.findings[0].message
    write(shop, {"twokey.toml": f'checks = ["{QUICK_CHECK}"]'})
    _, d = act(d, Recheck())
    assert (d.verdict, outcomes(d)) == ("verified", ["verified"])


def test_a_cause_outside_the_tree_uses_no_attempt_and_teaches_nothing(shop, home):
    configure(home, {"mine": child({TOTAL: FIXED})})
    commit(shop, {"twokey.toml": 'setup = "exit 3"'})
    d = delegate(PLAN)
    assert (d.verdict, d.lanes[0].attempts_used) == ("unverified", 0)
    assert len(d.lanes[0].attempts) <= 1 and tried() in ([], [(0, 0)])


def test_a_copy_or_link_that_matches_nothing_is_a_warning(shop, home):
    configure(home, {"mine": HONEST})
    commit(shop, {"twokey.toml": 'copy = ["apps/*/.env"]'})
    assert "apps/*/.env" in delegate(PLAN).proposal.warnings[0]


def test_the_bases_result_is_there_before_approval_and_the_run_reuses_it(shop, home, tmp_path):
    (tmp_path / "log").mkdir()
    configure(home, {"mine": HONEST}, writable=[str(tmp_path / "log")])
    commit(shop, {"twokey.toml": 'setup = "echo installing"'})
    proposal, heard = propose({**PLAN, "checks": [f"echo run >> {tmp_path}/log/runs"]}), []
    assert client().try_base(proposal, heard.append).passed
    assert any("installing" in line.text for line in heard)
    assert client().run(proposal).verdict == "verified"
    # One run on the base and one on the lane: the result of a lone lane needs none of its own.
    assert (tmp_path / "log/runs").read_text() == "run\n" * 2
