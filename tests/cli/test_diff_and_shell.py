"""Reading and trying files while children work on them, and what a printed patch hides or reveals."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.delegations import child, client, configure, start, twokey, until, until_exists, until_said
from support.landing import TOTAL, accepted, program, ready
from support.repos import FIXED, QUICK_CHECK, commit, git, write
from support.shop_plans import file_plan
from twokey.coordinator.api.review import LiveView, ReviewSession


def test_diff_and_shell_see_a_running_child_and_disturb_nothing(shop, home, tmp_path, capfd):
    commit(shop, {".gitignore": ".env\n", "twokey.toml": 'copy = [".env"]\nsetup = "echo ready > built"\n'})
    write(shop, {".env": "A=1\n"})
    waits = f"head -c 3000000 /dev/zero > big.log; echo slot $TWOKEY_SLOT.; {until_exists(tmp_path / 'go')}"
    files = {TOTAL: FIXED, "new file": "x\n", "README.md": None}
    configure(home, {"mine": child(files, script=f"{waits}; rm big.log")})
    delegation = start({"goal": "Round once.", "tags": ["feature"], "checks": [QUICK_CHECK]})
    try:
        until_said(delegation, "slot ")
        d = client().get(delegation)
        slot = Path(d.lanes[0].last.checkout).parent
        indexes = [(slot / name).read_bytes() for name in ("index", "git/index")]
        ran = twokey("diff", delegation, "--json")
        assert "unverified" in ran.err and "big.log" in ran.err and ran.json["live"]
        assert git(shop, "diff", "--name-only", d.base, ran.json["tree"]).split("\n") == sorted(files)
        view = LiveView(client())
        assert view.refresh(d).tree == ran.json["tree"]
        write(slot / "work", {"new file": "y\n"})
        assert git(shop, "show", f"{view.refresh(d).tree}:new file") == "y"
        write(slot / "work", {"junk": "x"})
        assert "junk" in git(shop, "ls-tree", view.refresh(d).tree)
        write(slot / "work", {".gitignore": ".env\njunk\n"})
        assert "junk" not in git(shop, "ls-tree", view.refresh(d).tree)
        write(slot / "work", {".gitignore": ".env\n", "junk": None})
        tries = f"{QUICK_CHECK} && cat .env built && echo slot $TWOKEY_SLOT. && rm {TOTAL} && pwd; exit 7"
        assert twokey("shell", delegation, "--", "sh", "-c", tries).code == 7
        *prepared, own_slot, folder = capfd.readouterr().out.splitlines()
        assert prepared == ["A=1", "ready"] and not Path(folder).exists()
        said = [line.text for batch in client().store.output(delegation) for line in batch.lines]
        assert own_slot != "slot ." and own_slot not in said
        assert [(slot / name).read_bytes() for name in ("index", "git/index")] == indexes
    finally:
        (tmp_path / "go").touch()
    d = until(delegation, lambda d: not d.busy)
    assert (d.verdict, sorted(file.path for file in d.candidate.files)) == ("verified", sorted(files))
    assert twokey("diff", delegation, "--json").json["live"] is False
    assert twokey("shell", delegation, "--", "no-such-program").code == 127
    assert twokey("shell", delegation, "--json", "--", "sh", "-c", "kill $$").json["exit_code"] == 143


@pytest.mark.slow
def test_eight_running_lanes_show_together_and_alone(shop, home, tmp_path):
    names = list("abcdefgh")
    script = "mkdir $TWOKEY_LANE; echo x > $TWOKEY_LANE/out.txt; echo wrote $TWOKEY_LANE; "
    configure(home, {"mine": child(script=script + until_exists(tmp_path / "go"))}, max_lanes=8)
    delegation = start(file_plan(*names))
    try:
        for name in names:
            until_said(delegation, f"wrote {name}")
        assert twokey("diff", delegation).out.count("+x\n") == 8
        assert twokey("diff", delegation, "--lane", "c").out.count("+x\n") == 1
        alone = "test -e c/out.txt && test ! -e d"
        assert twokey("shell", delegation, "--lane", "c", "--", "sh", "-c", alone).code == 0
    finally:
        twokey("cancel", delegation)


def test_an_encrypted_file_is_read_through_textconv(shop, home, tmp_path):
    program(tmp_path / "decrypt", 'gzip -dcf "$1"')
    settings = {"filter.crypt.clean": "gzip -n", "filter.crypt.smudge": "gzip -dcf"}
    for name, value in {**settings, "diff.crypt.textconv": str(tmp_path / "decrypt")}.items():
        git(shop, "config", name, value)
    commit(shop, {".gitattributes": "vault filter=crypt diff=crypt\n", "vault": "limit 1\n"})
    d = ready(home, {TOTAL: FIXED, "vault": "limit 2\n", "logo": b"\0\1"})
    ran = twokey("diff", d.id)
    assert "-limit 1\n+limit 2\n" in ran.out and ran.out.count("GIT binary patch") == 1
    patches = ReviewSession(client(), d).patches(d.base, d.candidate.tree, d.candidate.files)
    assert patches["vault"].lines[1:] == [b"-limit 1", b"+limit 2"]
    subprocess.run(["git", "apply", "--check"], input=twokey("diff", d.id, "--exact").raw, check=True)
    accepted(d)
    assert (shop / "vault").read_text() == "limit 2\n"


@pytest.mark.skipif(not shutil.which("git-crypt"), reason="no git-crypt")
def test_a_file_under_git_crypt_is_read_in_the_clear_and_lands_encrypted(shop, home):
    subprocess.run(["git-crypt", "init"], check=True, capture_output=True)
    # git-crypt's converter prints nothing for a file that is shorter than its header.
    old, new = (f"# The limits of each account\nlimit {number}\n" for number in (1, 2))
    commit(shop, {".gitattributes": "vault filter=git-crypt diff=git-crypt\n", "vault": old})
    d = ready(home, {TOTAL: FIXED, "vault": new})
    assert "-limit 1\n+limit 2\n" in twokey("diff", d.id).out
    accepted(d)
    stored = subprocess.run(["git", "cat-file", "blob", "HEAD:vault"], check=True, capture_output=True).stdout
    assert (stored[:9], (shop / "vault").read_text()) == (b"\0GITCRYPT", new)


def test_secrets_are_masked_in_a_patch_and_its_lines_keep_their_numbers(shop, home, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "hunter2-9f8e7d")
    key = "\n".join(["-----BEGIN PRIVATE KEY-----", "A" * 40, "B" * 40, "-----END PRIVATE KEY-----"])
    d = ready(home, {TOTAL: FIXED, "settings": f"hunter2-9f8e7d\n{key}\nlast\n"})
    ran = twokey("diff", d.id)
    assert "+[masked]\n" * 5 + "+last\n" in ran.out and "masked" in ran.err
    patches = ReviewSession(client(), d).patches(d.base, d.candidate.tree, d.candidate.files)
    assert patches["settings"].lines[1:] == [b"+[masked]"] * 5 + [b"+last"]
    assert "+hunter2-9f8e7d" in twokey("diff", d.id, "--exact").out


ON_ONE_SMALL_DISK = """
set -e
mkdir disk && mount -t tmpfs -o size=8m none disk
for name in shop twokey; do cp -a $name disk/ && mount --bind disk/$name $name; done
mkdir disk/tmp && export TMPDIR=$PWD/disk/tmp
{spoil}
cd shop
for id in "$@"; do "$0" -m twokey show $id && "$0" -m twokey diff $id && "$0" -m twokey export $id; done
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "spoil", ["cat /dev/zero > disk/filler || true", "mount -o remount,ro disk"], ids=["full", "read-only"]
)
def test_a_bad_disk_under_the_repository_too_stops_no_reading(shop, home, tmp_path, spoil):
    behind = ready(home)
    commit(shop, {TOTAL: "conflicts\n"})
    configure(home, {"mine": child({"a": "x"}, script=f"echo waiting; {until_exists(tmp_path / 'go')}")})
    running = start({"goal": "Add a.", "checks": ["true"]})
    try:
        until_said(running, "waiting")
        script = ON_ONE_SMALL_DISK.format(spoil=spoil)
        argv = ["unshare", "-rm", "sh", "-c", script, sys.executable, behind.id, running]
        ran = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    finally:
        twokey("cancel", running)
    assert ran.returncode == 0, ran.stderr
    assert f"+++ b/{TOTAL}" in ran.stdout and "# Add a." in ran.stdout
