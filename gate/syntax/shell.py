"""The commands that a shell script starts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .tree import Node, Source

_COMMANDS = ("call", "test_command", "declaration_command", "for_statement")
_CAPTURES = ("command_substitution", "process_substitution")
_PASSES_ON = ("tee", "tail", "head", "cat")
_OWN_FOLDER = re.compile(r"\$(?:\(\)|\{?\w+(?:%/\*)?\}?)/")
_SUCCEEDS = ("true", ":", "exit 0")


class Command(NamedTuple):
    words: list[str]
    """With its redirections, as in `["sort", "<", "in.txt"]`. A leading `$FOLDER/` is dropped."""
    observed: bool
    """Its output is what counts, rather than its exit code."""
    forgiven: bool
    """Its failure would go unnoticed: it stands before `|| true`, or after an `exit 0`."""
    heredoc: str


def commands(script: str) -> Iterator[Command]:
    """In the order in which they start. A heredoc's text is no command."""
    root = Source("", script, "bash").root
    end = next((each.start for each in root.children if each.code in ("exit", "exit 0")), root.end)
    for node in sorted(root.all(*_COMMANDS), key=_started):
        whole = node
        while whole.parent.kind in ("pipeline", "binary") and whole is whole.parent[-1]:
            whole = whole.parent
        redirects = whole.parent.children[1:] if whole.parent.kind == "redirected_statement" else []
        redirects += [each for each in node.children if each.field == "redirect"]
        words = _words(node) + [word for each in redirects for word in _redirection(each)]
        outer = [node, *node.ancestors()]
        observed = ">" in words or any(each.type in _CAPTURES or _is_piped(each) for each in outer)
        heredoc = "".join(part.text for each in redirects for part in each.children if _is_heredoc(part))
        yield Command(words, observed, node.start >= end or any(map(_is_forgiven, outer)), heredoc)


def _started(node: Node) -> int:
    """A command starts after those whose output it takes as words, and a loop before its body."""
    return node["body"].start if node.kind == "for_statement" else node.end


def _words(node: Node) -> list[str]:
    if node.kind == "test_command":
        return ["[", *map(_word, node.all("string", "number", "template", "test_operator"))]
    parts = [_word(each) for each in node.children if each.field not in ("redirect", "body")]
    return parts if node.kind == "call" else [*node.code.split()[:1], *parts]


def _word(node: Node) -> str:
    if node.type in _CAPTURES:
        return "$()"
    if node.kind in ("template", "concatenation", "command_name"):
        return _OWN_FOLDER.sub("", "".join(map(_word, node.children)))
    return str(node.value) if node.kind == "string" else node.text


def _redirection(node: Node) -> list[str]:
    """The grammar takes the words that follow a redirection for further targets."""
    target, *rest = [_word(each) for each in node.children if each.field == "destination"] or [""]
    if target in ("", "/dev/null") or re.match(r"\d?[<>]&", node.text) or node["descriptor"].text == "2":
        return rest
    return [*rest, "<" if node.code.startswith("<") else ">", target]


def _is_heredoc(node: Node) -> bool:
    return node.type == "heredoc_body"


def _is_piped(node: Node) -> bool:
    pipeline = node.parent
    if pipeline.kind != "pipeline" or node is pipeline[-1]:
        return False
    readers = (each["body"] or each for each in pipeline.children if each.start > node.start)
    return any(each["name"].code not in _PASSES_ON for each in readers)


def _is_forgiven(node: Node) -> bool:
    return node.operator == "||" and node[-1].code in _SUCCEEDS
