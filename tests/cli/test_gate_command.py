import json

import pytest
from click.testing import CliRunner

from support.delegations import twokey
from support.repos import write
from twokey.cli.gate import gate


def test_prints_a_line_a_criterion_then_the_verdict():
    done, failed = twokey("gate", "true"), twokey("gate", "echo why; exit 1", "true")
    assert (done.code, done.out) == (0, "  [OK ] (exit 0) true\nDONE-GATE: DONE (1/1 criteria)\n")
    assert failed.out.splitlines() == [
        "  [FAIL] (exit 1) echo why; exit 1",
        "  [OK ] (exit 0) true",
        "DONE-GATE: NOT-DONE (1/2 criteria)",
    ]
    assert (failed.code, failed.err.strip()) == (1, "why")


def test_stdin_gives_criteria_and_json_gives_results():
    ran = CliRunner().invoke(gate, ["--stdin", "--json"], input='\ufeff{"Criteria": "true"}'.encode())
    results = [{"cmd": "true", "passed": True, "exit_code": 0, "tail": ""}]
    assert (ran.exit_code, json.loads(ran.stdout)) == (0, {"done": True, "results": results})


@pytest.mark.parametrize(
    "text", ["", "[]", "{", '{"criteria": []}', '{"criteria": [1]}', '{"critera": ["true"]}']
)
def test_bad_stdin_is_misuse(text):
    assert CliRunner().invoke(gate, ["--stdin"], input=text).exception.exit_code == 2


def test_timeout_is_exit_code_124():
    ran = twokey("gate", "sleep 60", "--timeout", "0.1", "--json")
    assert (ran.code, ran.json["results"][0]["exit_code"]) == (1, 124)


def test_declared_partial_is_never_done():
    ran = twokey("gate", "true", "--declare-partial", "docs are left")
    assert ran.code == 1 and "docs are left" in ran.out and "NOT-DONE (1/1" in ran.out


@pytest.mark.parametrize(
    "args", [(), (" ",), ("--profile", "x"), ("true", "--timeout", "nan"), ("true", "--declare-partial", "")]
)
def test_misuse_exits_2_and_runs_nothing(args):
    ran = twokey("gate", *args)
    assert (ran.code, ran.out) == (2, "") and ran.err


def test_profiles_come_from_either_file_and_run_beside_it(shop, monkeypatch):
    profile = "verification:\n  done_criteria:\n    default: ['false']\n    docs: ['test -f README.md']\n"
    write(shop, {"twokey.toml": '[checks]\ndefault = ["true"]\n', "operator-profile.yaml": profile})
    monkeypatch.chdir(shop / "billing")
    assert twokey("gate").code == twokey("gate", "--profile", "docs", "test -f total.py").code == 0
    assert "Did you mean 'docs'" in twokey("gate", "--profile", "doc").err


def test_with_no_default_the_other_profiles_are_named(shop):
    write(shop, {"twokey.toml": '[checks]\nquick = ["true"]\n'})
    assert "--profile (quick)" in twokey("gate").err


@pytest.mark.parametrize(("args", "code"), [(("sh", "-c", "true"), 2), (("sleep", "0"), 1)])
def test_a_command_without_quotes_gets_a_hint(args, code):
    ran = twokey("gate", *args)
    assert ran.code == code and "quote it" in ran.err


def test_criteria_run_without_provider_keys(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-value")
    assert twokey("gate", 'test -z "$OPENAI_API_KEY"').code == 0


def test_self_test_passes():
    ran = twokey("gate", "--self-test")
    assert ran.code == 0 and "FAIL" not in ran.out
