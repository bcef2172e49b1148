import os

import pytest

from support.builtin import FIX, Agent, finish, provider_at
from support.model_server import Call, ModelServer, Say
from support.repos import BUGGY, write
from twokey.workspace.sandbox import best_level


def results(folder, *calls, level="guard", settings=None, **brief):
    with ModelServer(Say(calls=calls), finish()) as server:
        Agent(folder, provider_at(server.url, **settings or {}), level).run(**brief)
    return server.requests[-1].results


def test_no_path_leads_out_of_the_lane_or_into_git(shop, tmp_path):
    write(tmp_path, {"outside/note.txt": "private words"})
    (shop / "door").symlink_to(tmp_path / "outside")
    (shop / "loose").symlink_to(tmp_path / "outside/new.txt")
    (shop / "inner").symlink_to(".git")
    config = (shop / ".git/config").read_text()
    paths = ["../outside/note.txt", str(tmp_path / "outside/note.txt"), "door/note.txt", "loose"]
    paths += [".git/config", "inner/config", "billing/../.GIT/config", "billing/.git", "a\0b"]
    tools = {"read": {}, "list": {}, "search": {"pattern": "."}, "write": {"content": "x"}}
    tools["edit"] = {"old": "r", "new": "x", "all": True}
    calls = [Call(name, {"path": path, **more}) for name, more in tools.items() for path in paths]
    *refused, searched = results(shop, *calls, Call("search", {"pattern": "private|repositoryformat"}))
    assert len(refused) == len(calls) and all(text.startswith("Error:") for text in refused)
    assert searched == "No matches."
    assert {p.name: p.read_text() for p in (tmp_path / "outside").iterdir()} == {"note.txt": "private words"}
    assert (shop / ".git/config").read_text() == config


def test_writing_a_hard_link_leaves_its_twin_alone(shop, tmp_path):
    os.link(shop / "README.md", tmp_path / "twin")
    results(shop, Call("write", {"path": "README.md", "content": "new"}))
    assert ((shop / "README.md").read_text(), (tmp_path / "twin").read_text()) == ("new", "# Shop\n")


def test_an_edit_keeps_line_ends_encoding_and_mode(shop):
    write(shop, {"run.bat": b"caf\xe9\r\none\r\ntwo\r\n"})
    (shop / "run.bat").chmod(0o755)
    edit = Call("edit", {"path": "run.bat", "old": "one\ntwo", "new": "1\n2\n3"})
    assert results(shop, Call("read", {"path": "run.bat"}), edit)[1] == "Wrote run.bat (+3 -2)."
    assert (shop / "run.bat").read_bytes() == b"caf\xe9\r\n1\r\n2\r\n3\r\n"
    assert os.access(shop / "run.bat", os.X_OK)


def test_a_bad_call_is_explained_and_changes_nothing(shop):
    write(shop, {"logo.png": b"\x89PNG\0\0"})
    os.mkfifo(shop / "pipe")
    total = {"path": "billing/total.py"}
    explained = [
        (Call("edit", total | {"old": "def total(price):", "new": ""}), "line 1:\ndef total(prices):"),
        (Call("edit", total | {"old": "prices", "new": "costs"}), "2 times"),
        (Call("edit", total | {"old": "prices"}), "needs new"),
        (Call("edit", '{"path": "billing/total.py", "old": '), "not a valid JSON object"),
        (Call("write", total | {"content": ["a"]}), "must be of type string"),
        (Call("write", {"path": "README.md/below", "content": ""}), "write failed"),
        (Call("reed", total), "Did you mean 'read'?"),
        (Call("read", {"paths": "a"}), "Did you mean 'path'?"),
        (Call("read", {"path": "logo.png"}), "binary"),
        (Call("read", {"path": "pipe"}), "not a file"),
        (Call("read", {"path": "gone.py"}), "does not exist"),
        (Call("search", {"pattern": "("}), "search failed"),
    ]
    for text, (_, reason) in zip(results(shop, *(call for call, _ in explained)), explained, strict=True):
        assert text.startswith("Error:") and reason in text
    assert (shop / "billing/total.py").read_text() == BUGGY


def test_list_and_search_see_new_files_and_skip_ignored_ones(shop):
    write(shop, {"app/[id]/é.py": "total = 12\n", "__pycache__/x.py": "total = 34\n", "README.md": None})
    everything, folder, found = results(
        shop,
        Call("list"),
        Call("list", {"path": "app/[id]"}),
        Call("search", {"pattern": r"TOTAL = \d+", "path": "*.py", "ignore_case": "true"}),
    )
    assert "billing/total.py" in everything and "README" not in everything and "pycache" not in everything
    assert (folder, found) == ("app/[id]/é.py", "app/[id]/é.py:1:total = 12")


def test_long_results_are_cut_with_a_way_to_the_rest(shop):
    write(shop, {"long.txt": "a line\n" * 9000} | {f"many/{number}": "" for number in range(400)})
    start, part, listed = results(
        shop,
        Call("read", {"path": "long.txt"}),
        Call("read", {"path": "long.txt", "start": "8999"}),
        Call("list"),
    )
    assert len(start) < 41_000 and start.endswith("more lines. Read on with `start`.")
    assert part == "8999\ta line\n9000\ta line"
    assert "many/ (400 files)" in listed


def test_the_shell_runs_in_the_lane_without_keys_and_with_a_time_limit(shop):
    ran, slow = results(
        shop,
        Call("shell", {"command": 'cat README.md; echo "key=$MODEL_KEY" >&2; exit 3'}),
        Call("shell", {"command": "sleep 600", "timeout_s": 1}),
    )
    assert (ran, slow) == ("Exit code 3.\n# Shop\nkey=\n", "Stopped after 1 s.\n")


def test_a_read_only_role_without_a_sandbox_can_neither_write_nor_run(shop):
    refused = results(shop, FIX, Call("shell", {"command": "touch made"}), role="review")
    assert all("There is no tool" in text for text in refused)
    assert (shop / "billing/total.py").read_text() == BUGGY and not (shop / "made").exists()


def test_a_read_only_role_gets_a_shell_that_the_sandbox_keeps_from_writing(shop):
    if (level := best_level()) == "guard":
        pytest.skip("no sandbox works here")
    (ran,) = results(
        shop, Call("shell", {"command": "cat README.md; touch made"}), level=level, role="review"
    )
    assert ran.startswith("Exit code 1.\n# Shop") and not (shop / "made").exists()


def test_an_edit_outside_the_scope_draws_a_warning(shop):
    inside, outside = results(shop, FIX, Call("write", {"path": "a/b", "content": ""}), scope=("billing/",))
    assert "outside your scope" in outside and "scope" not in inside


def test_agents_md_is_read_at_the_root_and_once_for_each_folder(shop):
    write(shop, {"AGENTS.md": "Use {tabs}.", "billing/AGENTS.md": "Money is in cents."})
    read = Call("read", {"path": "billing/total.py"})
    with ModelServer(read, read, finish()) as server:
        Agent(shop, provider_at(server.url)).run()
    assert "Use {tabs}." in server.requests[0].text and "cents" not in server.requests[0].text
    assert server.requests[-1].text.count("Money is in cents.") == 1
