"""What the checks showed about each changed line, as signs and words."""

from ...domain.lines import LINE_WORDS, UNNOTICED, LineStatus

NOT_RUN_SIGN, UNNOTICED_SIGN = "○", "~"
GUTTER: dict[LineStatus, tuple[str, str]] = {
    **dict.fromkeys(("run", "unprobed", "noticed"), ("✔", "plus")),
    **dict.fromkeys(UNNOTICED, (UNNOTICED_SIGN, "review")),
    "not_run": (NOT_RUN_SIGN, "review"),
}
"""Each sign, and the part of the diff's styles that it is drawn in."""


def note_on(statuses: dict[int, LineStatus], first: int) -> str:
    """What is written beside the first of some neighbouring lines with one status."""
    status, last = statuses[first], first
    while statuses.get(last + 1) == status:
        last += 1
    return words_for(status, last - first + 1)


def words_for(status: LineStatus, lines: int) -> str:
    if lines == 1:
        return LINE_WORDS[status]
    return LINE_WORDS[status].replace("this line", f"any of these {lines:,} lines")
