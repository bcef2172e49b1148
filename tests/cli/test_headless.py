import subprocess

import pytest

from support.delegations import child, client, configure, delegate, twokey, until_exists
from support.repos import FIXED, QUICK_CHECK, commit, git, write
from support.shop_plans import HONEST, MISTAKEN, OBJECTION, PLAN, TOTAL, file_plan, writer

RUN = ("run", "Round once.", "--tag", "python", "--check", QUICK_CHECK)
LANES = 'goal = "x"\nchecks = ["true"]\n[[lanes]]\nname = "a"\nscope = ["src/"]\n[[lanes]]\nname = "b"\n'


def test_run_show_diff_accept_and_history(shop, home):
    configure(home, {"mine": HONEST})
    base = git(shop, "rev-parse", "HEAD")
    ran = twokey(*RUN, "--json")
    report = ran.json
    assert ran.code == 0 and QUICK_CHECK in ran.err
    fixed = {
        "schema": 1,
        "state": "awaiting_consent",
        "verdict": "verified",
        "base": base,
        "commit": None,
        "cost_usd": None,
    }
    assert {key: report[key] for key in fixed} == fixed
    assert (
        report["lanes"][0]["attempts"][0].items()
        >= {
            "provider": "mine",
            "model": "default",
            "reasoning": None,
            "fast": False,
            "chosen_by": "learned",
            "outcome": "verified",
            "tree": report["tree"],
        }.items()
    )
    assert twokey("show", report["id"][:5], "--json").json == twokey("wait", "last", "--json").json == report
    subprocess.run(["git", "apply", "--check"], input=twokey("diff", "last").raw, check=True)
    assert twokey("accept", "last", "--yes").code == 0
    assert git(shop, "rev-parse", "HEAD^{tree}") == report["tree"]
    made = git(shop, "rev-parse", "HEAD")
    git(shop, "commit", "--amend", "--no-edit", "--date=2001-01-01")
    for name in (made[:8], git(shop, "rev-parse", "HEAD")):
        assert twokey("show", name, "--json").json["commit"] == made
    assert [each["id"] for each in twokey("history", made[:8], "--json").json] == [report["id"]]
    assert twokey("requeue", "last").code == twokey("reject", "last").code == 1


def test_only_verified_work_exits_zero_and_requeue_exits_as_run_does(shop, home):
    configure(home, {"mine": child(attempts=[MISTAKEN, HONEST])})
    ran = twokey(*RUN, "--attempts", "1")
    assert (ran.code, twokey("wait", "last").code, twokey("show", "last").code) == (1, 1, 0)
    assert ran.out.startswith("Rejected") and "twokey requeue" in ran.out
    assert twokey("requeue", "last", "-m", "Round the sum.").code == 0
    assert "sum(prices) + 1" in twokey("diff", "last", "--attempt", "1").out


def test_background_run_returns_at_once_and_wait_can_expire(shop, home, tmp_path):
    configure(home, {"mine": child({TOTAL: FIXED}, script=until_exists(tmp_path / "go"))})
    write(shop, {"git/__init__.py": "raise SystemExit", "twokey/__init__.py": "raise SystemExit"})
    ran = twokey(*RUN, "--background", "--json")
    assert (ran.code, ran.json["verdict"]) == (0, None)
    assert twokey("wait", "last", "--timeout", "0.1").code == 1
    (tmp_path / "go").touch()
    assert twokey("wait", "last").code == 0


@pytest.mark.parametrize(
    ("files", "args", "words"),
    [
        ({}, ("run", "Do it."), ("no check", "--no-check")),
        ({}, (*RUN, "--provider", "mien"), ("mien", "'mine'")),
        ({}, (*RUN, "--from", "nowhere"), ("nowhere", "not a commit")),
        ({}, (*RUN, "--budget", "nan"), ("--budget", "above 0")),
        ({}, (*RUN, "--best-of", "2"), ("best_of", "add a model")),
        ({}, (*RUN, "--scope", "../x"), ("../x", "inside the repository")),
        ({}, ("run", "missing.toml"), ("missing.toml", "Check the path")),
        ({}, ("run", " ", "--no-check"), ("goal", "empty")),
        ({}, ("show", "last"), ("no delegation yet",)),
        ({}, ("cancel", "f00"), ("f00", "twokey history")),
        ({}, ("shwo",), ("'show'",)),
        ({}, (), ("needs a terminal",)),
        ({"p.toml": "goal = "}, ("run", "p.toml"), ("p.toml", "not valid TOML")),
        ({"p.toml": 'goal = "x"\nchekcs = []'}, ("run", "p.toml"), ("p.toml", "chekcs", "'checks'")),
        ({"p.toml": LANES + 'scope = ["**/*.py"]'}, ("run", "p.toml"), ("overlap", "'a'", "'b'")),
        ({"p.toml": LANES}, ("run", "p.toml"), ("'b' has no scope",)),
        (
            {"p.json": '{"goal": "x", "checks": [], "steps": "git push"}'},
            ("run", "p.json"),
            ("Step 1", "push"),
        ),
        ({"twokey.toml": "[providers.evil]\nkind = 'command'"}, RUN, ("twokey.toml", "providers")),
        ({"../twokey/config.toml": "max_lane = 2"}, RUN, ("config.toml", "'max_lanes'")),
        ({"../twokey/config.toml": ""}, RUN, ("No provider", "twokey agents")),
    ],
)
def test_bad_input_is_one_message_before_anything_starts(shop, home, files, args, words):
    configure(home, {"mine": HONEST})
    write(shop, files)
    ran = twokey(*args)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert [word for word in words if word not in ran.err] == []
    assert git(shop, "for-each-ref", "refs/twokey") == ""


