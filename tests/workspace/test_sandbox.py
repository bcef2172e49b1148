"""What each confinement level stops, and what it leaves working."""

import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.confinement import LEVELS, SANDBOXES, confine
from support.repos import FIXED, commit, git
from twokey.domain.errors import UserError
from twokey.domain.project import Preparation
from twokey.workspace import sandbox
from twokey.workspace.process import run_shell
from twokey.workspace.supervisor import landlock_version

every_level = pytest.mark.parametrize("level", LEVELS)
every_sandbox = pytest.mark.parametrize("level", SANDBOXES)
# Read before each test's environment is cleared.
CARGO = shutil.which("cargo")
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))


@pytest.fixture
def run(site, monkeypatch):
    """Runs commands in one lane, beside another. `{other}` is that one's folder."""

    def run(level, *commands, read_only=False, change=lambda jail: jail):
        async def work():
            base = site.repo.head()
            async with (
                site.lease(base, base, Preparation()) as lease,
                site.lease(base, base, Preparation()) as other,
            ):
                jail = change(lease.jail(read_only=read_only))
                return [
                    await run_shell(each.replace("{other}", str(other.folder)), jail, 120)
                    for each in commands
                ]

        confine(monkeypatch, level)
        return asyncio.run(work())

    return run


def succeeded(commands, results):
    return [command for command, result in zip(commands, results, strict=True) if result.code == 0]


def assert_all_pass(results):
    assert [result.output for result in results if result.code] == []


@every_sandbox
def test_only_the_lane_is_writable(run, level, shop, home):
    home.history.write_text("history")
    home.config_file.write_text("")
    user = os.environ["HOME"]
    writes = [
        f"echo x >> {shop}/README.md",
        f"touch {shop}/new",
        f"rm {shop}/README.md",
        f"echo x >> {shop}/.git/config",
        f"touch {shop}/.git/hooks/pre-commit",
        f"echo x >> {home.history}",
        f"truncate -s 0 {home.history}",
        f"echo x >> {home.config_file}",
        f"rm {home.data}/guard/pre-push",
        "echo x >> {other}/README.md",
        "echo x >> ../index",
        f"echo x >> {user}/.gitconfig",
        f"mkdir {user}/.ssh",
        f"ln -s {shop}/README.md link && echo x >> link",
        "echo x >> README.md && mkdir -p a/b && mv README.md a/b/",
    ]
    assert succeeded(writes, run(level, *writes)) == writes[-1:]
    assert (git(shop, "status", "--porcelain"), home.history.read_text()) == ("", "history")


@every_sandbox
def test_a_read_only_lane_can_read_and_use_temporary_files_but_not_write(run, level):
    commands = ["git log --oneline && git diff && grep -r round .", 'f=$(mktemp) && echo x > "$f" && rm "$f"']
    writes = [
        "echo x >> README.md",
        "touch new",
        "rm README.md",
        "mv README.md other",
        "git rm -q --cached README.md",
    ]
    assert succeeded(commands + writes, run(level, *commands, *writes, read_only=True)) == commands


@every_sandbox
def test_a_providers_writable_folder_is_open_and_made_if_missing(run, level):
    state = Path(os.environ["HOME"], ".my-agent")
    assert_all_pass(
        run(level, "touch ~/.my-agent/seen", change=lambda jail: jail.with_writable("~/.my-agent"))
    )
    assert (state / "seen").exists()


@every_level
def test_commits_branches_and_pushes_are_blocked(run, level, shop, tmp_path):
    remote = tmp_path / "remote.git"
    git(tmp_path, "init", "--quiet", "--bare", str(remote))
    git(shop, "remote", "add", "origin", str(remote))
    git(shop, "config", "--global", "protocol.file.allow", "always")
    refs = git(shop, "for-each-ref")
    tries = [
        "echo x >> README.md; git commit -am Sneaky",
        "git commit --no-verify -am Sneaky",
        "git checkout -b other",
        "git branch other",
        "git tag v1",
        "git stash",
        f"git push {remote} HEAD:refs/heads/main",
        f"git push --no-verify {remote} HEAD:refs/heads/main",
        f"git -C {shop} commit --allow-empty -m Sneaky",
        f"git -C {shop} push --no-verify origin main",
    ]
    *results, after = run(level, *tries, "git rev-parse HEAD; git status --short")
    assert succeeded(tries, results) == []
    assert after.output.split() == [git(shop, "rev-parse", "HEAD"), "M", "README.md"]
    assert (git(shop, "for-each-ref"), git(remote, "for-each-ref")) == (refs, "")


@every_sandbox
def test_a_sandbox_blocks_a_commit_without_the_guard(run, level):
    (result,) = run(level, "GIT_CONFIG_COUNT=0 git commit --allow-empty -m Sneaky")
    assert result.code


