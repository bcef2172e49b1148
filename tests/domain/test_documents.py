"""Plans and configs as people really save them."""

import json

import pytest

from twokey.domain.errors import UserError
from twokey.domain.settings import load_config
from twokey.planning.plans import load_plan

CLEAN = 'goal = "Arrondir à la fin."\ntags = ["bugfix"]\nchecks = ["pytest"]\nread_only = false\n'
CONFIG = 'max_lanes = 2\n[providers.mine]\nkind = "command"\ncommand = ["agent", "--fast"]\nmodels = ["m"]\n'


def saved(tmp_path, content, name="plan.toml"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(("load", "text"), [(load_plan, CLEAN), (load_config, CONFIG)])
def test_encoding_and_line_ends_make_no_difference(tmp_path, load, text, encoding):
    assert load(saved(tmp_path, text.replace("\n", "\r\n").encode(encoding))) == load(saved(tmp_path, text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.toml", 'Goal = " Arrondir à la fin. "\nTAGS = "Bug-Fix"\nChecks = "pytest"\nRead-Only = false'),
        (
            "p.JSON",
            '{"goal": "Arrondir à la fin.", "tags": "debug", "checks": {"run": "pytest"}, "readOnly": null}',
        ),
        ("p.toml", f"```toml\n{CLEAN}```\n"),
        ("p.yml", "goal: Arrondir à la fin.\ntags: bugfix; debug\nchecks:\n  - pytest\nsteps:\n"),
    ],
)
def test_key_case_lone_values_and_syntax_make_no_difference(tmp_path, name, text):
    assert load_plan(saved(tmp_path, text, name)) == load_plan(saved(tmp_path, CLEAN))


def test_quoted_negation_dotted_text_and_a_few_aliases_are_kept(tmp_path):
    plan = load_plan(saved(tmp_path, 'goal: &a Go\nsteps: [*a]\nchecks: ["! grep -q TODO a"]', "p.yaml"))
    assert (plan.checks[0].run, plan.lanes[0].steps) == ("! grep -q TODO a", ("Go",))
    dotted = "a." * 99
    assert load_plan(saved(tmp_path, f'# {dotted}\ngoal = """\n"x" {dotted}"""')).goal == f'"x" {dotted}'


def test_config_forgives_the_same(tmp_path):
    loose = 'Max-Lanes = 2\n[Providers.mine]\nKind = "Command"\ncommand = "agent --fast"\nmodels = "m"\n'
    assert load_config(saved(tmp_path, loose)) == load_config(saved(tmp_path, CONFIG))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("p.toml", CLEAN + "#" * 1_000_000, "limit of 1 MB"),
        ("p.toml", 'goal = "x"\nchecks = [3]', "checks[1]: should be a table of keys and values, but is 3."),
        (
            "p.json",
            json.dumps({"goal": "x", "lanes": [{"name": str(n)} for n in range(257)]}),
            "limit of 256",
        ),
        ("p.json", '{"goal": ' + "[" * 40 + "]" * 40 + "}", "limit of 32"),
        ("p.json", '{"goal": ' + "[" * 100_000, "limit of 32"),
        ("p.toml", "goal = " + "[" * 100_000, "limit of 32"),
        ("p.yaml", "goal: " + "[" * 3000, "limit of 32"),
        (
            "p.yaml",
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "limit of",
        ),
        ("p.toml", "a." * 30_000 + "a = 1", "limit of 32"),
        ("p.toml", "[" + '"a" . ' * 30_000 + "a]", "limit of 32"),
        ("p.toml", "goal = {" + "a." * 400_000, "limit of 32"),
        ("p.toml", "".join(f"k{n}{'.a' * 30} = 1\n" for n in range(9000)), "limit of 200,000 values"),
        ("p.yaml", f"goal: &a {'x' * 200_000}\nsteps: [{'*a, ' * 5000}]", "limit of 1 MB once its aliases"),
        (
            "p.yaml",
            "a0: &a0 {x: 1}\n"
            + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}\n" for n in range(12)),
            "limit of 1 MB once its aliases",
        ),
        ("p.yaml", "goal: &a [*a]", "limit of 32"),
        (
            "p.yaml",
            "goal: a\nchecks:\n  - ! grep -q TODO notes.txt",
            "line 3 has a value that starts with `!`",
        ),
        ("p.yaml", "goal: a\nchecks: [{run: !grep x}]", "Put it in quotes"),
        ("p.yaml", "goal: a\nchecks:\n  - [ -f notes.txt ]", "put it in quotes"),
        ("p.toml", CLEAN.encode("latin-1"), "line 1 is not valid UTF-8"),
        ("p.toml", 'tags = []\ngoal =\u00a0"a"', "Line 2 has a no-break space"),
        ("p.json", '{"goal": "a", "goal": "b"}', "twice"),
        ("p.toml", 'goal = "a"\nGOAL = "b"', "twice"),
        (
            "p.toml",
            'goal = "a"\n[[lanes]]\nscpoe = "x"',
            "lanes[1]: unknown key 'scpoe'. Did you mean 'scope'?",
        ),
        ("p.toml", 'goal = "a"\nretry_on = "any-failure"', "retry_reason"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_what_is_too_much_or_ambiguous_is_refused_by_name(tmp_path, name, content, words):
    with pytest.raises(UserError) as refused:
        load_plan(saved(tmp_path, content, name))
    assert name in str(refused.value) and words in str(refused.value)
