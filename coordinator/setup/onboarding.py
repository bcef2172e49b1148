"""First use in a repository: what its checkouts need, read from its lock files and ignored files."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from ...domain.attempt import Handback
from ...domain.base import fold_key
from ...domain.documents import parse_document, read_text, validate
from ...domain.errors import UserError
from ...domain.plan import Check
from ...domain.project import PROJECT_FILE, Project, load_project
from ...domain.text import clip, mask
from ...domain.verdict import CheckRun, Criteria
from ...gate.gate import Gate
from ...planning.suggest import suggest_checks
from ...workspace.git import Git, fields
from ...workspace.preparation import prepare
from ...workspace.process import Finished
from ...workspace.site import Site
from ...workspace.threads import in_thread

_INSTALLS = (
    {
        "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
        "yarn.lock": "yarn install --frozen-lockfile",
        "bun.lock": "bun install --frozen-lockfile",
        "bun.lockb": "bun install --frozen-lockfile",
        "package-lock.json": "npm ci",
        "npm-shrinkwrap.json": "npm ci",
    },
    {
        "uv.lock": "uv sync --frozen",
        "poetry.lock": "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
    },
    {"Gemfile.lock": "bundle install"},
    {"composer.lock": "composer install --no-interaction"},
)
"""For each ecosystem, its lock files in order of precedence."""
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "requirements/dev.txt")
_SETTINGS = (".env", ".env.local", ".env.test", ".env.test.local", "local_settings.py")
_PYTEST_CONFIGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")
_DEEPEST = 3


def propose_project(root: Path) -> Project:
    """The repository's settings, with a proposal for each that it hasn't made. Nothing is run."""
    git, own = Git(root), load_project(root)
    tracked = set(fields(git.attempt("ls-files", "-z").out))
    ignored = fields(
        git.attempt("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").out
    )
    setup = [*_installs(tracked), *_nested_installs(tracked)]
    links = list(_links(root, " ".join(own.setup or setup)))
    checks = list(suggest_checks(root))
    if not any(step in " ".join(setup) for step in ("uv ", "poetry ")) and not {".venv", "venv"} & set(links):
        setup += (own_venv := list(_venv_steps(tracked)))
        checks = [f".venv/bin/{each}" if own_venv and each.startswith("python ") else each for each in checks]
    proposed = {"default": tuple(Check(run=each) for each in _without_twins(root, checks))} if checks else {}
    return own.but(
        setup=own.setup or tuple(setup),
        copies=own.copies or tuple(path for path in ignored if _is_setting(path)),
        links=own.links or tuple(link for link in links if link not in tracked),
        checks={**proposed, **own.checks},
    )


def _installs(names: set[str]) -> Iterator[str]:
    for ecosystem in _INSTALLS:
        if command := next((command for lock, command in ecosystem.items() if lock in names), None):
            yield (
                command.replace("--frozen-lockfile", "--immutable") if _is_berry(command, names) else command
            )


def _is_berry(command: str, names: set[str]) -> bool:
    return command.startswith("yarn") and ".yarnrc.yml" in names


def _nested_installs(tracked: set[str]) -> Iterator[str]:
    """A front end in a folder of its own, beside a service."""
    for path in sorted(map(PurePosixPath, tracked)):
        if path.name == "package-lock.json" and len(path.parts) == 2 and path.name not in tracked:
            yield f"npm ci --prefix {shlex.quote(path.parts[0])}"


def _links(root: Path, setup: str) -> Iterator[str]:
    """Installed folders that no setup would make."""
    if not any(word in setup for word in ("uv ", "poetry ", "pip ", "venv")):
        yield from [name for name in (".venv", "venv") if (root / name / "bin").is_dir()][:1]
    if (root / "node_modules").is_dir() and not any(word in setup for word in ("npm ", "yarn", "bun ")):
        yield "node_modules"


def _venv_steps(tracked: set[str]) -> Iterator[str]:
    if files := [name for name in _REQUIREMENTS if name in tracked]:
        yield "python3 -m venv .venv"
        yield ".venv/bin/pip install " + " ".join(f"-r {name}" for name in files)


def _without_twins(root: Path, checks: Sequence[str]) -> list[str]:
    """`make test` most likely runs what was found before it, and a Django suite has one runner."""
    if any("manage.py" in each for each in checks):
        configs = filter(Path.is_file, (root / name for name in _PYTEST_CONFIGS))
        by_pytest = any(b"DJANGO_SETTINGS_MODULE" in path.read_bytes() for path in configs)
        checks = [each for each in checks if ("manage.py" if by_pytest else "pytest") not in each]
    return [each for each in checks if not each.startswith("make ")] or list(checks[:1])


def _is_setting(path: str) -> bool:
    return path.rpartition("/")[2] in _SETTINGS and path.count("/") <= _DEEPEST


async def try_project(site: Site, project: Project) -> list[CheckRun]:
    """Run setup and the default checks on HEAD, as a delegation would. A failed setup ends the trial."""
    base, limit = await in_thread(site.repo.head), site.config.check_timeout_s
    tree, runs = await in_thread(site.repo.tree_of, base), []
    preparation = project.preparation
    async with site.lease(base, base, preparation) as lease:
        ran = await prepare(lease, limit)
    if preparation.setup:
        runs.append(_setup_run(site, preparation.setup, tree, ran))
    if not all(run.passed for run in runs):
        return runs
    checks = project.checks.get("default", ())
    criteria = Criteria(base=base, checks=checks, preparation=preparation, check_timeout_s=limit)
    judged = (await Gate(site).judge(criteria, Handback(tree=tree))).runs
    latest = {run.command: run for step in ("base", "check") for run in judged if run.step == step}
    return [*runs, *latest.values()]


def _setup_run(site: Site, command: str, tree: str, ran: Finished | None) -> CheckRun:
    run = CheckRun(command=command, step="setup", tree=tree, passed=True, exit_code=0)
    if ran is None:
        return run.but(output="Taken from the cache.")
    output = clip(mask(ran.output, site.config.secrets()), 20_000)
    return run.but(
        passed=not ran.code, exit_code=ran.code, seconds=ran.seconds, timed_out=ran.timed_out, output=output
    )


def project_text(root: Path, project: Project) -> str:
    """`twokey.toml` with these settings. What the file says already keeps its comments and its spelling."""
    import tomlkit

    path, saved = root / PROJECT_FILE, load_project(root)
    document = tomlkit.parse(read_text(path) if path.exists() else "")
    old, new = _written(saved), _written(project)
    for key, value in new.items():
        if value != old[key]:
            spelt = next((each for each in document if fold_key(each) == key), key)
            if value:
                document[spelt] = value
            else:
                document.pop(spelt, None)
    text = tomlkit.dumps(document)
    validate(Project, parse_document(text, str(path)), str(path))
    return text


def _written(project: Project) -> dict[str, Any]:
    data = project.model_dump(mode="json")
    data["setup"] = project.setup[0] if len(project.setup) == 1 else data["setup"]
    data["checks"] = {name: list(map(_check, checks)) for name, checks in project.checks.items()}
    return data


def _check(check: Check) -> object:
    import tomlkit

    table = tomlkit.inline_table()
    table.update(check.model_dump(exclude_defaults=True))
    return check.run if len(table) == 1 else table


def save_project(root: Path, project: Project) -> None:
    path, text = (root / PROJECT_FILE).resolve(), project_text(root, project)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise UserError(f"Can't write {path}: {error.strerror}. Correct that and try again.") from None
