import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.delegations import twokey
from support.repos import commit, git, write
from twokey.gate.evidence.records import inspect_record, record_run
from twokey.workspace.process import Finished

needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH")


def hashed_bytes(record):
    body = {
        k: v for k, v in record.items() if k not in ("record_sha256", "signature", "event", "event_error")
    }
    return json.dumps(body, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def sealed(record):
    return record | {"record_sha256": hashlib.sha256(hashed_bytes(record)).hexdigest()}


def hpp(**changes):
    record = {"schema": "hpp.evidence/v1", "id": "é", "command": ["pytest", "-k", "a b"], "exit_code": 0}
    return sealed(
        record | {"verdict": "passed", "artifacts": [], "missing": [], "base_commit": None} | changes
    )


def verify(record, *options):
    path = Path.home() / "record.json"
    path.write_text(record if isinstance(record, str) else json.dumps(record))
    return twokey("evidence", "verify", str(path), *options)


def run(*args):
    return twokey("evidence", "run", "--json", "--id", "unit", *args)


def keypair(folder, name):
    key, signers = folder / name, folder / f"{name}.signers"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signers.write_text(f"ci {key.with_suffix('.pub').read_text()}")
    return str(key), str(signers)


def test_record_holds_the_run_and_leaves_the_repository_alone(shop):
    ran = run("--", "echo", "ü $HOME")
    record = json.loads(Path(ran.json["record_path"]).read_text())
    assert ran.code == 0 and record == ran.json == sealed(record)
    assert record["tree"] == git(shop, "rev-parse", "HEAD^{tree}")
    assert record["output"]["sha256"] == hashlib.sha256("ü $HOME\n".encode()).hexdigest()
    assert git(shop, "status", "--porcelain") == ""


def test_record_goes_stale_with_an_edit_but_not_with_being_committed(shop):
    path = run("--out", "proof", "--", "touch", "made-by-the-run").json["record_path"]
    commit(shop, {})
    assert twokey("evidence", "verify", path).code == 0
    write(shop, {"billing/new.py": "x = 1\n"})
    stale = twokey("evidence", "verify", path, "--json")
    assert (stale.code, stale.json["status"]) == (1, "stale")


def test_failed_runs_are_recorded_apart_even_outside_a_repository():
    runs = [run("false"), run("no-such-program"), run("--timeout", "0.1", "sleep", "60")]
    assert [(ran.code, ran.json["exit_code"]) for ran in runs] == [(1, 1), (1, 127), (1, 124)]
    assert len({ran.json["record_path"] for ran in runs}) == 3
    assert verify(runs[0].json).code == 1


def test_provider_key_is_masked_in_a_record(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-value")
    record = run("echo", "made-up-value").json
    assert "made-up-value" not in json.dumps(record) and verify(record).code == 0


@pytest.mark.parametrize(
    "record",
    [
        hpp(verdict="failed", exit_code=1) | {"verdict": "passed", "exit_code": 0},
        hpp(exit_code=1),
        hpp(missing=["shot.png"]),
        hpp(command=[]),
        hpp(schema="other/v1"),
        hpp(artifacts=[3]),
        hpp() | {"signature": "x"},
        '{"verdict": "failed", ' + json.dumps(hpp())[1:],
        '{"schema": "hpp.evidence/v1", "id": "\\ud800"}',
        pytest.param("[" * 100_000, id="deep"),
        "",
    ],
)
def test_altered_or_unreadable_record_exits_2(record):
    ran = verify(record)
    assert ran.code == 2 and "The record" in ran.err


def test_hpp_record_is_held_against_its_artifacts(tmp_path):
    files = [{"path": "shot.png", "sha256": hashlib.sha256(b"one").hexdigest()}]
    record = hpp(artifacts=[{"pattern": "*.png", "files": files}]) | {"event": {"seq": 1}}
    write(tmp_path, {"shot.png": "one"})
    assert verify(record).code == 0
    write(tmp_path, {"shot.png": "two"})
    assert verify(record).code == 1


def test_inspection_gives_the_command_as_a_check_would_spell_it():
    ours = record_run("pytest -q && true", "t", "b", Finished(1, "x", 0.5, False, 1, "0"), 0, 600)
    assert inspect_record(json.dumps(ours))[:3] == (True, False, "pytest -q && true")
    assert inspect_record(json.dumps(hpp())) == (True, True, "pytest -k 'a b'", "")
    assert inspect_record(json.dumps(ours | {"exit_code": 0}))[:3] == (False, False, None)


@needs_ssh
def test_signature_shows_a_rewrite_and_a_stranger(tmp_path):
    (key, signers), (_, others) = keypair(tmp_path, "ours"), keypair(tmp_path, "theirs")
    record = run("--sign-key", key, "--signer", "ci", "true").json
    assert verify(record, "--allowed-signers", signers, "--json").json["signer_confirmed"]
    assert "unconfirmed" in verify(record).out
    assert verify(record, "--allowed-signers", others).code == 2
    assert verify(sealed(record | {"command": ["pytest"]})).code == 2
    assert verify(record | {"signature": None}, "--allowed-signers", signers).code == 2


@needs_ssh
@pytest.mark.parametrize(("namespace", "code"), [("hpp", 0), ("git", 2)])
def test_hpp_signature_counts_in_its_own_namespace_only(tmp_path, namespace, code):
    (key, signers), record = keypair(tmp_path, "key"), hpp()
    sign = ["ssh-keygen", "-Y", "sign", "-f", key, "-n", namespace]
    armour = subprocess.run(sign, input=hashed_bytes(record), capture_output=True, check=True).stdout.decode()
    record["signature"] = {"scheme": "sshsig", "namespace": namespace, "signer": "ci", "signature": armour}
    assert verify(record, "--allowed-signers", signers).code == code


@pytest.mark.parametrize(
    "options",
    [("--id", "../up"), ("--signer", "ci"), ("--sign-key", "junk", "--signer", "ci"), ("--out", "junk")],
)
def test_misuse_is_refused_before_the_command_runs(tmp_path, options):
    write(tmp_path, {"junk": "not a key"})
    assert run(*options, "--", "touch", "ran").code == 2
    assert not (tmp_path / "ran").exists()


def test_a_quoted_command_is_refused_with_the_fix():
    ran = run("--", "echo hello")
    assert ran.code == 2 and "sh -c" in ran.err
