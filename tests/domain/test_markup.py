"""Whatever someone else wrote, it shows as text and does nothing on a forge."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from twokey.domain.markup import as_markdown

PIECES = [
    *("\n", "\n\n", "\r", " ", "    ", "x", "\\", "`", "```", "~~~", "> ", "- ", "1. ", "[", "]"),
    *("# ", "## Verified", "===", "---", "<h1>", "<!--", "![a](b)", "[skip ci]", "skip ci", " Fixes #1"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_no_text_adds_a_heading_html_or_an_image_or_swallows_what_follows(text):
    page = f"{as_markdown(text)}\n\n## Ours\n"
    html = MarkdownIt().render(page)
    assert re.findall(r"<(?:h\d>.*|!--|img)", html) == ["<h2>Ours</h2>"]
    assert "[skip ci]" not in page and "Fixes #1" not in page
