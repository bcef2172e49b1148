"""Evidence records, and the gate as a command."""

from ...gate.evidence.files import Signer, Verification, run_and_record, verify_file
from ...gate.evidence.standalone import (
    Criterion,
    Outcome,
    from_commands,
    from_json,
    from_profile,
    is_done,
    profiles,
    run_criteria,
    self_test,
)

__all__ = [
    "Criterion",
    "Outcome",
    "Signer",
    "Verification",
    "from_commands",
    "from_json",
    "from_profile",
    "is_done",
    "profiles",
    "run_and_record",
    "run_criteria",
    "self_test",
    "verify_file",
]
