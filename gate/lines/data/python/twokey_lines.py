"""Tells the tracer which test is running, and in a probe runs only the chosen tests.

It runs on Python 3.7 and needs no package. pytest loads it as a plugin: PYTEST_DONT_REWRITE.
"""

import atexit
import os
import sys
from functools import cache
from json import load

from twokey_tracing import FOLDER, NOTES, Monitored, Traced, note

CHOSEN = os.environ.get("TWOKEY_LINES_CHOSEN", "")
"""In a probe, a file that lists the tests to run."""
STOP = bool(os.environ.get("TWOKEY_LINES_STOP"))
"""Nothing failed before the probe, so the first failure settles it."""

_realpath = os.path.realpath
_at_start = dict(os.environ), os.getcwd()
_is_outermost = not os.environ.get("TWOKEY_PROBE_BUSY")
_lines, _launched = None, False


def _read(path):
    with open(path, encoding="utf-8") as file:
        return load(file)


@cache
def _from_root(path):
    return os.path.relpath(_realpath(path), _realpath(FOLDER))


def install():
    """Gives a function to call with each of some modules, once that is loaded."""
    global _lines
    hooks = {"_pytest.main": _join_pytest, "unittest.suite": _join_unittest}
    if NOTES:
        _lines = (Monitored if hasattr(sys, "monitoring") else Traced)(
            _read(NOTES + "/wanted.json")["python"]
        )
        _lines.start()
        atexit.register(_note_outsider)
        if isinstance(_lines, Traced):
            hooks["coverage.control"] = _lines.share_with
    return hooks


def _begin(test):
    if _lines:
        _lines.begin(test)


def _chosen(tests, name):
    """Those of the tests that a probe is to run."""
    chosen = set(_read(CHOSEN))
    return [test for test in tests if chosen & {"", name(test), name(test).partition("::")[0]}]


def _note_launch():
    """So that a probe can start this runner again, without the rest of the check."""
    global _launched
    if CHOSEN and NOTES and hasattr(sys, "orig_argv") and not _launched:
        note(launch=[sys.executable, *sys.orig_argv[1:]], env=_at_start[0], folder=_at_start[1])
    _launched = True


def _note_outsider():
    if _lines.tests and _is_outermost and not _launched:
        note(whole=True)


def _join_pytest(main):
    config = sys.modules["_pytest.config"]
    config.default_plugins = (*config.default_plugins, __name__)
    if not CHOSEN:
        return

    # A few tests run sooner without workers, and would fall short of any floor on coverage.
    @config.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(early_config):
        early_config.known_args_namespace.cov_source = []
        yield

    @config.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(config):
        if getattr(config.option, "numprocesses", None):
            config.option.numprocesses, config.option.dist = 0, "no"
        yield

    globals().update(
        pytest_load_initial_conftests=pytest_load_initial_conftests, pytest_cmdline_main=pytest_cmdline_main
    )


def pytest_configure(config):
    global _is_outermost
    is_worker = hasattr(config, "workerinput")
    if _is_outermost or is_worker:
        _is_outermost = False
        config.pluginmanager.register(_pytest_plugin(config, sys.modules["pytest"]))
        if not is_worker:
            _note_launch()


def _pytest_plugin(config, pytest):
    root = _from_root(str(config.rootdir))

    def name(item):
        file, colons, rest = item.nodeid.partition("::")
        return os.path.normpath(os.path.join(root, file)) + colons + rest

    class Naming:
        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_setup(self, item):
            # What a fixture builds may serve the later tests of its file too.
            _begin(name(item).partition("::")[0])

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_call(self, item):
            _begin(name(item))

    class Choosing(Naming):
        def pytest_sessionstart(self):
            config.option.tbstyle = "native"
            config.option.maxfail = 1 if STOP else 0

        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items):
            items[:] = _chosen(items, name)

    class Skipping(Choosing):
        """From pytest 7, the files of other tests need not even be loaded."""

        def __init__(self):
            self.files = {test.partition("::")[0] for test in _read(CHOSEN)}

        def pytest_ignore_collect(self, collection_path):
            path = _from_root(str(collection_path))
            return (collection_path.match("test_*.py") and not self.files & {"", path}) or None

    if not CHOSEN:
        return Naming()
    return Skipping() if hasattr(pytest, "version_tuple") else Choosing()


def _join_unittest(suite):
    run = suite.TestSuite.run

    def name(test):
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
        return _from_root(file) + "::" + test.id()

    def flat(tests):
        return [test for part in tests for test in flat(part)] if hasattr(tests, "__iter__") else [tests]

    def outermost(self, result, *more, **options):
        global _is_outermost
        if not _is_outermost:
            return run(self, result, *more, **options)
        _is_outermost = False
        _note_launch()
        start, stop = result.startTest, result.stopTest

        def started(test):
            _begin(name(test))
            start(test)

        def stopped(test):
            stop(test)
            # What setUpClass builds may serve any test.
            _begin("")

        result.startTest, result.stopTest = started, stopped
        if CHOSEN:
            result.failfast, self = STOP, suite.TestSuite(_chosen(flat(self), name))
        try:
            return run(self, result, *more, **options)
        finally:
            _is_outermost = True

    suite.TestSuite.run = outermost
