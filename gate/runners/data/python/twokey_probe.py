"""Writes down each result of pytest and unittest, and makes chosen tests fail when asked to.

pytest loads it as a plugin, after Python has: PYTEST_DONT_REWRITE.
"""

import os
import sys

FOLDER = os.environ.get("TWOKEY_PROBE_FOLDER", "")
LOGS = os.environ.get("TWOKEY_PROBE", "")
PLANTED = set(filter(None, os.environ.get("TWOKEY_PROBE_PLANT", "").split("\n")))
BUSY = "TWOKEY_PROBE_BUSY"
"""Set while a runner is at work, so that one which a test starts is not taken for the suite."""

# Tests replace these freely.
_open, _environ, _relpath = open, os.environ, os.path.relpath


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


def install():
    hooks = {
        "_pytest.config": watch_pytest,
        "unittest.runner": watch_unittest,
        "coverage": hide_from_coverage,
        "tox": follow_into_commands,
        "nox": follow_into_commands,
    }
    if _environ.get("TWOKEY_LINES_PYTHON"):
        sys.path.insert(0, _environ["TWOKEY_LINES_PYTHON"])
        import twokey_lines

        del sys.path[0]
        hooks.update(twokey_lines.install())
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

    if _environ.get(BUSY):
        return
    start, hook = subprocess.Popen.__init__, _environ.get("TWOKEY_PROBE_HOOK", "")
    ours = {name: value for name, value in _environ.items() if name.startswith("TWOKEY_")}

    def with_probe(self, *args, **kwargs):
        if kwargs.get("env") is not None and not _environ.get(BUSY):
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
        _environ[BUSY] = "1"

    def add(self, file, name, status, detail=""):
        self.file.write(
            self.dumps({"file": file, "name": name, "status": status, "detail": detail[-4000:]}) + "\n"
        )
        self.file.flush()

    def close(self):
        self.file.close()
        _environ[BUSY] = ""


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


def watch_pytest(config):
    _environ["PYTEST_ADDOPTS"] = _environ.get("PYTEST_ADDOPTS", "").replace(
        _environ.get("TWOKEY_PROBE_SPARE", ""), ""
    )
    config.default_plugins = (*config.default_plugins, __name__)


def pytest_configure(config):
    worker = hasattr(config, "workerinput")
    if _environ.get(BUSY) and not worker:
        return
    # Stopping early would hide the tests behind one that already fails.
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    if not worker:
        config.pluginmanager.register(PytestResults(config))
    only = _selection()
    if only:
        config.pluginmanager.register(_selector(config, only))
    if PLANTED:
        import gc

        # Nobody reads these tracebacks, and pytest's own objects need no sweeping.
        config.option.tbstyle = "native"
        getattr(gc, "freeze", int)()
        config.pluginmanager.register(_planter(config))


def _selection():
    """The files to run, the others, and the tests to leave out. None for the whole suite."""
    from json import load

    path = os.path.join(LOGS, "only.json")
    if not os.path.exists(path):
        return None
    with _open(path) as file:
        return {key: set(names) for key, names in load(file).items()}


def _is_selected(only, place):
    return place[0] in only["files"] and "::".join(place) not in only["skipped"]


def _selector(config, only):
    import pytest

    class Selector:
        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items):
            items[:] = [item for item in items if _is_selected(only, _place(config, item.nodeid))]

        def pytest_sessionfinish(self, session, exitstatus):
            # The selected tests may belong to a later command of the check.
            if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
                session.exitstatus = 0

        if getattr(pytest, "version_tuple", (0,))[0] >= 7:

            def pytest_ignore_collect(self, collection_path):
                return _relpath(str(collection_path), FOLDER) in only["others"] or None

    return Selector()


def _place(config, nodeid):
    file, _, name = nodeid.partition("::")
    return _relpath(os.path.join(str(config.rootdir), file), FOLDER), name


class PytestResults:
    def __init__(self, config):
        self.config, self.log = config, Log("pytest")

    def add(self, report, status):
        detail = str(report.longrepr) if status == "failed" else ""
        if detail and hasattr(report, "context"):
            # pytest's own subtests.
            detail = _naming(report.head_line.partition(" ")[2], detail)
        self.log.add(*_place(self.config, report.nodeid), status, detail)

    def pytest_collectreport(self, report):
        if not report.passed:
            self.add(report, report.outcome)

    def pytest_runtest_logstart(self, nodeid):
        self.log.add(*_place(self.config, nodeid), "started")

    def pytest_runtest_logfinish(self, nodeid):
        self.log.add("", "", "ended")

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.add(report, "failed")
        elif report.skipped or hasattr(report, "wasxfail"):
            self.add(report, "skipped")
        elif report.passed and report.when == "call":
            self.add(report, "passed")

    def pytest_unconfigure(self):
        self.log.close()


