"""The user's hooks and signing apply to the final commit, and to nothing else."""

import subprocess
import venv

from support.delegations import act, client
from support.landing import TOTAL, accepted, program, ready, refused, status, trailers
from support.repos import FIXED, commit, git, write
from twokey.domain.requests import Accept


def hook(shop, name, script):
    program(shop / ".git/hooks" / name, script)


def test_hooks_run_once_and_see_only_the_change_staged_on_the_users_branch(shop, home, tmp_path):
    log = tmp_path / "log"
    commit(shop, {".gitignore": ".husky/\nnode_modules/\n"})
    git(shop, "config", "core.hooksPath", ".husky")
    program(shop / "node_modules/.bin/lint", "git branch --show-current; git diff HEAD --name-only")
    hooks = {
        "pre-commit": "node_modules/.bin/lint; git diff --cached --name-only",
        "prepare-commit-msg": 'echo "$2"',
        "commit-msg": 'echo "Signed-off-by: $GIT_AUTHOR_NAME" >> "$1"',
        "post-commit": "git log -1 --format=%s",
        "post-checkout": "echo never",
    }
    for name, script in hooks.items():
        program(shop / ".husky" / name, f"({script}) >> {log}")
    write(shop, {"README.md": "mine\n"})
    git(shop, "add", "README.md")
    d = ready(home)
    assert not log.exists()

    accepted(d, "-m", "Round")

    assert log.read_text().split() == ["main", TOTAL, TOTAL, "message", "Round"]
    assert trailers(shop)[-1] == "Signed-off-by: Test"
    assert status(shop) == "M  README.md"


def test_a_failing_hook_says_why_and_keeps_the_work(shop, home):
    d = ready(home)
    hook(shop, "commit-msg", 'grep -q ^SHOP- "$1" || { echo "Name a ticket."; exit 1; }')
    message = refused(shop, d)
    assert "commit-msg hook failed" in message and "Name a ticket." in message
    assert accepted(d, "-m", "SHOP-1 Round once")["tree"] == d.candidate.tree


def test_a_formatters_edit_is_verified_again_and_noted(shop, home):
    hook(shop, "pre-commit", f"grep -q tidy {TOTAL} || {{ echo '# tidy' >> {TOTAL}; exit 1; }}")
    d = ready(home)
    accepted(d)
    judgement = client().get(d.id).candidate.judgement
    assert judgement.tree == git(shop, "rev-parse", "HEAD^{tree}") != d.candidate.tree
    assert ((shop / TOTAL).read_text(), status(shop)) == (FIXED + "# tidy\n", "")
    assert trailers(shop)[-1] == f"Patched-by-parent: {TOTAL}"


def test_consent_to_one_tree_does_not_cover_a_formatters_edit_and_the_next_consent_lands_it(shop, home):
    hook(shop, "pre-commit", f"echo '# stamp' >> {TOTAL}; git add {TOTAL}")
    d = ready(home)
    assert f"hook changed {TOTAL}" in refused(shop, d, "--tree", d.candidate.tree)
    tree = client().get(d.id).candidate.tree
    assert act(d, Accept(tree=tree))[0].ok
    assert (git(shop, "rev-parse", "HEAD^{tree}"), (shop / TOTAL).read_text()) == (tree, FIXED + "# stamp\n")


def test_a_hooks_edit_that_breaks_the_checks_is_not_committed(shop, home):
    hook(shop, "pre-commit", f"echo broken > {TOTAL}; git add {TOTAL}")
    assert f"hook changed {TOTAL}. With that the change is rejected" in refused(shop, ready(home))


def test_a_hooks_edit_to_a_file_that_the_user_did_not_see_needs_consent_again(shop, home):
    hook(shop, "pre-commit", "echo again >> STAMP; git add STAMP")
    d = ready(home)
    assert "also changed STAMP" in refused(shop, d)
    assert accepted(d)["tree"] == git(shop, "rev-parse", "HEAD^{tree}")
    assert (shop / "STAMP").exists()


def test_the_commit_is_signed_and_a_failure_to_sign_keeps_the_work(shop, home, tmp_path):
    key = tmp_path / "key"
    for name, value in {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": str(key)}.items():
        git(shop, "config", name, value)
    d = ready(home)
    assert "could not sign" in refused(shop, d)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    write(tmp_path, {"signers": "test@example.invalid " + (tmp_path / "key.pub").read_text()})
    accepted(d)
    git(shop, "-c", f"gpg.ssh.allowedSignersFile={tmp_path}/signers", "verify-commit", "HEAD")


def test_a_commit_that_slips_in_while_hooks_run_is_not_overwritten(shop, home, tmp_path):
    once = tmp_path / "once"
    slip = f"touch {once}; cd {shop}; echo x > theirs; git add theirs; git commit -qnm Theirs"
    hook(shop, "pre-commit", f"[ -e {once} ] || ({slip})")
    accepted(ready(home), "-m", "Ours")
    assert (git(shop, "log", "--format=%s"), status(shop)) == ("Ours\nTheirs\nStart", "")
    assert git(shop, "show", "--format=", "--name-only") == TOTAL


def test_lent_tools_see_the_change_and_stay_out_of_the_commit(shop, home):
    commit(shop, {".gitignore": "node_modules/\n.venv/\n__pycache__/\n"})
    venv.create(shop / ".venv", symlinks=True)
    write(next(shop.glob(".venv/lib/*/site-packages")), {"shop.pth": f"{shop}/billing\n"})
    write(shop, {"node_modules/dep/x": ""})
    (shop / "node_modules/billing").symlink_to("../billing")
    imports = ".venv/bin/python -c 'import total; assert total.total([0.334] * 3) == 1'"
    assert b"AssertionError" in subprocess.run(imports, shell=True, capture_output=True).stderr
    sees = f"cmp {TOTAL} node_modules/billing/total.py && {imports}"
    hook(shop, "pre-commit", f'{sees} && test "$UV_NO_SYNC" = 1 && git add --all')
    d = ready(home)
    assert accepted(d)["tree"] == d.candidate.tree
