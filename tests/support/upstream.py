"""Real changes between releases of real packages, downloaded into `.tools/upstream` when needed."""

import subprocess
import sys
import tarfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from twokey.gate.test_files.paths import is_test_path
from twokey.workspace.locks import locked

CACHE = Path(__file__).parents[2] / ".tools/upstream"
# pip builds a source distribution's metadata to download it, so the build backends are here too.
TOOLS = (
    "pytest==8.4.2",
    "pyyaml",
    "setuptools>=77",
    "setuptools-scm",
    "wheel",
    "flit_core<4",
    "hatchling",
    "poetry-core",
)
GENERATED = (".egg-info/", "PKG-INFO")


def make_venv(folder, *packages):
    """Its Python. Tests that run in parallel take turns."""
    with locked(Path(f"{folder}.lock")):
        if not (folder / "ready").exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            pip(folder / "bin/python", "install", *packages)
            (folder / "ready").touch()
    return folder / "bin/python"


def pip(python, *args):
    done = subprocess.run([python, "-m", "pip", *args], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def tools():
    return make_venv(CACHE / "venv", *TOOLS)


def release(package, version):
    """The bytes of each file of a source distribution."""
    folder = CACHE / f"{package}-{version}"
    with locked(Path(f"{folder}.lock")):
        if not any(folder.glob("*.tar.gz")):
            options = ("--no-deps", "--no-build-isolation", "--no-binary", package, "--dest", folder)
            pip(tools(), "download", *options, f"{package}=={version}")
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        files = [
            file for file in archive if file.isfile() and not any(word in file.name for word in GENERATED)
        ]
        return {file.name.partition("/")[2]: archive.extractfile(file).read() for file in files}


@dataclass(frozen=True)
class Change:
    package: str
    old: str
    new: str
    module: str | None = None
    """Only this module with its test file; None for the whole release."""

    def __str__(self):
        return " ".join(filter(None, (self.package, self.module, self.old, "to", self.new)))

    @property
    def base(self):
        return release(self.package, self.old)

    @property
    def files(self):
        old, new = self.base, release(self.package, self.new)
        paths = old.keys() | new.keys()
        if self.module:
            paths &= {f"{self.package}/{self.module}.py", f"tests/test_{self.module}.py"}
        return {path: new.get(path) for path in sorted(paths) if old.get(path) != new.get(path)}

    @property
    def tests_alone(self):
        return {path: content for path, content in self.files.items() if is_test_path(path)}

    @property
    def source_alone(self):
        return {path: content for path, content in self.files.items() if not is_test_path(path)}


def releases(package, versions):
    return [Change(package, old, new) for old, new in pairwise(versions.split())]


def modules(package, versions):
    """Each module that changed together with its test file."""
    return [
        Change(package, whole.old, whole.new, module)
        for whole in releases(package, versions)
        for files in [whole.files]
        for module in (Path(path).stem for path in files if path.startswith(f"{package}/"))
        if f"tests/test_{module}.py" in files
    ]


BUGFIXES = (
    *releases("cachetools", "7.3.0 7.3.1 7.3.2 7.3.3"),
    *(Change("boltons", "26.0.0", "26.1.0", f"{kind}utils") for kind in ("dict", "file", "set", "str")),
)
"""In each, the new tests fail on the old source and the old tests pass on the new."""
