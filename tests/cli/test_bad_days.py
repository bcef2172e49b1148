import gc
import os
import re
import subprocess
import sys
from functools import partialmethod
from pathlib import Path

import pytest

from support.delegations import child, client, configure, delegate, twokey
from support.repos import FIXED, commit, git
from support.shop_plans import HONEST, PLAN, TOTAL
from twokey.cli import screens
from twokey.tui.app import TwokeyApp


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_clean_frees_discarded_work_on_request_and_never_work_that_waits(shop, home):
    configure(home, {"mine": child({TOTAL: FIXED}, script="head -c 300000 /dev/urandom > junk.bin")})
    discarded, waiting = delegate(PLAN, attempts=1), delegate(PLAN, attempts=1)
    assert twokey("reject", discarded.id).code == 0
    (shop / "draft").write_text("a file that the user once staged")
    dangling = git(shop, "hash-object", "-w", "draft")
    before = bytes_in(shop / ".git")

    (listed,) = twokey("clean", "--json").json["old_work"]
    assert listed["delegations"] == [discarded.id] and 300_000 < listed["bytes"] < 400_000
    assert bytes_in(shop / ".git") == before

    assert "freed" in twokey("clean", "--old-work").out
    assert 300_000 < before - bytes_in(shop / ".git") < 400_000
    assert "junk.bin" in twokey("diff", waiting.id).out
    assert git(shop, "cat-file", "-t", dangling.strip()).strip() == "blob"
    git(shop, "fsck", "--connectivity-only")
    assert twokey("show", discarded.id).out and twokey("clean", "--json").json["old_work"] == []


def test_a_bug_leaves_its_masked_traceback_in_a_log_that_the_message_names(shop, home, monkeypatch):
    def broken(*_):
        raise KeyError(os.environ["DEPLOY_TOKEN"])

    monkeypatch.setenv("DEPLOY_TOKEN", "deploy-me-now")
    monkeypatch.setattr(type(client()).__base__, "search", broken)
    ran = twokey("history")
    log = Path(re.search(r"is in (\S+)", ran.err)[1]).read_text()
    assert ran.code == 1 and "KeyError: '[masked]'" in ran.err
    assert "in broken" in log and "deploy-me-now" not in log


def test_a_checkout_that_runs_out_of_space_names_the_disk_and_uses_no_attempt(shop, home):
    configure(home, {"mine": HONEST})
    commit(shop, {".gitattributes": "README.md filter=full\n"})
    for key, value in {"smudge": "cat > /dev/full", "clean": "cat", "required": "true"}.items():
        git(shop, "config", f"filter.full.{key}", value)
    lane = delegate(PLAN).lanes[0]
    assert "The disk is full" in lane.last.result.detail and "git-lfs" not in lane.last.result.detail
    assert lane.attempts_used == 0


ON_A_SMALL_DISK = """
set -e
mkdir disk && mount -t tmpfs -o size=4m none disk && cp -a "$TWOKEY_HOME"/. disk
export TWOKEY_HOME=$PWD/disk
mkdir -p disk/gate/old && head -c 500000 /dev/zero > disk/gate/old/result
{spoil}
cd shop
twokey() {{ "$0" -m twokey "$@"; }}
twokey show last && twokey diff last
twokey reject last 2>&1 || true
twokey clean --json
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spoil", "named"),
    [("cat /dev/zero > disk/filler || true", "the disk is full"), ("mount -o remount,ro disk", "read-only")],
)
def test_a_full_or_read_only_disk_is_named_and_stops_no_reading_or_cleaning(shop, home, spoil, named):
    configure(home, {"mine": HONEST})
    delegate(PLAN)
    script = ON_A_SMALL_DISK.format(spoil=spoil)
    ran = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, sys.executable],
        cwd=shop.parent,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    assert "verified" in ran.stdout.lower() and "+++ b/billing/total.py" in ran.stdout
    assert named in ran.stdout and '"freed_bytes"' in ran.stdout


def test_a_crash_of_a_screen_is_logged_masked_and_prints_no_variables(shop, home, monkeypatch):
    def crash(self):
        token = os.environ["GITHUB_TOKEN"]
        raise KeyError(token)

    monkeypatch.setenv("GITHUB_TOKEN", "s3cr3t-Value-91827364")
    monkeypatch.setattr(screens, "interactive", lambda: True)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    monkeypatch.setattr(TwokeyApp, "on_mount", crash)
    monkeypatch.setattr(TwokeyApp, "run", partialmethod(TwokeyApp.run, headless=True))
    ran = twokey()
    (log,) = home.data.glob("errors/*.log")
    assert ran.code != 0 and str(log) in ran.err and "in crash" in log.read_text()
    assert "s3cr3t" not in ran.out + ran.err + log.read_text()
