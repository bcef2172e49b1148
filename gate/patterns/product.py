"""Which changed files the patterns read, and the note for those that they could not."""

import re
from collections.abc import Iterator

from ...domain.text import count
from ..facts import Facts
from ..rules.rule import Sign, rule
from ..syntax.change import MOST_PARSED, ChangedFile, is_vendored
from ..syntax.tree import is_readable
from ..test_files.paths import is_test_path

_RUNNER_SETUP = re.compile(r"(?:^|/)(?:noxfile\.py|[\w.-]*\.(?:config|setup)\.[cm]?[jt]s)$")
_EXAMPLES = re.compile(r"(?:docs?|examples?)/")
_GENERATED = re.compile(rb"(?s)@generated|(?i:generated\b.{0,120}do not (?:edit|modify))")
_LARGEST_MINIFIED = 100_000
_MINIFIED = re.compile(rb"(?m)^.{5000}")


def is_product_code(path: str) -> bool:
    return is_readable(path) and not (is_test_path(path) or is_vendored(path) or _RUNNER_SETUP.search(path))


def is_sketch(file: ChangedFile) -> bool:
    """An example, a bundle or a generator's output. A header excuses no file that was written by hand."""
    versions = filter(None, (file.old_content, file.new_content))
    is_generated = all(_GENERATED.search(each, 0, 600) or _MINIFIED.search(each) for each in versions)
    return is_generated or bool(_EXAMPLES.match(file.path))


def product_files(facts: Facts) -> list[ChangedFile]:
    """The smallest first, so that large generated ones crowd nothing out."""
    files, total = [], 0
    for file in sorted(facts.change.files.values(), key=lambda file: file.change.size):
        is_bundle = file.change.size > _LARGEST_MINIFIED and _MINIFIED.search(file.new_content)
        if (
            is_product_code(file.path)
            and not is_bundle
            and (total := total + file.change.size) <= MOST_PARSED
        ):
            files.append(file)
    return files


@rule("not_scanned", "note", "Some files were too large, too many or too odd to read", reads_files=True)
def not_scanned(facts: Facts) -> Iterator[Sign]:
    parsed = {file.path for file in facts.once(product_files) if file.new.readable.root}
    paths = [file.path for file in facts.change.unread if file.added and file.new_mode != "160000"]
    paths += [
        path
        for path, file in facts.change.files.items()
        if file.added and is_product_code(path) and path not in parsed
    ]
    if paths:
        why = "too large, too many or too hard to parse"
        yield Sign(f"Patterns were not looked for in {count(len(paths), 'file')}: {why}.", paths[0])
