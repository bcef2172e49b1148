"""A bundle's manifest, which ties its plan to the hardening that wrote it."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from ...domain.terms import Proposal

PLAN, MANIFEST = "plan.toml", "bundle.json"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        found = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) and "twokey_bundle" in found else {}


def linked(proposal: Proposal, plan_file: Path, *, adjusted: bool = False) -> Proposal:
    """The proposal, linked back to the bundle that its plan file is in, if it is in one."""
    path = plan_file.resolve()
    manifest = read_manifest(path.parent) if path.name == PLAN else {}
    delegation = manifest.get("delegation")
    if not (isinstance(delegation, str) and re.fullmatch("[0-9a-f]+", delegation)):
        return proposal
    proposal = proposal.but(bundle=str(path.parent))
    if not adjusted and manifest.get("plan_sha256") == digest(path.read_bytes()):
        return proposal.but(hardened_by=delegation)
    return proposal.but(warnings=(*proposal.warnings, "The plan has changed since it was hardened."))
