"""What the checks showed about each changed line, as signs and words."""

from ...domain.lines import LINE_WORDS, RAN, UNNOTICED, LineEvidence, LineStatus
from ...domain.text import count

NOT_RUN_SIGN, UNNOTICED_SIGN = "○", "~"
GUTTER: dict[LineStatus, tuple[str, str]] = {
    **dict.fromkeys(("run", "unprobed", "noticed"), ("✔", "plus")),
    **dict.fromkeys(UNNOTICED, (UNNOTICED_SIGN, "review")),
    "not_run": (NOT_RUN_SIGN, "review"),
}
"""Each sign, and the part of the diff's styles that it is drawn in."""


def summary(lines: LineEvidence) -> str:
    """Empty for a change with no code in it."""
    changed, unmeasured = lines.changed, lines.total("not_measured")
    if unmeasured == changed:
        return lines.summary
    parts = [f"tests ran {lines.total(*RAN):,} of {count(changed, 'changed line')}"]
    if unnoticed := lines.total(*UNNOTICED):
        parts.append(f"{unnoticed:,} could break unnoticed")
    if unmeasured:
        parts.append(f"{unmeasured:,} not measured")
    return ", ".join(parts)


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
