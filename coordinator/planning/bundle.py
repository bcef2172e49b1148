"""The bundle on disk. It is a view of the event log, so every write can make all of it again."""

import json
import os
import re
from pathlib import Path

from ...domain.delegation import Delegation
from ...domain.errors import UserError
from ...planning.plans import plan_to_toml
from ...planning.stages.notes import COMPANION, notes
from ...planning.stages.result import final_plan
from .manifest import MANIFEST, PLAN, digest, read_manifest


def check_folder(folder: Path) -> Path:
    """A bundle never takes the place of files that twokey didn't write."""
    folder = folder.resolve()
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise UserError(f"Can't write a bundle in {nearest}. Give -o a folder that you can write to.")
    if nearest == folder and any(folder.iterdir()) and not read_manifest(folder):
        raise UserError(f"{folder} holds other files. Give -o a new or empty folder, or an earlier bundle.")
    return folder


def write_bundle(d: Delegation) -> None:
    assert d.proposal.bundle
    folder, plan, files = Path(d.proposal.bundle), final_plan(d), notes(d)
    text = plan_to_toml(plan) if plan else None
    folder.mkdir(parents=True, exist_ok=True)
    _set_aside(folder, d.id, text)
    manifest = {"twokey_bundle": 1, "delegation": d.id, "plan_sha256": text and digest(text.encode())}
    _put(folder / MANIFEST, json.dumps(manifest, indent=2) + "\n")
    for name, body in (files | ({PLAN: text} if text else {})).items():
        _put(folder / name, body)
    briefs = (path for path in folder.glob("briefs/*.md") if re.fullmatch(r"[a-z-]+-\d+", path.stem))
    for path in (folder / COMPANION, *briefs):
        if str(path.relative_to(folder)) not in files:
            path.unlink(missing_ok=True)


def _set_aside(folder: Path, delegation: str, text: str | None) -> None:
    """A `plan.toml` that this run didn't write, or that was edited since, is kept under another name."""
    path, manifest = folder / PLAN, read_manifest(folder)
    if not path.is_file() or (held := path.read_bytes()) == (text and text.encode()):
        return
    if (manifest.get("delegation"), manifest.get("plan_sha256")) != (delegation, digest(held)):
        path.replace(folder / f"earlier-plan-{digest(held)[:8]}.toml")
    elif text is None:
        path.unlink()


def _put(path: Path, text: str) -> None:
    data = text.encode()
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    partial.write_bytes(data)
    partial.replace(path)