def _planter(config):
    import pytest

    def chosen(item):
        return "::".join(_place(config, item.nodeid)) in PLANTED

    class Planter:
        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items):
            items[:] = [item for item in items if chosen(item)] or items[:1]

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_call(self, item):
            if not chosen(item):
                return
            if isinstance(item, pytest.Function):
                item.obj = failing_after(item.obj)
                # pytest leaves it to unittest to look up an async method.
                if hasattr(item.instance, "_testMethodName"):
                    setattr(item.instance, item.name, item.obj)
            else:
                item.runtest = failing_after(item.runtest)

    return Planter()


def watch_unittest(runner):
    run = runner.TextTestRunner.run

    def watched(self, suite):
        if _environ.get(BUSY):
            return run(self, suite)
        start = runner.result.TestResult.startTest
        log, self.failfast = Log("unittest"), False
        started, only = [], _selection()
        if only:
            tests = [test for test in _tests(suite) if _is_selected(only, _where(test))]
            suite = sys.modules["unittest"].TestSuite(tests)

        def start_test(result, test):
            for failed, _ in (*result.failures[-1:], *result.errors[-1:]):
                log.add(*_where(getattr(failed, "test_case", failed)), "failing")
            started.append((result, _key(test), _where(test)))
            log.add(*_where(test), "started")
            return start(result, test)

        runner.result.TestResult.startTest = start_test
        try:
            result = run(self, _narrowed(suite) if PLANTED else suite)
            _write(log, result, [entry[1:] for entry in started if entry[0] is result])
            return result
        finally:
            runner.result.TestResult.startTest = start
            log.close()

    runner.TextTestRunner.run = watched


def _naming(subtest, detail):
    return detail + "\nIn the subtest " + subtest if subtest else detail


def _key(test):
    return getattr(test, "test_case", test).id()


def _write(log, result, started):
    outcomes = {}
    for test, _ in (*result.skipped, *result.expectedFailures):
        outcomes[_key(test)] = (test, "skipped", "")
    unexpected = [(test, "Unexpected success") for test in result.unexpectedSuccesses]
    for test, detail in (*unexpected, *result.failures, *result.errors):
        subtest = test.id()[len(_key(test)) :].strip()
        outcomes[_key(test)] = (test, "failed", _naming(subtest, detail))
    for key, place in started:
        log.add(*place, *outcomes.get(key, (None, "passed"))[1:])
    for key in set(outcomes) - {key for key, _ in started}:
        log.add(*_where(outcomes[key][0]), *outcomes[key][1:])


def _where(test):
    """A test's file and name. A module or class that could not be set up stands for its tests."""
    kind, label = type(test), test.id()
    if kind.__module__ == "unittest.loader":
        return _file_of(test._testMethodName), ""
    if kind.__name__ == "_ErrorHolder":
        owner = label.partition("(")[2].rstrip(")")
        module, name = (owner, "") if owner in sys.modules else owner.rpartition(".")[::2]
        return _file_of(module), name
    if kind.__module__ == "doctest":
        return _relpath(test._dt_test.filename or label, FOLDER), label
    name = label[len(kind.__module__) + 1 :] if label.startswith(kind.__module__ + ".") else label
    return _file_of(kind.__module__), name.replace(".", "::", 1)


def _file_of(module):
    file = getattr(sys.modules.get(module), "__file__", None)
    guesses = (os.path.join(entry, *module.split(".")) + ".py" for entry in sys.path)
    file = file or next(filter(os.path.exists, guesses), None)
    return _relpath(file, FOLDER) if file else module.replace(".", "/") + ".py"


def _tests(suite):
    return [test for part in suite for test in _tests(part)] if hasattr(suite, "__iter__") else [suite]


def _narrowed(suite):
    tests = _tests(suite)
    chosen = [test for test in tests if "::".join(_where(test)) in PLANTED]
    for test in chosen:
        setattr(test, test._testMethodName, failing_after(getattr(test, test._testMethodName)))
    return sys.modules["unittest"].TestSuite(chosen or tests[:1])
