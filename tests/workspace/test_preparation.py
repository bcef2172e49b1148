"""Setup, its cache, and the files that are copied or linked into a checkout."""

import asyncio
import os
import sys

import pytest

from support.delegations import until_exists
from support.repos import commit, write
from twokey.domain.project import Preparation
from twokey.domain.text import MASK
from twokey.workspace import trees
from twokey.workspace.preparation import prepare, snapshot
from twokey.workspace.process import run_shell
from twokey.workspace.setup_key import split

INSTALL = "sh install.sh"
SCRIPT = """echo installing; mkdir -p node_modules/dep; cp deps.lock node_modules/dep/index.js
echo "$PWD/billing" > node_modules/source.pth; ln -s "$PWD/billing" node_modules/billing
"""


@pytest.fixture(autouse=True)
def project(shop):
    commit(
        shop,
        {".gitignore": "node_modules/\n.venv/\n.env\ndist/\n", "install.sh": SCRIPT, "deps.lock": "v1\n"},
    )


async def visit(site, preparation, script, edits=None):
    """What setup printed (None if it didn't run), what `script` printed, and the changed paths."""
    base = site.repo.head()
    tree = trees.write_files(site.repo, base, edits) if edits else base
    async with site.lease(base, tree, preparation) as lease:
        ran = await prepare(lease, 60)
        said = await run_shell(script, lease.jail(), 60)
        paths = [change.path for change in trees.changes(site.repo, tree, snapshot(lease.checkout))]
        return ran and ran.output, said.output.replace(str(lease.folder), "HERE"), paths


def occupy(site, script=":", edits=None, **preparation):
    return asyncio.run(visit(site, Preparation(**preparation), script, edits))


def test_parallel_checkouts_share_one_install_and_each_resolves_to_itself(site):
    async def three():
        script = "cat node_modules/source.pth; readlink node_modules/billing"
        return await asyncio.gather(*(visit(site, Preparation(setup=INSTALL), script) for _ in range(3)))

    visits = asyncio.run(three())
    assert [ran for ran, _, _ in visits if ran] == ["installing\n"]
    assert {said for _, said, _ in visits} == {"HERE/billing\nHERE/billing\n"}


def test_a_checkout_that_waits_for_anothers_install_shows_its_output_without_secrets(site, shop, tmp_path):
    write(shop, {".env": "DB_PASSWORD=k8Zq2mVx91Lp\n"})
    wanted = Preparation(setup=f"cat .env; {INSTALL}; {until_exists(tmp_path / 'go')}", copies=(".env",))
    heard = [[], []]

    async def one(lines):
        def tell(line):
            lines.append(line.text)
            if all("installing" in each for each in heard):
                (tmp_path / "go").touch()

        async with site.lease(site.repo.head(), site.repo.head(), wanted) as lease:
            await prepare(lease, 60, tell)

    async def both():
        await asyncio.gather(*map(one, heard))

    asyncio.run(both())
    [waited] = [lines for lines in heard if lines[0].startswith("Waiting for setup: cat")]
    assert waited[1:] == [f"DB_PASSWORD={MASK}", "installing"]
    assert not list(site.home.folder("setup", site.key).glob("*.log"))


def test_a_change_to_the_source_needs_no_install_but_one_to_a_lock_file_does(site):
    occupy(site, setup=INSTALL)
    show = "cat node_modules/dep/index.js"
    assert occupy(site, show, {"README.md": b"x"}, setup=INSTALL)[:2] == (None, "v1\n")
    assert occupy(site, show, {"deps.lock": b"v2\n"}, setup=INSTALL)[:2] == ("installing\n", "v2\n")
    assert occupy(site, show, {"install.sh": b"echo other"}, setup=INSTALL)[0] == "other\n"
    assert occupy(site, show, setup=INSTALL)[:2] == (None, "v1\n")


@pytest.mark.parametrize(
    "tampering",
    [
        "cd node_modules/dep; cp -p index.js ../t; echo v9 > index.js; touch -r ../t index.js",
        "rm -r node_modules/dep; mkdir node_modules/.cache; touch node_modules/.cache/x",
        "rm -r node_modules/dep; ln -s ../tests node_modules/dep",
        "rm -r node_modules; ln -s tests node_modules",
    ],
)
def test_what_a_child_does_to_installed_files_reaches_no_later_checkout(site, tampering):
    show = "find node_modules | sort; cat node_modules/dep/index.js"
    clean = occupy(site, show, setup=INSTALL)[1]
    occupy(site, tampering, setup=INSTALL)
    assert occupy(site, show, setup=INSTALL) == (None, clean, [])


def test_an_install_on_a_childs_tree_is_never_cached(site, shop):
    commit(shop, {"install.sh": "mkdir node_modules; cp README.md node_modules/from"})
    occupy(site, edits={"README.md": b"poison"}, setup=INSTALL)
    assert occupy(site, "cat node_modules/from", setup=INSTALL)[1] == "# Shop\n"


