"""Drafted messages before the real commitlint, and landing with the features of a recent git."""

import json
import subprocess

import pytest

from support.landing import TOOLS, TOTAL, accepted, program, ready, refused, use_tool
from support.repos import FIXED, SHOP, commit, git, make_repo, write
from twokey.coordinator.landing.message import draft_message
from twokey.workspace.repo import Repo

pytestmark = pytest.mark.agents

CONVENTIONAL = {"extends": ["@commitlint/config-conventional"]}
CONFIGS = {
    ".commitlintrc.json": json.dumps(CONVENTIONAL),
    "package.json": json.dumps({"commitlint": {"extends": ["@commitlint/config-angular"]}}),
    "commitlint.config.cjs": """module.exports = {
        extends: ['@commitlint/config-conventional'],
        rules: {
            'header-max-length': [2, 'always', 50], // as git advises
            'scope-empty': [2, 'never'],
            'scope-enum': [2, 'always', ['core', 'billing']],
        }}""",
    ".commitlintrc.yml": """extends: ['@commitlint/config-conventional']
rules:
  type-enum:
    - 2
    - always
    - [feat, fix]
  subject-case: [2, always, sentence-case]
  body-max-line-length: [2, always, 60]
""",
}
WORDS = [
    ("Round once, on the total.", {}),
    (
        "HTTP errors are retried. Keep the API.",
        {"summary": "See " + "a/b" * 60 + ".\n\nBREAKING CHANGE: none"},
    ),
    ("Redis connections leak when a very long request is cancelled by the client halfway through", {}),
    ("Why does total() drift?", {"summary": "I've rounded once.\n\n- One\n- Two: " + "long words " * 30}),
    ("x", {"commit_subject": "Chore: Tidy The Code."}),
    ("x", {"commit_subject": "chore(Other): Round once.", "commit_body": "Because.\nSigned-off-by: Boss"}),
    ("pytest finds it", {}),
]


@pytest.mark.parametrize("config", CONFIGS)
def test_drafts_pass_the_repositorys_commitlint(shop, home, config):
    start = commit(shop, {config: CONFIGS[config], ".gitignore": "node_modules\n"}, "Add commitlint.")
    d = ready(home)
    (shop / "node_modules").symlink_to(TOOLS / "node_modules")
    lane = d.lanes[0]
    for goal, said in WORDS:
        handback = lane.last.handback.but(claim=lane.claim.but(**said))
        told = d.but(
            plan=d.plan.but(goal=goal), lanes=(lane.but(attempts=(lane.last.but(handback=handback),)),)
        )
        commit(shop, {}, draft_message(told, Repo.discover(shop)))
    accepted(d)
    linted = subprocess.run([TOOLS / "bin/commitlint", "--from", start], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr
    subjects = git(shop, "log", "--format=%s", f"{start}..")
    assert "…" not in subjects and all(name in subjects for name in ("HTTP", "Redis", "pytest"))


@pytest.fixture
def recent_git(tmp_path, monkeypatch):
    use_tool("git", tmp_path, monkeypatch)


def test_a_cherry_pick_under_way_in_a_reftable_repository_stops_the_commit(
    recent_git, home, tmp_path, monkeypatch
):
    root = make_repo(tmp_path / "shop", SHOP, "--ref-format=reftable")
    monkeypatch.chdir(root)
    d = ready(home)
    picked = commit(root, {"README.md": "one\n"})
    commit(root, {"README.md": "two\n"})
    assert subprocess.run(["git", "cherry-pick", picked], capture_output=True).returncode == 1
    git(root, "add", "README.md")
    assert "cherry-pick is under way" in refused(root, d)
    git(root, "cherry-pick", "--abort")
    accepted(d)
    assert (root / TOTAL).read_text() == FIXED


def test_a_hook_that_gits_config_names_runs_and_sees_conditional_settings(recent_git, shop, home, tmp_path):
    write(tmp_path, {"work.config": "[team]\nname = billing\n[user]\nemail = work@example.invalid\n"})
    git(shop, "config", "--global", f"includeIf.gitdir:{shop}/.path", str(tmp_path / "work.config"))
    program(tmp_path / "lint", f'echo "team $(git config team.name)"; test -e {tmp_path}/ok')
    git(shop, "config", "hook.lint.event", "pre-commit")
    git(shop, "config", "hook.lint.command", str(tmp_path / "lint"))
    d = ready(home)
    assert "team billing" in refused(shop, d)
    (tmp_path / "ok").touch()
    accepted(d)
    assert git(shop, "log", "-1", "--format=%ae") == "work@example.invalid"
