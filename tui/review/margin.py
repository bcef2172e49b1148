"""What is written beside a change: findings, comments, and what kind of change a file is."""

from collections.abc import Iterable, Iterator, Sequence

from ...domain.change import FileChange
from ...domain.hunks import ADDED, REMOVED, SAME, FilePatch
from ...domain.lines import LineEvidence, LineStatus
from ...domain.requests import Comment
from ...domain.text import count
from ...domain.verdict import Finding, Level
from .colour import shown

LEVEL_SIGNS: dict[Level, str] = {"reject": "✘", "review": "▲", "note": "·"}
COMMENT_SIGN = "»"
_KINDS = {"120000": "symbolic link", "160000": "submodule", "100755": "executable", "100644": "plain file"}


class Margin:
    def __init__(
        self,
        findings: Iterable[Finding] = (),
        comments: Iterable[Comment] = (),
        lines: LineEvidence | None = None,
    ) -> None:
        self._lines = {file.path: file for file in lines.files} if lines else {}
        self.measured = bool(lines and lines.total("not_measured") < lines.changed)
        """Whether any line was. Otherwise the headline says that none was."""
        self._statuses: dict[str, dict[int, LineStatus]] = {}
        self.findings: dict[str | None, list[Finding]] = {}
        self.comments: dict[str, list[Comment]] = {}
        for finding in findings:
            self.findings.setdefault(finding.path, []).append(finding)
        for comment in comments:
            self.comments.setdefault(comment.path, []).append(comment)

    def statuses(self, path: str) -> dict[int, LineStatus]:
        """Of the lines that were measured."""
        if path not in self._statuses:
            found = self._lines[path].statuses() if path in self._lines else {}
            self._statuses[path] = {line: each for line, each in found.items() if each != "not_measured"}
        return self._statuses[path]

    def spans(self, path: str, *statuses: LineStatus) -> int:
        return sum(span.status in statuses for span in self._lines[path].spans) if path in self._lines else 0

    def findings_of(self, file: FileChange) -> list[Finding]:
        return self.findings.get(file.path, []) + self.findings.get(file.old_path or "", [])

    def on_file(self, file: FileChange, patch: FilePatch | None) -> Sequence[Finding | Comment]:
        """Those on the whole file, and the findings on lines that the patch doesn't show."""
        findings = [
            finding
            for finding in self.findings_of(file)
            if not (finding.line and patch and patch.index_of(finding.line) is not None)
        ]
        return [*findings, *(each for each in self.comments.get(file.path, ()) if each.line is None)]

    def on_line(self, file: FileChange, patch: FilePatch, index: int) -> Sequence[Finding | Comment]:
        findings, comments = self.findings_of(file), self.comments.get(file.path, ())
        if not (findings or comments):
            return ()
        here = anchor(file, patch, index)
        in_new = patch.kinds[index] in (ADDED, SAME)
        return [
            *(finding for finding in findings if in_new and finding.line == here.line),
            *(comment for comment in comments if comment.but(text="") == here),
        ]


def anchor(file: FileChange, patch: FilePatch | None, index: int | None) -> Comment:
    """An empty comment on a line, or on the file. The quote keeps it from drifting to other code."""
    if patch is None or index is None or patch.kinds[index] not in (ADDED, REMOVED, SAME):
        return Comment(path=file.path, text="")
    quote = shown(patch, index).strip()[:200]
    if patch.kinds[index] == REMOVED:
        quote = f"(removed) {quote}"
    return Comment(path=file.path, line=max(1, patch.numbers(index)[1]), quote=quote, text="")


def where(remark: Finding | Comment) -> str:
    return f"{remark.path}:{remark.line}" if remark.line else remark.path or ""


def facts(file: FileChange, patch: FilePatch | None) -> Iterator[str]:
    """All that the lines of a patch don't tell."""
    mode = file.old_mode if file.status == "deleted" else file.new_mode
    kind = "binary file" if file.binary else "file" if mode == "100644" else _KINDS.get(mode, "file")
    empty = not (file.added or file.removed or file.binary)
    if file.status in ("added", "deleted"):
        yield f"{'new' if file.status == 'added' else 'deleted'} {f'empty {kind}' if empty else kind}"
    else:
        if file.old_path:
            yield f"renamed from {file.old_path}" + (", content unchanged" if empty else "")
        if file.old_mode != file.new_mode:
            old, new = (f"{_KINDS.get(each, 'file')} ({each})" for each in (file.old_mode, file.new_mode))
            yield f"{old} → {new}"
        elif kind not in ("file", "executable", "binary file"):
            yield kind
    if file.binary:
        yield "binary content is not shown"
    if patch and patch.ending_change:
        yield patch.ending_change
    if patch and not patch.is_utf8:
        yield "not UTF-8: other bytes are shown as \\x escapes"


def totals(files: Sequence[FileChange]) -> str:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return f"{count(len(files), 'file')} +{added:,} −{removed:,}"
