"""Writes down each result of pytest and unittest, and makes chosen tests fail when asked to.

Every Python that a check starts loads this file, and the part for a runner only along with that runner.
"""

import os
import sys

HERE = os.path.dirname(__file__)
FOLDER = os.environ.get("TWOKEY_PROBE_FOLDER", "")
LOGS = os.environ.get("TWOKEY_PROBE", "")
PLANTED = set(filter(None, os.environ.get("TWOKEY_PROBE_PLANT", "").split("\n")))
BUSY = "TWOKEY_PROBE_BUSY"
"""Set while a runner is at work, so that one which a test starts is not taken for the suite."""

# Tests replace these freely.
_open, environ, relpath = open, os.environ, os.path.relpath


class AfterImport:
    """Calls a function with a module once that is loaded, so that nothing is imported early."""

    def __init__(self, hooks):
        self.hooks = hooks

    def find_spec(self, name, path=None, target=None):
        if name not in self.hooks:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def exec_module(module):
            # Not before: `python -m` asks for a spec that it never loads.
            hook = self.hooks.pop(name, None)
            execute(module)
            if hook:
                hook(module)

        spec.loader.exec_module = exec_module
        return spec


def load(folder, name):
    sys.path.insert(0, folder)
    try:
        return __import__(name)
    finally:
        sys.path.remove(folder)


def install():
    hooks = {
        "_pytest.config": lambda config: load(HERE, "twokey_pytest").watch_pytest(config),
        "unittest.runner": lambda runner: load(HERE, "twokey_unittest").watch_unittest(runner),
        "coverage": hide_from_coverage,
        "tox": follow_into_commands,
        "nox": follow_into_commands,
    }
    if environ.get("TWOKEY_LINES_PYTHON"):
        hooks.update(load(environ["TWOKEY_LINES_PYTHON"], "twokey_lines").install())
    for name in [name for name in hooks if name in sys.modules]:
        hooks.pop(name)(sys.modules[name])
    sys.meta_path.insert(0, AfterImport(hooks))


def hide_from_coverage(coverage):
    """Our own files would otherwise count against the project's coverage floor."""
    if not hasattr(coverage, "Coverage"):
        return
    start = coverage.Coverage.__init__

    def without_ours(self, *args, **kwargs):
        start(self, *args, **kwargs)
        ours = ["*/data/python/twokey_*.py", "*/data/python/sitecustomize.py"]
        self.set_option("run:omit", [*(self.get_option("run:omit") or ()), *ours])

    coverage.Coverage.__init__ = without_ours


def follow_into_commands(_):
    """tox and nox give their commands an environment of their own, which would lose the probe."""
    import subprocess

    if environ.get(BUSY):
        return
    start, hook = subprocess.Popen.__init__, environ.get("TWOKEY_PROBE_HOOK", "")
    ours = {name: value for name, value in environ.items() if name.startswith("TWOKEY_")}

    def with_probe(self, *args, **kwargs):
        if kwargs.get("env") is not None and not environ.get(BUSY):
            env = kwargs["env"] = dict(kwargs["env"], **ours)
            path = [entry for entry in env.get("PYTHONPATH", "").split(os.pathsep) if entry not in ("", hook)]
            env["PYTHONPATH"] = os.pathsep.join([hook, *path])
        start(self, *args, **kwargs)

    subprocess.Popen.__init__ = with_probe


class Log:
    def __init__(self, runner):
        from json import dumps

        self.dumps = dumps
        self.file = _open(os.path.join(LOGS, runner + "." + os.urandom(6).hex() + ".jsonl"), "w")
        environ[BUSY] = "1"

    def add(self, file, name, status, detail=""):
        self.file.write(
            self.dumps({"file": file, "name": name, "status": status, "detail": detail[-4000:]}) + "\n"
        )
        self.file.flush()

    def close(self):
        self.file.close()
        environ[BUSY] = ""


def fail():
    """Fails only if every common way to assert still can, so that a disarmed one shows as a pass."""
    __tracebackhide__ = True
    ways = []
    if "unittest" in sys.modules:
        case = sys.modules["unittest"].TestCase()
        pairs = ("Equal", "AlmostEqual", "Is", "Greater", "GreaterEqual")
        ways += [lambda name=name: getattr(case, "assert" + name)(1, 2) for name in pairs]
        ways += [lambda: case.assertTrue(0), lambda: case.assertFalse(1), lambda: case.assertIn(1, [])]
        ways += [lambda: case.assertIsNone(1), lambda: case.assertListEqual([1], [2])]
        ways += [lambda: case.assertRaises(KeyError, int)]
    if "pytest" in sys.modules:
        pytest = sys.modules["pytest"]
        ways += [lambda: pytest.approx(1) == 2 or 1 / 0, lambda: _raises_nothing(pytest)]
    for way in ways:
        try:
            way()
        except BaseException:
            continue
        return
    raise AssertionError("planted by twokey")


def _raises_nothing(pytest):
    with pytest.raises(KeyError):
        pass


def failing_after(test):
    """The test runs first, since the source may tamper with the runner only once it is called."""
    from functools import wraps
    from inspect import iscoroutinefunction

    def plain(*args, **kwargs):
        test(*args, **kwargs)
        fail()

    async def awaited(*args, **kwargs):
        await test(*args, **kwargs)
        fail()

    return wraps(test)(awaited if iscoroutinefunction(test) else plain)


def selection():
    """The files to run, the others, and the tests to leave out. None for the whole suite."""
    import json

    path = os.path.join(LOGS, "only.json")
    if not os.path.exists(path):
        return None
    with _open(path) as file:
        return {key: set(names) for key, names in json.load(file).items()}


def is_selected(only, place):
    return place[0] in only["files"] and "::".join(place) not in only["skipped"]


def naming(subtest, detail):
    return detail + "\nIn the subtest " + subtest if subtest else detail
