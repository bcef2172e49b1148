"""`twokey agents` and `twokey doctor`."""

import sys
from pathlib import Path

import pytest

import support
from support.confinement import confine
from support.delegations import client, configure, twokey
from support.machine import install, sign_in_to_codex
from support.model_server import ModelServer, refusing_url
from support.repos import write
from twokey.agents.prices import listing
from twokey.agents.programs.catalog import PROGRAMS
from twokey.coordinator.setup.providers import discover
from twokey.domain.settings import load_config


def found():
    return {one["name"]: one for one in twokey("agents", "--json").json["found"]}


def checks():
    ran = twokey("doctor", "--json")
    assert ran.code == (0 if ran.json["ok"] else 1)
    return {check["topic"]: (check["status"], check["message"]) for check in ran.json["checks"]}


def test_what_is_found_says_how_it_is_paid_or_how_to_get_it_and_nothing_is_saved(home, monkeypatch):
    install(monkeypatch, "codex", "claude")
    sign_in_to_codex()
    monkeypatch.setenv("OPENAI_API_KEY", "secret-value")
    details = {name: (one["ready"], one["detail"]) for name, one in found().items()}
    assert details["codex"] == (True, "Uses your subscription")
    assert details["claude"] == (False, "No sign-in found. Run: claude auth login")
    assert details["gemini"] == (False, "Not installed. Run: npm install -g @google/gemini-cli")
    assert details["openai-api"] == (True, "Billed by the token, with OPENAI_API_KEY")
    assert "ollama" not in details
    assert "secret-value" not in twokey("agents").out
    assert not home.config_file.exists()


def test_every_suggested_api_model_has_a_list_price():
    models = [model for one in discover() if one.name.endswith("-api") for model in one.choices]
    assert models and [model for model in models if listing(model) is None] == []


def test_a_local_ollama_offers_its_chat_models(home, monkeypatch):
    with ModelServer(models=["coder:7b", "nomic-embed-text", "big:cloud", "small:1b"]) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
        assert found()["ollama"]["costs_money"] is False
        assert twokey("agents", "add", "ollama", "--route").code == 0
    provider = load_config(home.config_file).providers["ollama"]
    assert (provider.models, provider.api_base) == (
        ("ollama_chat/coder:7b", "ollama_chat/small:1b"),
        server.url,
    )


def test_an_ollama_that_does_not_answer_is_not_ready(monkeypatch):
    with refusing_url() as url:
        for host in (url, "127.0.0.1:not-a-port"):
            monkeypatch.setenv("OLLAMA_HOST", host)
            assert found()["ollama"]["detail"].startswith("Not running")


def test_adding_keeps_comments_and_what_is_already_there(home, monkeypatch):
    install(monkeypatch, "codex", "claude", "gemini")
    before = '# Mine\nattempts = 2\n\n[providers.codex]\nkind = "codex"\nmodels = ["gpt-5.5"]  # Pinned\n'
    home.config_file.write_text(before)
    assert twokey("agents", "--json", "add", "codex", "gemini").json["added"] == ["gemini"]
    assert "No sign-in found" in twokey("agents", "add", "Claude", "--model", "opus", "--model", "haiku").out
    assert home.config_file.read_text().startswith(before)
    listed = {one["name"]: one["models"] for one in twokey("agents", "--json").json["providers"]}
    assert [(model["model"], model["fast"]) for model in listed["claude"]] == [
        ("opus", True),
        ("haiku", False),
    ]
    assert listed["codex"][0]["reasoning"] == ["low", "medium", "high", "xhigh"]
    assert "gpt-5.5  $5 in, $30 out /Mtok · low/medium/high/xhigh · fast" in twokey("agents").out


def test_any_program_can_be_added_by_its_command():
    assert twokey("agents", "--json", "add", "mine", "--command", "sh -c 'echo hi'").json["added"] == ["mine"]
    provider = client().config.providers["mine"]
    assert (provider.kind, provider.command) == ("command", ("sh", "-c", "echo hi"))


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["codex", "cluade"], "Did you mean 'claude'?"),
        (["acme"], "twokey agents add acme --command acme"),
        (["acme", "--command", "acme --yes"], "acme"),
        (["acme", "--command", "sh 'open"], "quotation"),
        (["acme", "--command", ""], "needs its program"),
        (["gemini"], "npm install -g @google/gemini-cli"),
        (["openai-api"], "Export OPENAI_API_KEY"),
        (["codex", "--route", "--model", "x"], "--model goes with one NAME"),
    ],
)
def test_what_cannot_be_added_is_refused_with_its_fix(home, monkeypatch, args, words):
    install(monkeypatch, "codex")
    ran = twokey("agents", "add", *args)
    assert (ran.code, words in ran.err, home.config_file.exists()) == (2, True, False), ran.err