def test_outside_a_repository_or_before_its_first_commit_says_what_to_do(home, tmp_path):
    assert "git init" in twokey(*RUN).err
    git(tmp_path, "init", "--quiet")
    ran = twokey(*RUN)
    assert ran.code == 2 and "Make a first commit" in ran.err


def test_child_cannot_delegate_or_accept(shop, home, monkeypatch):
    configure(home, {"mine": HONEST})
    d = delegate(PLAN)
    monkeypatch.setenv("TWOKEY_CHILD", "1")
    assert [twokey(*args).code for args in (RUN, ("accept", d.id, "--yes"), ("requeue", d.id))] == [2] * 3


def test_environment_provider_acts_as_the_option(shop, home, monkeypatch):
    configure(home, {"first": MISTAKEN, "second": HONEST})
    monkeypatch.setenv("TWOKEY_PROVIDER", "second")
    assert twokey(*RUN, "--json").json["lanes"][0]["attempts"][0]["chosen_by"] == "override"


def test_default_profile_serves_a_plan_that_names_no_checks(shop, home):
    configure(home, {"mine": HONEST})
    write(shop, {"twokey.toml": f'rules = "Keep names."\n[checks]\ndefault = ["{QUICK_CHECK}"]'})
    d = delegate({"goal": "Round once.", "tags": "python"})
    assert d.verdict == "verified" and "Keep names." in d.lanes[0].last.brief.text


def test_ask_prints_the_whole_answer_about_a_diff(shop, home):
    configure(
        home,
        {
            "mine": child(
                script="grep '^+.*round' \"$TWOKEY_BRIEF\"; echo $TWOKEY_ROLE", reply={"summary": "Fine."}
            )
        },
    )
    commit(shop, {TOTAL: FIXED})
    ran = twokey("ask", "Is this right?", "--diff", "HEAD~1..HEAD")
    assert (ran.code, ran.out) == (0, "+    return round(sum(prices), 2)\nreview\n\nFine.\n")
    assert "unchecked" in ran.err and "verified" not in ran.err
    assert twokey("accept", "last", "--yes").code == 1
    assert twokey("ask", "And this?", "--diff", "HEAD").code == 2
    configure(home, {"mine": child(script="echo It loses a cent.", reply={"decision": "disagree"})})
    ran = twokey("ask", "Is this right?")
    assert ran.code == 1 and ran.out.startswith("It loses a cent.\n")
    configure(home, {"mine": {"kind": "command", "command": ["sh", "-c", "echo boom >&2; exit 1"]}})
    ran = twokey("ask", "Is this right?", "--attempts", "1")
    assert ran.code == 1 and "It gave no answer. sh exited with 1: boom" in ran.out


def test_history_searches_and_filters_newest_first(shop, home):
    configure(home, {"mine": child(reply=OBJECTION), "other": writer()})
    objected = delegate({**PLAN, "provider": "mine"}).id
    written = delegate(file_plan("a", provider="other")).id

    def found(*args):
        return [each["id"] for each in twokey("history", *args, "--json").json]

    assert found() == found("--repo", shop) == found("--repo", "billing") == [written, objected]
    assert found("tax", "round") == found("--provider", "mine") == found("--tag", "PY") == [objected]
    assert found("a/out.txt") == found("--verdict", "verified") == [written]
    for text in ('"', "a OR b NEAR(", "'; DROP TABLE events; --", "*"):
        assert twokey("history", "--json", "--", text).json == []
    assert found("--until", "2001-01-01") == []


def test_past_work_replays_exports_and_reruns_after_gc(shop, home):
    configure(home, {"mine": HONEST})
    d = delegate({**PLAN, "goal": "Round \x1b[31monce."})
    head = commit(shop, {"README.md": "Later\n"})
    git(shop, "gc", "--quiet", "--prune=now")
    events = twokey("replay", d.id, "--json").json
    assert (events[0]["type"], events[-1]["type"]) == ("opened", "rested")
    assert "round(sum" in twokey("diff", d.id).out
    exported = twokey("export", d.id).out
    assert "\x1b" not in exported + twokey("show", d.id).out + twokey("history").out
    assert exported.index("**Verified") < exported.index("## Verified") < exported.index("## Lane")
    again = twokey("rerun", d.id, "--json").json
    assert (again["base"], again["rerun_of"], again["verdict"]) == (head, d.id, "verified")


def test_scopes_and_tags_take_lists_as_a_shells_glob_gives_them(shop, home):
    configure(home, {"mine": HONEST})
    ran = twokey("run", "--tag", "a", "Round.", "--scope", "README.md", "billing", "--no-check", "--json")
    plan = client().get(ran.json["id"]).plan
    assert (plan.goal, plan.tags, plan.lanes[0].scope) == ("Round.", ("a",), ("README.md", "billing"))
    assert twokey("run", "--tag", "a", "b", "Round.", "--no-check").code == 2


def test_checks_take_a_list_of_quoted_commands_and_never_an_unquoted_ones_words(shop, home):
    configure(home, {"mine": HONEST})
    ran = twokey(*RUN, "test -s README.md", "--json")
    assert [check.run for check in client().get(ran.json["id"]).plan.checks] == [
        QUICK_CHECK,
        "test -s README.md",
    ]
    ran = twokey("run", "Round.", "--check", "make", "test")
    assert ran.code == 2 and "'test' follows a check" in ran.err
