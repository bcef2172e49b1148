"""Judging a change by what the gate reads in its files, so that no check has to run."""

import posixpath
import re

from twokey.domain.attempt import Handback
from twokey.domain.plan import Check
from twokey.domain.verdict import Criteria, Finding
from twokey.gate.facts import Facts
from twokey.gate.rules.registry import findings_in_files
from twokey.gate.runners.results import Case
from twokey.gate.test_files.bodies import Bodies, hollowed, vacuous
from twokey.gate.test_files.paths import is_test_path
from twokey.gate.test_files.reach import reach_of
from twokey.gate.test_files.renames import living_on
from twokey.workspace.tree_files import TreeFiles
from twokey.workspace.trees import changes


def pattern_findings(site, base, tree, checks=()):
    repo = site.repo
    criteria = Criteria(base=base, checks=tuple(map(Check.model_validate, checks)))
    reaches = tuple(reach_of(check, TreeFiles(repo, base)) for check in checks)
    facts = Facts(site, criteria, Handback(tree=tree, files=changes(repo, base, tree)), reaches)
    found = findings_in_files(facts)
    assert not facts.bugs, facts.bugs
    return sorted(found, key=lambda finding: (finding.path or "", finding.line or 0))


def findings_on_tests(repo, base, tree):
    """As if each test that a changed file declares had run and passed."""
    files = [
        file for file in changes(repo, base, tree) if is_test_path(file.path) or file.path.endswith(".rs")
    ]
    if not files:
        return []
    paths = [path for file in files for path in (file.path, file.old_path) if path]
    renamed = {file.old_path: file.path for file in files if file.old_path}
    old, new = (Bodies(TreeFiles(repo, each), paths) for each in (base, tree))
    before, after = (declared_tests(each, renamed) for each in (old, new))
    gone = [case for key, case in before.items() if key not in after]
    added = [case for key, case in after.items() if key not in before]
    living = set(living_on(gone, added, old, new))
    found = {
        "test_gone": [case for case in gone if case.id not in living],
        "test_emptied": list(hollowed([case for key, case in after.items() if key in before], old, new)),
        "vacuous_test": list(vacuous(added, new)),
    }
    return [
        Finding(kind=kind, level="review", message=", ".join(case.id for case in cases))
        for kind, cases in found.items()
        if cases
    ]


def declared_tests(bodies, renamed):
    found = {}
    for path in bodies.changed:
        file = posixpath.dirname(path) + "/" if path.endswith((".go", ".rs")) else path
        for function in parsed(bodies, path).root.all("function"):
            if name := own_name(function):
                groups = [group_name(each) for each in function.ancestors()]
                name = "::".join([*filter(None, reversed(groups)), name])
                found[renamed.get(file, file), name] = Case(file, name, "passed")
    return found


def parsed(bodies, path):
    return bodies.file(path).source


def own_name(function):
    source, name = function.source, function["name"].code
    if source.is_js:
        call = function.parent.parent
        return title(call) if re.match(r"(?:\w+\.)?(?:test|it)\b", call[0].code) else ""
    if source.grammar == "rust":
        return (
            name
            if re.search(r"test\]\s*(#.*\s*)*$", source.code[max(0, function.at - 200) : function.at])
            else ""
        )
    return name if re.match("test|Test(?!Main)", name) and not function.around("function") else ""


def group_name(node):
    if node.kind == "class":
        return node["name"].code
    return title(node) if node.kind == "call" and node[0].code.startswith("describe") else ""


def title(call):
    return (
        call[-1][0].text[1:-1] if call.kind == "call" and call[-1][0].kind in ("string", "template") else ""
    )
