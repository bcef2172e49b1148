"""The embedded model fixes the sample project through the TUI, in tmux. Nothing is scripted.

`make test-model` runs it and prints its transcript. TWOKEY_TEST_HF_HOME keeps the model between runs.
"""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.attaching import Terminal
from support.delegations import configure
from support.repos import git
from twokey.domain.home import Home
from twokey.store.store import Store
from twokey.store.summaries import Query

pytestmark = pytest.mark.model

SCREEN_S, MODEL_S = 120, 3600


class Narrating(Terminal):
    def answer(self, text, key):
        """Wait for this text, print the screen and press a key."""
        self.wait(lambda: text in self.screen, SCREEN_S)
        print(f"\n{self.screen.rstrip()}\n>>> {key}")
        self.tmux("send-keys", key)


@pytest.fixture
def terminal(home, tmp_path, monkeypatch):
    assert shutil.which("tmux"), "This test needs tmux."
    monkeypatch.setenv("HF_HOME", os.environ.get("TWOKEY_TEST_HF_HOME", str(tmp_path / "models")))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    configure(home, providers={"local": {"kind": "local"}}, timeout_s=MODEL_S)
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        terminal = Narrating(f"{folder}/tmux")
        start = ["new-session", "-d", "-x", "140", "-y", "30", "twokey", "demo", "--keep"]
        terminal.tmux(*start, ";", "set-option", "remain-on-exit", "on")
        yield terminal
        terminal.tmux("kill-server")


def test_the_embedded_model_fixes_the_sample_project_and_the_user_commits_it(terminal, tmp_path):
    terminal.answer("a approve", "a")
    (folder,) = tmp_path.glob("twokey-demo-*")
    shop, store = Path(folder, "shop"), Store(Home.at(folder / "twokey"))
    (started,) = terminal.wait(lambda: store.search(Query()))
    terminal.wait(lambda: not store.load(started.id).busy, MODEL_S)
    for batch in sorted(store.output(started.id), key=lambda batch: batch.lane):
        print(*(f"{batch.lane:9}{line.kind:8}{line.text}" for line in batch.lines), sep="\n")
    d = store.load(started.id)
    assert d.state == "awaiting_consent" and d.candidate.judgement.verdict == "verified", terminal.screen
    assert git(shop, "rev-list", "--count", "HEAD") == "1"

    terminal.answer("1 to review", "Enter")
    terminal.wait(lambda: "Verified diff" in terminal.screen and "reading…" not in terminal.screen)
    terminal.answer("a accept", "a")
    terminal.answer("Commit message", "y")
    terminal.wait(lambda: store.load(started.id).state == "committed")

    message = git(shop, "log", "-1", "--patch", "--format=%B")
    print(message)
    assert re.search(r"Implemented-by: local/\S+-Q4", message) and "Verified-by: twokey" in message
    assert git(shop, "rev-parse", "HEAD^{tree}") == d.candidate.tree
    assert subprocess.run(["python3", "-m", "unittest"], cwd=shop, check=False).returncode == 0
