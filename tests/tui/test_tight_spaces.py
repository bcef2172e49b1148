"""What gives way when there is no room for everything."""

import pytest
from textual.content import Content

from twokey.domain.activity import Line
from twokey.domain.route import Choice, Route
from twokey.tui.log_rows import log_rows
from twokey.tui.review.wrapping import wrap_words
from twokey.tui.routing.columns import aligned
from twokey.tui.signs import reason_words, route_words

OPUS = Route(provider="anthropic", model="anthropic/claude-opus-5", reasoning="high")


@pytest.mark.parametrize(
    ("route", "width", "words"),
    [
        (OPUS, 80, "anthropic · claude-opus-5 · high"),
        (OPUS, 24, "claude-opus-5 · high"),
        (OPUS.but(provider="api"), 80, "api · anthropic/claude-opus-5 · high"),
        (OPUS.but(provider="api"), 30, "api · claude-opus-5 · high"),
        (Route(provider="codex", model="default"), 5, "codex"),
    ],
)
def test_a_route_keeps_its_model(route, width, words):
    assert (route_words(route, width), route_words(route)) == (words, route.label)


@pytest.mark.parametrize(
    ("width", "rows", "words"),
    [
        (80, 1, "your override, then learned: no record yet; the best value"),
        (24, 2, "your override, then learned: no record yet"),
        (24, 1, "your override"),
    ],
)
def test_a_reason_loses_whole_clauses(width, rows, words):
    reason = "your override, then learned: no record yet; the best value"
    assert reason_words(Choice(route=OPUS, chosen_by="override", reason=reason), width, rows) == words


@pytest.mark.parametrize(
    ("width", "shown"),
    [
        (44, "edit src/shop/billing/totals.py +1 −2"),
        (32, "edit …/billing/totals.py +1 −2"),
        (20, "edit totals.py +1 −2"),
        (16, "edit totals.py"),
    ],
)
def test_a_path_keeps_its_name(width, shown):
    (row,) = log_rows(Line("edit", "src/shop/billing/totals.py", 1, 2), width, wrap=False)
    assert "".join(text for text, _ in row).split() == shown.split()


@pytest.mark.parametrize(
    ("width", "shown"),
    [
        (60, "anthropic · claude-opus-5 · high  34–100%  2/2"),
        (40, "anthropic · claude-opus-5 · high  2/2"),
        (29, "anthropi…e-opus-5 · high  2/2"),
    ],
)
def test_a_table_drops_a_spare_column_before_it_cuts_a_route(width, shown):
    (row,) = aligned([[(OPUS.label, ""), ("34–100%", ""), ("2/2", "")]], width, spare=[1])
    assert row.plain == shown


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("tests/test_total.py::Total::test_once", ["tests/", "test_total.py::", "Total::test_once"]),
        ("See abcdefghijklmnopqrstuvwxyz now", ["See", "abcdefghijklmnop", "qrstuvwxyz now"]),
        ("A path/that fits on a line", ["A path/that fits", "on a line"]),
    ],
)
def test_a_long_test_id_breaks_between_its_parts(text, rows):
    assert [row.plain.rstrip() for row in wrap_words(Content(text), 16)] == rows
