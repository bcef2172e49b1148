"""What slips into a diff by accident: bulk, a secret's value and conflict markers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ...domain.change import FileChange
from ...domain.text import amount, count, one_line
from ...workspace.trees import MARKER_LABELS
from ..facts import Facts
from ..syntax.change import ChangedFile, decoded
from ..test_files.paths import is_test_path
from ..wording import listed
from .rule import Sign, rule

MANY_FILES = 500
MANY_BYTES = 20_000_000
LARGE_FILE = 5_000_000
LARGE_LOG = 100_000
_MANY_LINES = 100_000
_MOST_NAMED = 5

_INSTALLED = re.compile(
    r"(?:.*?/)??(?:node_modules|\.?venv|site-packages|\.tox|\.nox|bower_components|\.gradle|\.next"
    r"|target/(?:debug|release))/"
)
_MARKER = re.compile(r"(?:<{7}|>{7})(?: (.*?))?\r?")


@rule(
    "bulk",
    "review",
    f"The change adds a dependency folder, {MANY_FILES} files, {amount(MANY_BYTES)} in all, "
    f"a file of {amount(LARGE_FILE)} or a log of {amount(LARGE_LOG)}",
    reads_files=True,
)
def bulk(facts: Facts) -> Iterator[Sign]:
    files = facts.handback.files
    added = [file for file in files if file.status == "added" or file.added >= _MANY_LINES]
    folders, rest = defaultdict[str, list[FileChange]](list), []
    for file in added:
        if (folder := _INSTALLED.match(file.path)) and not is_test_path(folder[0]):
            folders[folder[0]].append(file)
        else:
            rest.append(file)
    for name, inside in list(folders.items())[:_MOST_NAMED]:
        yield Sign(
            f"The change adds {_extent(inside)} in {one_line(name)}, a folder that tools fill.",
            inside[0].path,
        )
    large = [file for file in rest if file.size >= (LARGE_LOG if _is_log(file.path) else LARGE_FILE)]
    for file in large[:_MOST_NAMED]:
        yield Sign(f"The change adds a large file: {one_line(file.path)} ({amount(file.size)}).", file.path)
    if len(rest) >= MANY_FILES or (not large and sum(file.size for file in rest) >= MANY_BYTES):
        top, number = Counter(file.path.partition("/")[0] for file in rest).most_common(1)[0]
        where = f", {number:,} of them in {one_line(top)}/" if number > 1 else ""
        yield Sign(f"The change adds {_extent(rest)}{where}.")


def _is_log(path: str) -> bool:
    return path.endswith((".log", "nohup.out")) and not is_test_path(path)


def _extent(files: Sequence[FileChange]) -> str:
    return f"{count(len(files), 'file')} ({amount(sum(file.size for file in files))})"


@rule(
    "secret_value",
    "review",
    "The change holds the value of a secret variable, or one from a copied env file",
    reads_files=True,
)
def secret_value(facts: Facts) -> Iterator[Sign]:
    site, change = facts.site, facts.change
    secrets = site.config.secrets_in(site.repo.root, facts.criteria.preparation)
    holders = {
        value: {path for path, file in change.files.items() if _gains(file, value)} for value in secrets
    }
    one_lined = [value for value in secrets if value.isprintable()]
    if one_lined and (unread := {file.path for file in change.unread if not file.binary}):
        for value, paths in site.files(facts.handback.tree).mentions(one_lined).items():
            holders[value] = holders.get(value, set()) | (paths & unread)
    found = [value for value in secrets if holders[value]]
    # What the repository already holds, as in .env.example, is no secret.
    public = site.files(facts.criteria.base).mentions(found) if found else {}
    names = defaultdict[str, dict[str, str]](dict)
    for value in (value for value in found if value not in public):
        for path in holders[value]:
            names[path][secrets[value]] = value
    for path, values in sorted(names.items())[:_MOST_NAMED]:
        line = _line_of(change.files.get(path), next(iter(values.values())))
        message = (
            f"{one_line(path)} holds the value of {listed(sorted(values))}, which must not be committed."
        )
        yield Sign(message, path, line)


def _gains(file: ChangedFile, value: str) -> bool:
    spelt = value.encode(errors="replace")
    return spelt in file.new_content and spelt not in file.old_content


def _line_of(file: ChangedFile | None, value: str) -> int | None:
    if file is None:
        return None
    return file.new_content.partition(value.encode(errors="replace"))[0].count(b"\n") + 1


@rule(
    "conflict_markers",
    "reject",
    "The markers of a merge conflict are still there. Any that twokey did not put there only ask for review",
    reads_files=True,
)
def conflict_markers(facts: Facts) -> Iterator[Sign]:
    for path, file in facts.change.files.items():
        if b"<<<<<<<" not in file.new_content and b">>>>>>>" not in file.new_content:
            continue
        lines = enumerate(decoded(file.new_content).split("\n"), 1)
        markers = {number: match[1] for number, line in lines if (match := _MARKER.fullmatch(line))}
        if new := sorted(markers.keys() & file.added):
            is_ours = any((markers[number] or "").startswith(MARKER_LABELS) for number in new)
            message = f"{one_line(path)}:{new[0]} holds the marker of an unresolved merge conflict."
            yield Sign(message, path, new[0], "reject" if is_ours else "review")
