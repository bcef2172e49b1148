"""Writing `twokey.toml`."""

import os
from pathlib import Path
from typing import Any

import tomlkit

from ...domain.base import fold_key
from ...domain.documents import parse_document, read_text, validate
from ...domain.errors import UserError
from ...domain.plan import Check
from ...domain.project import PROJECT_FILE, Project, load_project


def project_text(root: Path, project: Project) -> str:
    """`twokey.toml` with these settings. What the file says already keeps its comments and its spelling."""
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
