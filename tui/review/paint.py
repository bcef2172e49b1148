"""Drawing one row of a change, wrapped to the width, with the remarks that belong under it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from ...domain.hunks import ADDED, GAP, HUNK, NO_NEWLINE, REMOVED, FilePatch
from ...domain.lines import MARKED
from ...domain.requests import Comment
from ...domain.text import count, one_line
from ...domain.verdict import Finding
from .colour import LONGEST_LINE, Syntax, changed_words, shown
from .document import HEADER, Document, Spot
from .margin import COMMENT_SIGN, LEVEL_SIGNS, Margin, facts, where
from .marks import GUTTER, note_on
from .picks import Picks
from .wrapping import shortened, wrap_code

_MOST_WRAPS, _MOST_REMARKS, _REMARK_LINES = 8, 3, 3
_TINTS = {ADDED: "added", REMOVED: "removed"}


def _with_note(pieces: list[Text], note: Text, room: int) -> list[Text]:
    """At the right edge: beside the code where it fits, and otherwise below."""
    *before, last = pieces
    if last.cell_len + 2 + note.cell_len > room:
        before, last = pieces, Text()
    return [*before, Text.assemble(last, " " * (room - last.cell_len - note.cell_len), note)]


@dataclass
class Painter:
    document: Document
    console: Console
    style: Callable[[str], Style]
    width: int = 0
    margin: Margin = field(default_factory=Margin)
    picks: Picks | None = None
    """None where nothing can be picked."""
    sought: re.Pattern[str] | None = None
    _syntax: dict[int, Syntax] = field(default_factory=dict, init=False)

    def block(self, spot: Spot) -> list[Strip]:
        section = self.document.sections[spot.file]
        if spot.row == HEADER or section.patch is None:
            return self._header(spot.file)
        patch, lines = section.patch, self.document.lines_at(spot)
        if patch.kinds[max(lines)] in (HUNK, GAP):
            return [self._hunk_header(patch, max(lines))]
        if len(lines) == 1:
            strips = self._code(spot.file, patch, lines[0], self.width, patch.kinds[lines[0]] != REMOVED)
        else:
            strips = self._two_columns(spot.file, patch, lines)
        remarks = [r for n in sorted({*lines} - {-1}) for r in self.margin.on_line(section.file, patch, n)]
        return strips + self._remarks(remarks, placed=True)

    def title(self, number: int) -> Strip:
        section, style = self.document.sections[number], self.style
        file = section.file
        lead = ("▸ " if section.folded else "▾ ") + (f"{self.picks.box(file.path)} " if self.picks else "")
        counts = Text.assemble((f" +{file.added:,}", style("plus")), (f" −{file.removed:,} ", style("minus")))
        counts = Text(" binary ", style("muted")) if file.binary else counts
        room = self.width - len(lead) - counts.cell_len
        name = self._found(Text(shortened(file.path, room), Style(bold=True)))
        name.truncate(max(0, room), pad=True)
        return self._strip(Text.assemble(lead, name, counts), self.width, style("header"))

    def _header(self, number: int) -> list[Strip]:
        section = self.document.sections[number]
        told = [
            *facts(section.file, section.patch),
        ]
        if self.margin.measured and self.margin.spans(section.file.path, "not_measured"):
            told.append("whether a test ran these lines was not measured")
        if section.patch is None:
            told.append("reading…")
        strips = [self.title(number)]
        if told:
            strips += self._note("", one_line(" · ".join(told)), "muted")
        return strips + self._remarks(self.margin.on_file(section.file, section.patch), placed=False)

    def _hunk_header(self, patch: FilePatch, index: int) -> Strip:
        hunk, (_, new, heading) = patch.hunk_of(index), patch.ranges(index)
        if hunk is None:
            label = count(len(new), "unchanged line")
        else:
            box = self.picks.box(patch.path, hunk) if self.picks else ""
            place = f"{box} {hunk + 1}/{patch.hunk_count}" if patch.hunk_count > 1 else ""
            label = f"{place} {one_line(heading.decode('utf-8', 'replace'))}".strip()
        rule = self.style("rule")
        text = Text.assemble(
            ("┄┄", rule), (label and f" {label} ", self.style("muted")), ("┄" * self.width, rule)
        )
        return self._strip(text, self.width, self.style("plain"))

    def _two_columns(self, file: int, patch: FilePatch, lines: Sequence[int]) -> list[Strip]:
        widths = ((self.width - 1) // 2, self.width // 2)
        sides = [
            self._code(file, patch, line, widths[side], bool(side)) if line >= 0 else []
            for side, line in enumerate(lines)
        ]
        blanks = [Strip.blank(width, self.style("plain")) for width in widths]
        rule = Strip([Segment("│", self.style("plain") + self.style("rule"))])
        return [Strip.join([a or blanks[0], rule, b or blanks[1]]) for a, b in zip_longest(*sides)]

    def _code(self, file: int, patch: FilePatch, index: int, width: int, new_side: bool) -> list[Strip]:
        kind, style = patch.kinds[index], self.style
        if kind == NO_NEWLINE:
            return [
                self._strip(
                    Text("    no newline at the end of the file", style("muted")), width, style("plain")
                )
            ]
        taken = not self.picks or self.picks.takes(patch.path, patch.hunk_of(index))
        struck = style("muted") + Style(strike=kind == ADDED)
        text = self._coloured(file, patch, index) if taken else Text(shown(patch, index), struck)
        digits = max(3, len(str(max(patch.numbers(len(patch.lines) - 1)))))
        statuses, number = self.margin.statuses(patch.path), patch.numbers(index)[new_side]
        status = statuses.get(number) if new_side and kind != REMOVED else None
        gutter = Text("  " if statuses else "")
        if status:
            gutter = Text.assemble((GUTTER[status][0], style(GUTTER[status][1])), " ")
        room = max(4, width - digits - 3 - gutter.cell_len)
        pieces = wrap_code(self._found(text), room)
        if len(pieces) > _MOST_WRAPS or len(patch.lines[index]) > LONGEST_LINE + 1:
            note = f"… cut: {len(patch.lines[index]) - 1:,} bytes in all (enter)"
            pieces = [*pieces[: _MOST_WRAPS - 1], Text(note, style("review"))]
        if status and status in MARKED and statuses.get(number - 1) != status:
            pieces = _with_note(pieces, Text(note_on(statuses, number), style("mark")), room)
        sign = (kind, style("plus" if kind == ADDED else "minus") if taken else style("muted"))
        first = Text.assemble((f"{number:>{digits}} ", style("muted")), sign, " ", gutter)
        later = Text.assemble((f"{'↪':>{digits}} ", style("rule")), " " * (2 + gutter.cell_len))
        ground = style(_TINTS.get(kind, "plain") if taken else "plain")
        return [self._strip((later if n else first) + piece, width, ground) for n, piece in enumerate(pieces)]

    def _coloured(self, file: int, patch: FilePatch, index: int) -> Text:
        if file not in self._syntax or self._syntax[file].patch is not patch:
            self._syntax[file] = Syntax(patch)
        text = Text(shown(patch, index))
        for start, stop, role in self._syntax[file].spans(index):
            text.stylize(self.style(role), start, stop)
        for start, stop in changed_words(patch, index):
            text.stylize(self.style(f"{_TINTS[patch.kinds[index]]}-word"), start, stop)
        return text

    def _found(self, text: Text) -> Text:
        if self.sought is None:
            return text
        for match in self.sought.finditer(text.plain):
            text.stylize(self.style("found"), *match.span())
        return text

    def _remarks(self, remarks: Sequence[Finding | Comment], *, placed: bool) -> list[Strip]:
        strips = []
        for remark in remarks[:_MOST_REMARKS]:
            if isinstance(remark, Comment):
                strips += self._note(
                    COMMENT_SIGN, f"you, not sent yet: {one_line(remark.text, 600)}", "remark"
                )
            else:
                named = placed or not remark.line or where(remark) in remark.message
                place = "" if named else f"{where(remark)}: "
                message = one_line(place + remark.message, 600)
                strips += self._note(LEVEL_SIGNS[remark.level], message, remark.level)
        if more := remarks[_MOST_REMARKS:]:
            strips += self._note("", f"and {len(more):,} more, listed with the claim", "muted")
        return strips

    def _note(self, sign: str, message: str, role: str) -> list[Strip]:
        lead = f"    {sign} " if sign else "  "
        wrapped: Iterable[Text] = Text(message).wrap(self.console, max(4, self.width - len(lead) - 1))
        pieces = [piece.plain for piece in wrapped]
        if pieces[_REMARK_LINES:]:
            pieces[_REMARK_LINES - 1 :] = [pieces[_REMARK_LINES - 1].rstrip() + "…"]
        texts = (Text((" " * len(lead) if n else lead) + piece) for n, piece in enumerate(pieces))
        return [self._strip(text, self.width, self.style("plain") + self.style(role)) for text in texts]

    def _strip(self, text: Text, width: int, ground: Style) -> Strip:
        segments = Text.assemble(text).render(self.console)
        return Strip(Segment.apply_style(segments, ground)).adjust_cell_length(width, ground)