def test_doctor_gives_versions_sign_ins_and_the_sandbox(shop, home, monkeypatch):
    install(monkeypatch, "codex", "claude")
    sign_in_to_codex()
    confine(monkeypatch, "bubblewrap")
    configure(home, {"work": {"kind": "codex"}, "claude": {"kind": "claude"}})
    said = checks()
    assert said["work"] == ("ok", "Codex 9.2.3, on your subscription")
    assert said["claude"] == ("warning", "Claude Code 9.2.3, but no sign-in found. Run: claude auth login")
    assert (said["sandbox"][0], said["repository"], "codex" in said) == ("ok", ("ok", str(shop)), False)
    assert twokey("doctor").code == 0


def test_doctor_names_each_problem_with_its_fix(home, monkeypatch):
    install(monkeypatch, "codex", script="exit 1")
    install(monkeypatch, "git", script="echo git version 2.30.1")
    confine(monkeypatch, "guard")
    providers = {"codex": {"kind": "codex"}, "gemini": {"kind": "acp", "command": ["gemini", "--acp"]}}
    configure(home, providers, sandbox="required")
    problems = {topic: message for topic, (status, message) in checks().items() if status == "problem"}
    assert list(problems) == ["git", "sandbox", "codex", "gemini"]
    assert "2.39 or newer" in problems["git"] and "npm install -g @openai/codex" in problems["codex"]


def test_doctor_goes_on_past_a_broken_config_and_outside_a_repository(home):
    home.config_file.write_text("sandbx = 'off'")
    said = checks()
    assert said["config"][0] == "problem" and "Did you mean 'sandbox'?" in said["config"][1]
    assert (said["repository"][0], said["agents"][0]) == ("info", "warning")


def test_doctor_warns_of_a_version_older_than_the_one_that_is_tested(home, monkeypatch):
    install(monkeypatch, "codex", script="echo codex-cli 0.99.0")
    sign_in_to_codex()
    configure(home, {"codex": {"kind": "codex"}})
    assert "0.99.0 is older than the tested" in checks()["codex"][1]
    installer = (Path(__file__).parents[1] / "tools/install_agents.sh").read_text()
    assert [package for one in PROGRAMS for package in one.tested if package not in installer] == []


def test_doctor_starts_each_program_as_a_lane_would_and_sends_no_prompt(home, monkeypatch):
    picky = 'case "$*" in --version) echo 9.2.3 ;; *) echo "error: unknown option" >&2; exit 2 ;; esac'
    install(monkeypatch, "codex", "claude", "opencode", script=picky)
    stranger = [sys.executable, "-I", str(Path(support.__file__).with_name("acp_agent.py"))]
    providers = {name: {"kind": name} for name in ("codex", "claude")}
    providers["opencode"] = {"kind": "acp", "command": ["opencode", "acp"]}
    configure(home, providers | {"stranger": {"kind": "acp", "command": stranger}})
    said = checks()
    assert [(said[name][0], "unknown option" in said[name][1]) for name in providers] == [
        ("problem", True)
    ] * 3
    assert said["stranger"][0] == "ok"


def test_a_google_account_is_not_offered_as_ready_and_untried_programs_say_so(monkeypatch):
    install(monkeypatch, "gemini", "goose")
    write(Path.home(), {".gemini/settings.json": '{"selectedType": "oauth-personal"}'})
    monkeypatch.setenv("GOOSE_PROVIDER", "ollama")
    listed = found()
    assert (listed["gemini"]["ready"], "GEMINI_API_KEY" in listed["gemini"]["detail"]) == (False, True)
    assert (listed["goose"]["ready"], listed["goose"]["label"]) == (True, "Goose (untried)")
    assert listed.keys() >= {"copilot", "qwen", "cursor", "droid"}
