"""Findings that only the attempt or the coordinator can make."""

from ...domain.verdict import SECOND_OPINION
from .rule import Rule

child_commit = Rule("child_commit", "review", "The agent made a commit or changed branch in its lane")
submodule_edit = Rule(
    "submodule_edit", "review", "Edits inside a submodule, which are not part of the change"
)
outside_write = Rule("outside_write", "note", "Your own checkout changed while an agent ran with no sandbox")
second_opinion = Rule(SECOND_OPINION, "review", "A reviewer's doubt. One of low confidence is a note", "lane")
conflict = Rule("conflict", "reject", "Two lanes changed the same file")
fail_together = Rule("fail_together", "reject", "Lanes that pass alone fail once they are combined")
malformed_reply = Rule("malformed_reply", "reject", "A planning agent's reply can't be used")
ignored_file = Rule(
    "ignored_file",
    "review",
    "A file that the agent claims, or moved, is ignored, so it is not in the change",
    "lane",
)
unreadable_reply = Rule(
    "unreadable_reply", "note", "The agent's reply can't be read, so only its files were judged", "lane"
)
rule_failed = Rule(
    "rule_failed", "review", "A bug in one of twokey's rules. The finding names its log", "environment"
)
