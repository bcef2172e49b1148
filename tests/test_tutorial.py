"""The tutorial's commands, as they are printed."""

import re
import subprocess
from pathlib import Path

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"


def test_the_tutorial_catches_the_false_claim_marks_the_untested_line_and_commits(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(), re.DOTALL))
    ran = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    said = ran.stdout + ran.stderr
    assert all(words in said for words in ("rejected", "verified", "shipping.py:3")), said
    assert [line.partition(" ")[2] for line in ran.stdout.splitlines()[-2:]] == [
        "Ship orders of 50 free",
        "Open the shop",
    ]
