"""A commit's subject: one whole phrase in the repository's style, in which names keep their case."""

import re
from collections.abc import Sequence

from ...domain.markup import inert_words
from ...domain.text import one_line
from ...domain.verbs import VERBS, imperative
from .commit_style import CONVENTIONAL, Style

_KIND_OF_TAG = {
    "bugfix": "fix",
    "feature": "feat",
    "refactor": "refactor",
    "docs": "docs",
    "tests": "test",
    "performance": "perf",
    "ci": "ci",
    "build": "build",
}
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b\w\.)(?<!\betc\.)(?<!\.\.)\s+")
_ENCLOSED = re.compile(r"\([^()]*\)|\[[^][]*\]|`[^`]*`|\"[^\"]*\"")
_CLAUSE = re.compile(r"[,;:] | [-–—] | \(| (?:so|because|and|but|when|which|while|if|unless|instead|rather) ")
_PHRASE = re.compile(r" (?:by|with|without|in|for|from|on|at|to|after|before|using|via|that) ")
_SMALL_WORDS = "a|an|the|of|to|in|on|at|by|for|from|with|and|or|but|is|are|be|its|their|that|not|no|when|if"
_DANGLING = re.compile(rf"(?: (?:{_SMALL_WORDS}|now|-)|[,;:.])+$")
_LINK = re.compile(r"\[([^][]+)\]\(http[^()\s]*\)")
_PLAIN_BY_FORM = re.compile(
    r"\w{3,}(?:ing|ly|ed|ate|i[sz]e|ify|tions?|ments?)\b|\w+(?:'[rv]e|n't) |\S+ (?:the|an?|all|some) "
)
_PLAIN_STARTS = re.compile(
    rf"{_SMALL_WORDS}|all|each|every|only|never|always|also|more|new|some|this|these|there|it|we|can|should"
    "|why|how|what|invalid|empty|missing|wrong|minor|better|typo|bug|issue|error|example"
)


def first_sentence(text: str) -> str:
    line = one_line(text.strip().partition("\n")[0][:2000])
    return SENTENCE_END.split(line)[0].rstrip(".!…")


def subject_for(
    text: str,
    tags: Sequence[str],
    paths: Sequence[str],
    style: Style,
    endings: Sequence[str] = (),
    context: str = "",
) -> str:
    """It ends in the first of `endings` that fits. `context` is more text about the change."""
    # `git rebase --autosquash` would fold the commit into another.
    text = re.sub(r"^(?:(?:fixup|squash|amend)! |#+ )+", "", text.strip())
    text = inert_words(first_sentence(_LINK.sub(r"\1", text))) or "Change"
    if own := CONVENTIONAL.match(text):
        prefix = style.prefix(own["kind"], paths, own["scope"]) if style.linted else own[0]
        if own["breaks"] and style.linted:
            prefix = f"{prefix.removesuffix(': ')}!: "
        text = text[own.end() :]
    else:
        prefix = style.prefix(_kind(text, tags), paths)
        text = text.removeprefix(prefix)
    if style.conventional or not own:
        text = _cased(text, style, context)
    stop = "." if style.stop else ""
    width = style.width - len(prefix) - len(stop)
    fitting = (each for each in endings if len(text + each) <= width)
    ending = next(fitting, min(endings, key=len, default=""))
    return prefix + _shortened(text, max(width - len(ending), 10)) + ending + stop


def _kind(text: str, tags: Sequence[str]) -> str:
    usual = "fix" if imperative(text.partition(" ")[0]) in ("fix", "repair", "correct") else "feat"
    return next((kind for tag, kind in _KIND_OF_TAG.items() if tag in tags), usual)


def _cased(text: str, style: Style, context: str) -> str:
    word = text.partition(" ")[0].rstrip(",:")
    if _is_plain_word(word, f"{text}\n{context}"):
        return (text[0].lower() if style.lower else text[0].upper()) + text[1:]
    if style.linted and word[:1].isalpha() and word[0].isupper() == style.lower:
        # commitlint leaves the case of what is quoted alone.
        return f"`{word}`{text[len(word) :]}"
    return text


def _is_plain_word(word: str, context: str) -> bool:
    """`Invoices` may be one and `Redis` not. Only how the rest of the text spells it can tell."""
    if not re.fullmatch(r"[^\W\d_][^\W\dA-Z_]*(?:['-][a-z]+)?", word):
        return False
    if word.lower() in VERBS or _PLAIN_STARTS.fullmatch(word.lower()):
        return True
    if word.islower() or re.search(rf"[a-z,] {re.escape(word)}\b", context):
        return False
    if imperative(word) or _PLAIN_BY_FORM.match(context):
        return True
    return bool(re.search(rf" {re.escape(word.lower().rstrip('s'))}s?\b", context))


def _shortened(text: str, width: int) -> str:
    """Up to a clause where there is one, else up to a phrase or a word. The body then says the rest."""
    if len(text) <= width:
        return text
    # Nothing in brackets or quotes is a place to cut.
    solid = _ENCLOSED.sub(lambda found: found[0].replace(" ", "_"), text)
    for pattern, shortest in ((_CLAUSE, width // 3), (_PHRASE, width // 3), (re.compile(" "), 1)):
        ends = [found.start() for found in pattern.finditer(solid) if shortest <= found.start() <= width]
        if ends:
            return _DANGLING.sub("", text[: ends[-1]])
    return text[:width].rstrip(".")