def test_what_is_built_from_the_source_is_not_reused_for_another_tree(site):
    build = "echo building; mkdir dist; cp README.md dist/out"
    assert occupy(site, setup=build)[0] == "building\n"
    assert occupy(site, "cat dist/out", setup=build)[:2] == (None, "# Shop\n")
    assert occupy(site, "cat dist/out", {"README.md": b"new"}, setup=build)[:2] == ("building\n", "new")


def test_a_package_that_was_installed_as_a_copy_is_installed_again(site):
    record = """mkdir -p .venv/x; echo '{"dir_info": {}}' > .venv/x/direct_url.json; cp R*.md .venv/x/copy"""
    occupy(site, setup=record)
    assert occupy(site, "cat .venv/x/copy", {"README.md": b"new"}, setup=record)[1] == "new"


def test_a_cached_virtual_environment_runs_from_its_own_checkout(site):
    async def two():
        preparation = Preparation(setup=f"{sys.executable} -m venv --without-pip .venv")
        script = '. .venv/bin/activate; echo "$VIRTUAL_ENV"; python -c "import sys; print(sys.prefix)"'
        return await asyncio.gather(*(visit(site, preparation, script) for _ in range(2)))

    assert [said for _, said, _ in asyncio.run(two())] == ["HERE/.venv\nHERE/.venv\n"] * 2


@pytest.mark.parametrize(
    "setup", ["echo ran", "mkdir node_modules; echo ran; exit 1", "mkdir .venv; echo ran # $TWOKEY_SLOT"]
)
def test_a_setup_that_fails_or_works_outside_the_folder_runs_every_time(site, setup):
    assert [occupy(site, setup=setup)[0] for _ in range(2)] == ["ran\n", "ran\n"]


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        ("npm ci && npm run build && make db", ("npm ci", "npm run build && make db")),
        ("uv sync --frozen && yarn && yarn build", ("uv sync --frozen && yarn", "yarn build")),
        ("cd web && npm ci && npm run build", ("cd web && npm ci && npm run build", "")),
        ("npm ci || true && make", ("npm ci || true && make", "")),
    ],
)
def test_only_leading_installers_are_split_off_for_the_cache(command, parts):
    assert split(command) == parts


def test_nothing_placed_or_made_by_setup_is_in_the_diff_even_once_unignored(site, shop):
    write(shop, {".env": "SECRET=1\n", ".venv/bin/tool": "x", "config/local.ini": "x"})
    options = {
        "setup": f"{INSTALL}; mkdir -p out; echo x > generated.txt; echo rewritten >> deps.lock",
        "copies": (".env", "config/local.ini", "absent"),
        "links": (".venv",),
    }
    for _ in range(2):
        _, said, paths = occupy(site, "cat .env; : > .gitignore; touch config/new.py out/new", **options)
        assert (said, paths) == ("SECRET=1\n", [".gitignore", "config/new.py", "out/new"])


def test_a_linked_folder_leads_the_path_and_is_read_only_under_a_sandbox(site, shop):
    write(shop, {".venv/bin/git": "#!/bin/sh\necho ours\n"})
    (shop / ".venv/bin/git").chmod(0o755)
    assert occupy(site, "git; touch .venv/x 2>/dev/null", links=(".venv",))[1:] == ("ours\n", [])
    assert (shop / ".venv/x").exists() == (site.level == "guard")
    occupy(site)
    assert (shop / ".venv/bin/git").exists()


def test_workspace_packages_in_a_linked_node_modules_resolve_to_the_checkout(site, shop):
    write(shop, {"node_modules/dep/index.js": "dep\n", "node_modules/@shop/other/index.js": "other\n"})
    os.symlink("../../billing", shop / "node_modules/@shop/billing")
    script = "cd node_modules; cat dep/index.js @shop/other/index.js @shop/billing/total.py"
    result = occupy(site, script, {"billing/total.py": b"changed\n"}, links=("node_modules",))
    assert result[1:] == ("dep\nother\nchanged\n", [])


def test_a_setup_that_would_install_through_a_link_is_refused(site, shop):
    write(shop, {"node_modules/dep/index.js": "x"})
    assert "Take it out of `link`" in occupy(site, setup="npm ci", links=("node_modules",))[0]


def test_a_requirement_file_that_another_takes_in_counts_as_a_lock_file(site, shop):
    commit(
        shop, {"requirements.txt": "-r deps/dev.txt\n", "deps/dev.txt": "-c base.txt\n", "deps/base.txt": ""}
    )
    occupy(site, setup=INSTALL)
    assert occupy(site, edits={"deps/base.txt": b"more"}, setup=INSTALL)[0] == "installing\n"


@pytest.mark.parametrize(("script", "again"), [("husky && node gen.js", "installing\n"), ("husky", None)])
def test_an_install_that_runs_the_projects_own_script_holds_for_one_tree(site, shop, script, again):
    commit(shop, {"package.json": f'{{"scripts": {{"postinstall": "{script}"}}}}'})
    occupy(site, setup=f"{INSTALL} npm")
    assert occupy(site, edits={"README.md": b"x"}, setup=f"{INSTALL} npm")[0] == again
