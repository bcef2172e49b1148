"""Setting up agents and repositories, and cleaning up."""

from ...agents.registry import offer_of
from ...gate.wording import error_in
from ...planning.project.proposal import propose_project
from ...workspace.checkout import remove
from ...workspace.placing import unmatched
from ...workspace.site import Site
from ..setup.cleaning import clean_up
from ..setup.doctor import examine
from ..setup.old_work import OldWork, old_work
from ..setup.onboarding import trial_of
from ..setup.project_file import project_text, save_project
from ..setup.providers import Found, Survey, describe, discover, own_program, save_providers, survey

__all__ = [
    "Found",
    "OldWork",
    "Site",
    "Survey",
    "clean_up",
    "describe",
    "discover",
    "error_in",
    "examine",
    "offer_of",
    "old_work",
    "own_program",
    "project_text",
    "propose_project",
    "remove",
    "save_project",
    "save_providers",
    "survey",
    "trial_of",
    "unmatched",
]