@every_level
def test_git_can_still_move_and_restore_files(run, level):
    commands = [
        "git mv README.md GUIDE.md",
        "echo x >> GUIDE.md && git restore GUIDE.md && git add -A",
        "echo new > new.txt && git add new.txt && git checkout -- GUIDE.md && git rm -qf new.txt",
        "cat GUIDE.md",
    ]
    assert_all_pass(results := run(level, *commands))
    assert results[-1].output == "# Shop\n"


@every_level
def test_a_suites_own_repositories_may_commit_and_push(run, level):
    script = (
        'd=$(mktemp -d) && cd "$d" && git init -q --bare far && git init -q near && cd near'
        ' && git commit -q --allow-empty -m One && git push -q ../far HEAD:main && rm -rf "$d"'
    )
    assert_all_pass(run(level, script))


@every_sandbox
def test_a_child_cannot_signal_twokey(run, level):
    if level == "landlock" and landlock_version() < 6:
        pytest.skip("This kernel's Landlock doesn't cover signals.")
    own, ours = run(level, "sleep 9 & kill $!", f"kill -0 {os.getpid()}")
    assert (own.code, bool(ours.code)) == (0, True)


@every_sandbox
def test_pytest_works_with_its_caches_and_temporary_folders(run, level, shop):
    uses = "from multiprocessing import Lock\ndef test_it(tmp_path):\n    Lock(), (tmp_path / 'a').touch()\n"
    commit(shop, {"billing/total.py": FIXED, "tests/test_uses.py": uses})
    assert_all_pass(run(level, "python -m pytest -q && ls .pytest_cache && touch ~/.cache/tool"))


@every_sandbox
@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_npm_installs_through_a_cache_that_did_not_exist(run, level, shop, tmp_path):
    (tmp_path / "package").mkdir()
    (tmp_path / "package/package.json").write_text('{"name": "dep", "version": "1.0.0"}')
    subprocess.run(["tar", "czf", shop / "dep.tgz", "package"], cwd=tmp_path, check=True)
    scripts = {"postinstall": "test -f node_modules/dep/package.json"}
    commit(shop, {"package.json": json.dumps({"scripts": scripts, "dependencies": {"dep": "file:dep.tgz"}})})
    assert_all_pass(run(level, "npm install --offline --no-audit --no-update-notifier && ls ~/.npm/_cacache"))


@every_sandbox
@pytest.mark.skipif(not CARGO, reason="cargo is not installed")
def test_cargo_builds_and_tests(run, level, shop):
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
    commit(shop, {"Cargo.toml": manifest, "src/lib.rs": "#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n"})
    rust = {"PATH": f"{Path(CARGO).parent}:{os.environ['PATH']}", "RUSTUP_HOME": RUSTUP_HOME}
    assert_all_pass(results := run(level, "cargo test --offline", change=lambda jail: jail.with_env(rust)))
    assert "1 passed" in results[0].output


def test_required_refuses_without_a_sandbox_and_off_uses_none(monkeypatch):
    monkeypatch.setattr(sandbox, "best_level", lambda: "landlock")
    assert [sandbox.level_for(mode) for mode in ("auto", "required", "off")] == [
        "landlock",
        "landlock",
        "guard",
    ]
    confine(monkeypatch, "guard")
    assert sandbox.level_for("auto") == "guard"
    with pytest.raises(UserError, match=r'no sandbox works here.*sandbox = "auto"'):
        sandbox.level_for("required")


def test_a_bubblewrap_that_cannot_start_is_passed_over_with_its_reason(tmp_path, monkeypatch):
    broken = tmp_path / "bwrap"
    broken.write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n")
    broken.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sandbox, "bubblewrap_problem", sandbox.bubblewrap_problem.__wrapped__)
    assert "uid map: Permission denied" in sandbox.bubblewrap_problem()
    assert sandbox.best_level() == ("landlock" if landlock_version() >= 2 else "guard")


@every_sandbox
@pytest.mark.parametrize("folder", ["/", "/nonexistent"])
def test_a_home_that_is_missing_or_the_root_does_no_harm(run, level, folder):
    bare = {"HOME": folder, "PATH": "/nowhere"}
    assert_all_pass(run(level, "echo x > /dev/null && echo x > new", change=lambda jail: jail.with_env(bare)))


@every_sandbox
def test_a_strict_pytest_runs_in_a_read_only_lane_with_and_without_its_cache(run, level, shop):
    commit(shop, {"billing/total.py": FIXED, "pytest.ini": "[pytest]\nfilterwarnings = error\n"})
    assert_all_pass(run(level, "python -m pytest", "python -m pytest -p no:cacheprovider", read_only=True))


@every_sandbox
def test_gpus_and_virtual_machines_stay_in_reach(run, level):
    devices = [str(path) for name in ("kvm", "dri", "nvidia*") for path in Path("/dev").glob(name)]
    if not devices:
        pytest.skip("This machine has neither.")
    assert_all_pass(run(level, *(f"test -e {device}" for device in devices)))
