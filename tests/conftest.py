"""Every test gets a throwaway home, no provider keys, and a PATH without agent programs."""

import gc
import os
import shutil
import signal
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support import lag
from support.repos import SHOP, make_repo
from twokey.agents.programs.catalog import PROGRAMS

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # As the program sets it.

# Under nohup, or in a script's background, these are ignored, and programs under test would inherit that.
for number, usual in ((signal.SIGINT, signal.default_int_handler), (signal.SIGHUP, signal.SIG_DFL)):
    if threading.current_thread() is threading.main_thread() and signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, usual)

AGENT_PROGRAMS = {program.command[0] for program in PROGRAMS} | {"ollama", "gh", "glab"}
KEPT = ("LANG", "PYTEST_", "HF_HUB_", "SSL_CERT_", "REQUESTS_CA_BUNDLE", "TWOKEY_TEST_", "TEXTUAL_SNAPSHOT_")


def pytest_addoption(parser):
    parser.addoption("--lag", action="append", default=[], choices=lag.PARTS, help="make this part slow")


@pytest.fixture(autouse=True)
def lagging(request, monkeypatch):
    for part in request.config.getoption("lag"):
        lag.PARTS[part](monkeypatch)


@pytest.fixture(scope="session")
def plain_path(tmp_path_factory):
    """The system's tools and this Python, less any agent program."""
    tools = tmp_path_factory.mktemp("bin")
    found = [shutil.which(name) for name in ("git", "bwrap", "node", "npm", "tmux")]
    system = [entry for folder in ("/usr/bin", "/bin") for entry in Path(folder).iterdir()]
    for program in (*map(Path, filter(None, found)), *system):
        if program.name not in AGENT_PROGRAMS and not os.path.lexists(tools / program.name):
            (tools / program.name).symlink_to(program)
    return f"{Path(sys.executable).parent}{os.pathsep}{tools}"


@pytest.fixture(autouse=True)
def isolated(tmp_path, plain_path, monkeypatch):
    for name in list(os.environ):
        if not name.startswith(KEPT):
            monkeypatch.delenv(name)
    user = tmp_path / "user"
    user.mkdir()
    (user / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("TWOKEY_HOME", str(tmp_path / "twokey"))
    monkeypatch.setenv("PATH", plain_path)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("OLLAMA_HOST", "")  # Empty turns off the search for a local Ollama.
    # Lanes' own pytest runs would otherwise load every plugin of this environment.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def home(isolated):
    from twokey.domain.home import Home

    home = Home.find()
    home.folder()
    return home


@pytest.fixture
def shop(isolated, tmp_path, monkeypatch):
    """A small repository with one failing test, as the current folder."""
    root = make_repo(tmp_path / "shop", SHOP)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def site(shop, home):
    from twokey.domain.settings import Config
    from twokey.workspace.repo import Repo
    from twokey.workspace.site import Site

    return Site(Repo.discover(shop), home, Config())
