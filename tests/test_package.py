"""The package as it is installed, and its manual."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from support.delegations import configure
from support.repos import FIXED, git, make_repo
from support.shop_plans import HONEST, TOTAL
from twokey.cli.main import twokey

ROOT = Path(__file__).parents[1]
OUTER_ENVIRONMENT = dict(os.environ)


def test_every_source_folder_is_in_the_packages_list():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    tops = [path.parent for path in ROOT.glob("*/__init__.py")]
    folders = {path.parent.relative_to(ROOT) for top in tops for path in top.rglob("*.py")}
    assert {".".join(("twokey", *folder.parts)) for folder in folders if "data" not in folder.parts} | {
        "twokey"
    } == set(listed)


def commands(group, path=()):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def test_every_command_and_option_is_documented():
    manual = "\n".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    index = (ROOT / "docs/commands.md").read_text()
    missing = []
    for path, command in commands(twokey):
        options = [param.opts for param in command.params if isinstance(param, click.Option)]
        missing += [
            (*path, names)
            for names in options
            if not any(re.search(rf"(?<![\w-]){n}\b", manual) for n in names)
        ]
        missing += [path] * (f"`{path[0]}" not in index or not command.help)
    assert missing == []


def test_help_imports_no_heavy_library():
    argv = [sys.executable, "-X", "importtime", "-m", "twokey", "--help"]
    imported = subprocess.run(argv, capture_output=True, text=True, check=True).stderr
    assert re.findall(r"\| +(pydantic|textual|git|sqlite_utils|litellm|mcp)$", imported, re.MULTILINE) == []


@pytest.mark.install
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_copy_does_the_main_job_and_adds_one_name(shop, home, tmp_path, source):
    def run(*argv, env=None):
        done = subprocess.run(argv, capture_output=True, text=True, check=False, env=env)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    tracked = [name for name in git(ROOT, "ls-files", "-z").split("\0") if (ROOT / name).is_file()]
    copy = make_repo(tmp_path / "source", {name: (ROOT / name).read_bytes() for name in tracked})
    target = f"git+file://{copy}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", copy, env=OUTER_ENVIRONMENT)
        target = next((tmp_path / "dist").glob("*.whl"))
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python, program = (tmp_path / "venv/bin" / name for name in ("python", "twokey"))
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-compile",
        "-c",
        ROOT / "constraints.txt",
        target,
        env=OUTER_ENVIRONMENT,
    )
    shutil.rmtree(copy)

    installed = run(
        python, "-c", "import importlib.metadata as m; print(*m.files('twokey'), sep='\\n')"
    ).split()
    assert {name.split("/")[0] for name in installed if "dist-info" not in name} == {"twokey", ".."}
    sources = {f"twokey/{name}" for name in tracked if (ROOT / name.split("/")[0] / "__init__.py").exists()}
    assert {name for name in sources - set(installed) if "/." not in name} == set()

    configure(home, {"mine": HONEST})
    run(program, "run", "Fix the rounding.", "--check", "python -m unittest", "--background")
    run(program, "wait", "last")
    run(program, "accept", "last", "--yes")
    assert git(shop, "show", f"HEAD:{TOTAL}") == FIXED.strip()
