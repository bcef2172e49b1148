"""Signing a record with an SSH key, and checking that signature, through `ssh-keygen -Y`."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

from ...domain.errors import UserError
from ...domain.text import one_line
from .records import HPP, OURS, BadRecord, Record, canonical

_NAMESPACES = {OURS: "twokey", HPP: "hpp"}


def _keygen(*args: str | Path, message: bytes) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["ssh-keygen", "-Y", *args], input=message, capture_output=True, check=False)
    except FileNotFoundError:
        raise UserError(
            "Signatures need ssh-keygen, which was not found. Install OpenSSH 8.1 or newer."
        ) from None


def signed(record: Record, key: Path, signer: str) -> Record:
    namespace, message = _NAMESPACES[record["schema"]], canonical(record)
    done = _keygen("sign", "-f", key, "-n", namespace, message=message)
    if done.returncode:
        said = one_line(done.stderr.decode(errors="replace"), 300)
        raise UserError(f"Can't sign with {key}: {said}. Give --sign-key an SSH private key.")
    signature = {
        "scheme": "sshsig",
        "namespace": namespace,
        "signer": signer,
        "sha256": hashlib.sha256(message).hexdigest(),
        "signature": done.stdout.decode(),
    }
    return record | {"signature": signature}


def check_signature(record: Record, allowed_signers: Path | None) -> str | None:
    """The signer that the record names. Only `allowed_signers` can confirm it. Raises BadRecord."""
    match record.get("signature"):
        case None if allowed_signers:
            raise BadRecord("is not signed, and --allowed-signers asks for a signature")
        case None:
            return None
        case {"scheme": "sshsig", "signer": str(signer), "signature": str(armour)} if signer.isprintable():
            pass
        case _:
            raise BadRecord("has a signature that is not a whole sshsig one")
    how = ("verify", "-f", str(allowed_signers), "-I", signer) if allowed_signers else ("check-novalidate",)
    with tempfile.NamedTemporaryFile(suffix=".sig") as file:
        file.write(armour.encode(errors="replace"))
        file.flush()
        # The namespace is the schema's, so that a signature made for another purpose can't serve here.
        done = _keygen(*how, "-n", _NAMESPACES[record["schema"]], "-s", file.name, message=canonical(record))
    if done.returncode and allowed_signers:
        raise BadRecord(f"has no valid signature by {one_line(signer, 80)} according to {allowed_signers}")
    if done.returncode:
        raise BadRecord("was altered after it was signed: its signature doesn't match")
    return signer
