"""What scripts really pass in, and how they really start the command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.delegations import NO_REPLY, child, client, configure, delegate, twokey
from support.repos import FIXED, QUICK_CHECK
from support.shop_plans import HONEST, PLAN, TOTAL
from twokey.domain.brief import Brief
from twokey.planning.briefs import without_path

RUN = ("run", "Round once.", "--tag", "python")
NOT_UTF8 = os.fsdecode(b"x\xffy")
KEY = "sk-test-0123456789abcdef"


def test_closed_streams_stop_no_work_and_keep_the_exit_code(shop, home):
    configure(home, {"mine": HONEST})
    unread, pipe = os.pipe()
    os.close(unread)
    argv = ["sh", "-c", '"$@" <&- >&-', "-", sys.executable, "-m", "twokey", *RUN, "--check", QUICK_CHECK]
    code = subprocess.run(argv, stderr=pipe, check=False).returncode
    os.close(pipe)
    assert (code, twokey("show", "last", "--json").json["verdict"]) == (0, "verified")


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        (f"true {NOT_UTF8}", "not valid UTF-8"),
        (f"curl -H {KEY}", "holds the value of SOME_API_KEY"),
        ("cd '{shop}/billing' && true", "your own checkout"),
    ],
    ids=["bytes", "key", "checkout"],
)
def test_check_that_would_not_run_as_meant_is_refused(shop, home, monkeypatch, check, cause):
    monkeypatch.setenv("SOME_API_KEY", KEY)
    configure(home, {"mine": HONEST})
    ran = twokey(*RUN, "--check", check.format(shop=shop))
    assert (ran.code, cause in ran.err, KEY in ran.err) == (2, True, False)


@pytest.mark.parametrize("report", ["{shop}", "{shop}/README.md", "../*.xml"])
def test_a_report_outside_the_checkout_is_refused_and_removes_nothing(shop, home, tmp_path, report):
    configure(home, {"mine": HONEST})
    (shop / "pom.xml").write_text("<project/>")
    check = {"run": "true", "report": report.format(shop=shop)}
    (tmp_path / "plan.json").write_text(json.dumps({**PLAN, "checks": [check]}))
    ran = twokey("run", str(tmp_path / "plan.json"))
    assert ran.code == 2 and "from the repository's root" in ran.err
    assert (shop / "pom.xml").exists() and (shop / "README.md").exists()


def test_key_in_a_goal_is_masked_with_a_warning(shop, home, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", KEY)
    configure(home, {"mine": child({TOTAL: FIXED}, {"summary": KEY}, "cat")})
    ran = twokey("run", f"Round once, with {KEY} {NOT_UTF8}.", "--check", QUICK_CHECK, "--json")
    assert (ran.code, "[masked]" in ran.json["goal"], "[masked]" in ran.err) == (0, True, True)
    assert not any(KEY.encode() in path.read_bytes() for path in home.data.glob("history.db*"))


def test_stand_in_key_that_is_also_a_name_or_a_word_breaks_nothing(shop, home, monkeypatch):
    for number, value in enumerate(("lm-studio", "verified", "decision", str(shop))):
        monkeypatch.setenv(f"LOCAL{number}_API_KEY", value)
    configure(home, {"lm-studio": HONEST.table(home)})
    delegate(PLAN)
    assert twokey("accept", "last", "--yes", "--json").json["state"] == "committed"


def test_repository_whose_path_is_not_text_is_refused_by_name(shop, home, monkeypatch):
    configure(home, {"mine": HONEST})
    monkeypatch.chdir(shop.rename(shop.with_name(NOT_UTF8)))
    ran = twokey(*RUN, "--check", QUICK_CHECK)
    assert (ran.code, "not valid UTF-8" in ran.err, twokey("show", "last").code) == (2, True, 2)


def test_refusals_and_odd_filters_keep_to_the_contract(shop, home):
    configure(home, {"mine": HONEST})
    delegate(PLAN)
    refused = twokey("cancel", "last", "--json")
    assert (refused.code, refused.json["state"]) == (1, "awaiting_consent")
    assert len(twokey("history", "--since", "0001-01-01", "--until", "9999-12-31", "--json").json) == 1
    assert twokey("history", "--provider", NOT_UTF8, "--tag", NOT_UTF8, "--json").json == []
    assert twokey("export", "last", "-o", "missing/report.md").code == 2
    assert twokey("wait", "last", "--timeout", "nan").code == 2


def test_command_may_start_from_the_home_folder(home):
    configure(home, {"mine": {"kind": "command", "command": "~/bin/agent --rules ~/rules.md a~/b"}})
    user = Path.home()
    assert client().config.provider("mine").command == (
        f"{user}/bin/agent",
        "--rules",
        f"{user}/rules.md",
        "a~/b",
    )


def test_brief_hides_the_checkouts_path_and_no_other():
    text = "See /app/a.py, `/app` and file:///app/b. Keep src/app/x.py, **/app/*, /apple and /app.py in /app."
    assert without_path(Brief(role="implement", text=text), "/app").text == (
        "See ./a.py, `.` and file://./b. Keep src/app/x.py, **/app/*, /apple and /app.py in .."
    )


def test_brief_that_is_echoed_back_is_no_reply(shop, home):
    configure(home, {"mine": child({TOTAL: FIXED}, NO_REPLY, "cat")})
    d = delegate({**PLAN, "background": 'It logs {"decision": "disagree"} too often.'})
    assert (d.verdict, d.lanes[0].claim) == ("verified", None)


def test_scope_that_was_written_from_a_subfolder_is_refused_with_the_right_one(shop, home, monkeypatch):
    monkeypatch.chdir(shop / "billing")
    ran = twokey(*RUN, "--check", QUICK_CHECK, "--scope", "total.py")
    assert (ran.code, f"Write {TOTAL} for" in ran.err) == (2, True)
