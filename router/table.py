"""Reading a CSV file as people and spreadsheets really save one."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from ..domain.documents import read_text
from ..domain.errors import UserError

_MAX_BYTES = 200_000_000
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 20
_TOTALS = ("total", "totals", "sum", "grandtotal")
_UNKNOWN = ("", "-", "na", "n/a", "nan", "null", "none", "#n/a")
_TRUTH = dict.fromkeys(("1", "true", "yes", "y", "t"), True) | dict.fromkeys(
    ("0", "false", "no", "n", "f"), False
)
_EITHER_COMMA = re.compile(r"[1-9]\d{0,2},\d{3}")
_PLAIN = re.compile(r"\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Row:
    source: Path
    line: int
    cells: Mapping[str, str]
    decimal_comma: bool
    """Other numbers in the file show that its commas are decimal."""

    def problem(self, message: str) -> UserError:
        return UserError(f"{self.source}, line {self.line}: {message}")

    def text(self, column: str) -> str:
        if not self.cells[column]:
            raise self.problem(f"{column} is empty. Fill it in, or remove the row.")
        return self.cells[column]

    def truth(self, column: str) -> bool:
        word = re.sub(r"[.,]0+$", "", self.text(column).lower())
        if word not in _TRUTH:
            raise self.problem(f"{column} is {self.cells[column]!r}. Write 1 or 0.")
        return _TRUTH[word]

    def dollars(self, column: str) -> float | None:
        """None for a cell that says it is unknown."""
        cell = self.cells[column]
        if cell.lower() in _UNKNOWN:
            return None
        digits = re.sub(r"(?i)us\$|usd|\$|\s|'", "", cell)
        if "," in digits and "." in digits:
            digits = digits.replace("," if digits.index(",") < digits.index(".") else ".", "")
        elif _EITHER_COMMA.fullmatch(digits) and not self.decimal_comma:
            raise self.problem(f"{column} is {cell!r}, which reads two ways. Write it with a decimal point.")
        digits = digits.replace(",", ".")
        if not _PLAIN.fullmatch(digits) or not math.isfinite(float(digits)):
            raise self.problem(f"{column} is {cell!r}. Write an amount of dollars, such as 0.25.")
        return float(digits)


def read_table(path: Path, required: tuple[str, ...], optional: tuple[str, ...] = ()) -> list[Row]:
    """The rows under the header. Titles above it, blank rows and other columns are passed over."""
    text = unicodedata.normalize("NFKC", read_text(path, _MAX_BYTES))
    separator, start, header = _find_header(path, text, required)
    places = {name: header.index(_bare(name)) for name in (*required, *optional) if _bare(name) in header}
    if twice := next((name for name in places if header.count(_bare(name)) > 1), None):
        raise UserError(f"{path} has two columns named {twice!r}. Keep one.")
    found = []
    for line, cells in _records(path, text, separator):
        if line <= start or _is_decoration(cells, header):
            continue
        if any(cells[len(header) :]):
            raise UserError(
                f"{path}, line {line}: {len(cells)} values for {len(header)} columns. "
                f"Put quotes around any value that holds {separator!r}."
            )
        cells += [""] * (len(header) - len(cells))
        found.append((line, dict.fromkeys(optional, "") | {name: cells[at] for name, at in places.items()}))
    if not found:
        raise UserError(f"{path} has no rows under its header. Add some.")
    commas = any(_shows_decimal_comma(cell) for _, cells in found for cell in cells.values() if "," in cell)
    return [Row(path, line, cells, commas) for line, cells in found]


def _shows_decimal_comma(cell: str) -> bool:
    return bool(re.fullmatch(r"\d+,\d+", cell)) and not _EITHER_COMMA.fullmatch(cell)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _is_decoration(cells: list[str], header: list[str]) -> bool:
    """A blank row, a comment, a code fence, a row of totals, or the header again."""
    if not any(cells) or (cells[0].startswith(("#", "```")) and not any(cells[1:])):
        return True
    first = _bare(cells[0])
    if first in _TOTALS:
        return not any(letter.isalpha() for cell in cells[1:] for letter in cell)
    return first == header[0] and [_bare(cell) for cell in cells] == header


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip().strip("\ufeff\u200b") for cell in cells]
    except csv.Error as error:
        raise UserError(f"{path}, line {reader.line_num}: {error}. Look for an unclosed quote.") from None


def _find_header(path: Path, text: str, required: tuple[str, ...]) -> tuple[str, int, list[str]]:
    top = "\n".join(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN])
    rows = [(mark, line, cells) for mark in _SEPARATORS for line, cells in _records(path, top, mark)]
    wanted = set(map(_bare, required))
    separator, line, cells = max(
        rows, key=lambda row: len(wanted & set(map(_bare, row[2]))), default=("", 0, [])
    )
    header = [_bare(cell) for cell in cells]
    if missing := next((name for name in required if _bare(name) not in header), None):
        alike = get_close_matches(missing, [cell for cell in cells if _bare(cell) not in wanted], n=1)
        close = f" Is {alike[0]!r} meant to be it?" if alike else ""
        raise UserError(
            f"{path} has no column {missing!r}.{close} Its header must name: {', '.join(required)}."
        )
    return separator, line, header
