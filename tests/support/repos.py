"""Real git repositories for tests."""

import subprocess

BUGGY = "def total(prices):\n    return sum(round(price, 2) for price in prices)\n"
FIXED = "def total(prices):\n    return round(sum(prices), 2)\n"
WRONG = "def total(prices):\n    return sum(prices) + 1\n"

SHOP = {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    "README.md": "# Shop\n",
    "billing/__init__.py": "",
    "billing/total.py": BUGGY,
    "tests/__init__.py": "",
    "tests/test_total.py": (
        "import unittest\n\nfrom billing.total import total\n\n\n"
        "class TotalTest(unittest.TestCase):\n"
        "    def test_whole_prices(self):\n        self.assertEqual(total([1, 2]), 3)\n\n"
        "    def test_rounds_once(self):\n        self.assertEqual(total([0.334, 0.334, 0.334]), 1.0)\n"
    ),
}
QUICK_CHECK = "grep -q 'round(sum' billing/total.py"
"""Passes on FIXED only, without starting Python."""


def git(root, *args):
    done = subprocess.run(["git", "-C", str(root), *args], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.removesuffix("\n")


def write(root, files):
    """Text or bytes for each path; None removes it."""
    for name, content in files.items():
        path = root / name
        if content is None:
            path.unlink()
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def commit(root, files, message="Change"):
    write(root, files)
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--allow-empty", "-m", message)
    return git(root, "rev-parse", "HEAD")


def make_repo(root, files, *init_options):
    root.mkdir(parents=True)
    git(root, "init", "--quiet", *init_options)
    commit(root, files, "Start")
    return root
