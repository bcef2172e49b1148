"""Records as files in a working folder: writing one, and asking whether one still holds."""

import hashlib
import json
import os
import re
import shlex
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from ...domain.documents import read_text
from ...domain.errors import TwokeyError, UserError
from ...domain.text import mask, one_line, storable
from ...workspace.process import run_shell
from ...workspace.repo import Repo
from .records import OURS, BadRecord, Record, command_of, digest, read_record, record_run, why_not_passed
from .signing import check_signature, signed
from .standalone import open_jail

DEFAULT_FOLDER = Path(".twokey/evidence")
SUFFIX = ".evidence.json"

Status = Literal["valid", "not_passed", "stale", "invalid"]


class Signer(NamedTuple):
    key: Path
    name: str


class Verification(NamedTuple):
    status: Status
    problems: tuple[str, ...] = ()
    """Each continues "The record …"."""
    command: str | None = None
    signer: str | None = None
    compared: bool = False
    """Whether the record names files that could be held against today's."""


def _repo_at(folder: Path) -> Repo | None:
    try:
        repo = Repo.discover(folder)
    except UserError:
        return None
    return None if repo.bare else repo


def working_tree(repo: Repo) -> str:
    """The id that the files would have as a tree, records aside. Nothing is written to the repository."""
    where = ("rev-parse", "--path-format=absolute", "--git-path")
    index, objects = (repo.git.text(*where, name) for name in ("index", "objects"))
    with repo.scratch_index() as git:
        scratch = Path(git.env["GIT_INDEX_FILE"])
        if Path(index).exists():
            shutil.copy2(index, scratch)
        own = scratch.with_name("objects")
        (own / "info").mkdir(parents=True)
        (own / "info/alternates").write_text(objects + "\n")
        git = git.with_env(GIT_OBJECT_DIRECTORY=str(own))
        git.run("add", "--all", "--", ":/")
        git.run("rm", "--cached", "-qf", "--ignore-unmatch", "--", f":(top,glob)**/*{SUFFIX}")
        return git.text("write-tree")


async def run_and_record(
    name: str,
    argv: Sequence[str],
    out: Path | None,
    timeout_s: float,
    signer: Signer | None,
    secrets: Collection[str],
    on_output: Callable[[bytes], None],
) -> Record:
    """Run a program in the current folder and write its record. No earlier record is replaced."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,79}", name, re.ASCII):
        raise UserError(
            f"{name!r} can't be an id. Use up to 80 letters, digits, dots, dashes and underscores."
        )
    if len(argv) == 1 and " " in argv[0] and not shutil.which(argv[0]):
        raise UserError(f"There is no program {argv[0]!r}. Leave out the quotes, or put `sh -c` first.")
    if signer:
        # A key that can't sign should be found out before a long run, not after it.
        signed({"schema": OURS}, *signer)
    folder, repo = _prepared(out), _repo_at(Path.cwd())
    before, head = (working_tree(repo), repo.find_commit("HEAD")) if repo else (None, None)
    started = time.time()
    finished = await run_shell(f"exec {shlex.join(argv)}", open_jail(Path.cwd()), timeout_s, on_output)
    record = record_run(
        [mask(part, secrets) for part in argv],
        before,
        head,
        replace(finished, output=mask(finished.output, secrets)),
        started,
        timeout_s,
        id=name,
        tree_after=working_tree(repo) if repo else None,
    )
    return _write(record, folder, signer)


def _prepared(out: Path | None) -> Path:
    folder = out or DEFAULT_FOLDER
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if out is None:
            # A child's records must not show up in its diff.
            (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        raise UserError(
            f"Can't keep records in {folder}: {error.strerror}. Name a folder with --out."
        ) from None
    if not os.access(folder, os.W_OK):
        raise UserError(f"Can't write to {folder}. Name another folder with --out.")
    return folder


def _write(record: Record, folder: Path, signer: Signer | None) -> Record:
    stem = f"{record['id']}-{re.sub('[-:]', '', record['started_at'])}"
    for number in count(1):
        path = folder / (f"{stem}{SUFFIX}" if number == 1 else f"{stem}-{number}{SUFFIX}")
        record = record | {"record_path": storable(str(path))}
        record["record_sha256"] = digest(record)
        record = signed(record, *signer) if signer else record
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(json.dumps(record, indent=2, ensure_ascii=False) + "\n")
        except FileExistsError:
            continue
        except OSError as error:
            raise TwokeyError(f"The command ran, but {path} can't be written: {error.strerror}.") from None
        break
    return record


def verify_file(path: Path, allowed_signers: Path | None) -> Verification:
    """Whether a record is intact, passed, and is of the files that the current folder holds now."""
    text, repo = read_text(path), _repo_at(Path.cwd())
    try:
        record = read_record(text)
        signer = check_signature(record, allowed_signers)
        artifacts = list(_artifacts(record))
    except BadRecord as error:
        return Verification("invalid", (str(error),))
    roots = [Path.cwd(), *([repo.root] if repo else [])]
    stale = [
        f"is stale: {one_line(name, 200)} has changed or gone since the run"
        for name, sha256 in artifacts
        if all(_file_hash(root, name) != sha256 for root in roots)
    ]
    trees = [tree for key in ("tree", "tree_after") if (tree := record.get(key))]
    if trees and repo and working_tree(repo) not in trees:
        stale.append("is stale: the files have changed since the run")
    failed = why_not_passed(record)
    status: Status = "not_passed" if failed else "stale" if stale else "valid"
    problems = tuple(filter(None, (failed, *stale)))
    return Verification(status, problems, command_of(record), signer, bool(artifacts or (trees and repo)))


def _artifacts(record: Record) -> Iterator[tuple[str, str]]:
    """HPP lists the files that a run wrote, in a group for each pattern."""
    try:
        for group in record.get("artifacts") or ():
            for file in group.get("files", [group]):
                yield str(file["path"]), str(file["sha256"])
    except (AttributeError, KeyError, TypeError):
        raise BadRecord("lists artifacts without a path and a hash for each") from None


def _file_hash(root: Path, name: str) -> str | None:
    try:
        path = (root / name).resolve()
        if not (path.is_relative_to(root.resolve()) and path.is_file()):
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError, RuntimeError):
        return None
