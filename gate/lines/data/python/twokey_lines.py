"""Writes down which tests run the changed lines, and in a probe runs only the chosen tests.

It runs on Python 3.7 and needs no package. pytest loads it as a plugin: PYTEST_DONT_REWRITE.
"""

import atexit
import os
import sys
from json import dumps, load

FOLDER = os.environ.get("TWOKEY_PROBE_FOLDER", "")
NOTES = os.environ.get("TWOKEY_LINES", "")
CHOSEN = os.environ.get("TWOKEY_LINES_CHOSEN", "")
"""In a probe, a file that lists the tests to run."""
STOP = bool(os.environ.get("TWOKEY_LINES_STOP"))
"""Nothing failed before the probe, so the first failure settles it."""
TEST = "TWOKEY_LINES_TEST"
"""Tells a test's subprocesses whose lines they run."""
MOST_TESTS = 40
"""For one line. After these, only the files of its tests are written down."""
TOOL = 4
"""One of the two ids of sys.monitoring that are not set aside for a kind of tool."""

# Tests replace these freely.
_open, _write, _close, _environ, _realpath = os.open, os.write, os.close, os.environ, os.path.realpath
_getpid, _gettrace, _settrace = os.getpid, sys.gettrace, sys.settrace

_at_start = dict(_environ), os.getcwd()
_is_outermost = not _environ.get("TWOKEY_PROBE_BUSY")
_lines, _launched = None, False


def note(**facts):
    """At once, since a process may end with no warning. A test must never fail over it."""
    try:
        file = _open(NOTES + "/python.jsonl", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            _write(file, (dumps(facts) + "\n").encode())
        finally:
            _close(file)
    except OSError:
        pass


def _read(path):
    with open(path, encoding="utf-8") as file:
        return load(file)


class Lines:
    def __init__(self, wanted):
        self.wanted = {
            _realpath(os.path.join(FOLDER, path)): (path, set(each)) for path, each in wanted.items()
        }
        self.files, self.tests, self.test = {}, {}, _environ.get(TEST, "")
        self.root, self.reached_the_project = _realpath(FOLDER) + os.sep, False

    def file_of(self, name):
        """The path and the changed lines of a code object's file; None for any other file."""
        if name not in self.files:
            try:
                real = _realpath(name)
            except (OSError, ValueError):
                return None
            self.files[name] = self.wanted.get(real)
            is_own = real.startswith(self.root) and "site-packages" not in real and name[:1] != "<"
            if is_own and not self.reached_the_project:
                self.reached_the_project = True
                note(started=True)
        return self.files[name]

    def hit(self, path, line):
        tests = self.tests.setdefault((path, line), set())
        test = self.test if len(tests) < MOST_TESTS else self.test.partition("::")[0]
        if test not in tests:
            tests.add(test)
            note(path=path, line=line, test=test)

    def begin(self, test):
        self.test = _environ[TEST] = test


class Monitored(Lines):
    """From Python 3.12. Each event is switched off once it has fired, so it costs next to nothing."""

    def start(self):
        self.monitoring, self.fired = sys.monitoring, {}
        self.monitoring.use_tool_id(TOOL, "twokey")
        self.monitoring.register_callback(TOOL, self.monitoring.events.PY_START, self.on_start)
        self.monitoring.register_callback(TOOL, self.monitoring.events.LINE, self.on_line)
        self.monitoring.set_events(TOOL, self.monitoring.events.PY_START)

    def on_start(self, code, offset):
        if self.file_of(code.co_filename):
            self.monitoring.set_local_events(TOOL, code, self.monitoring.events.LINE)
        return self.monitoring.DISABLE

    def on_line(self, code, line):
        path, lines = self.files[code.co_filename]
        if line in lines:
            self.fired[id(code)] = code
            self.hit(path, line)
        return self.monitoring.DISABLE

    def begin(self, test):
        super().begin(test)
        # restart_events() would wake every function of the process, and other tools' events too.
        while self.fired:
            _, code = self.fired.popitem()
            self.monitoring.set_local_events(TOOL, code, 0)
            self.monitoring.set_local_events(TOOL, code, self.monitoring.events.LINE)


class Traced(Lines):
    """Before Python 3.12. There is one trace function only, so coverage.py may take the place of ours."""

    def start(self):
        import threading
        from dis import findlinestarts

        files, watched, done = self.files, {}, set()
        self.done, self.is_blind = done, False

        def on_call(frame, event, arg):
            code = frame.f_code
            if files.get(code.co_filename, True) is None or not self.file_of(code.co_filename):
                return None
            key = code.co_filename, code
            if key not in watched:
                lines = files[code.co_filename][1]
                watched[key] = lines.intersection(line for _, line in findlinestarts(code))
            return on_line if watched[key] else None

        def on_line(frame, event, arg):
            place = frame.f_code.co_filename, frame.f_lineno
            if event == "line" and place not in done:
                done.add(place)
                path, lines = files[place[0]]
                if place[1] in lines:
                    self.hit(path, place[1])
            return on_line

        self.on_call = on_call
        threading.settrace(on_call)
        _settrace(on_call)
        atexit.register(self.look)

    def look(self):
        if _gettrace() is None:
            # Python drops a trace function that runs into the recursion limit.
            _settrace(self.on_call)
        elif _gettrace() is not self.on_call:
            self.give_way()

    def give_way(self):
        if not self.is_blind:
            self.is_blind = True
            note(blind=_getpid())

    def begin(self, test):
        super().begin(test)
        self.done.clear()
        self.look()

    def share_with(self, coverage):
        """What coverage.py saves stands in for what we could not see."""
        start, save, lines = coverage.Coverage.start, coverage.Coverage.save, self

        def started(self):
            lines.give_way()
            return start(self)

        def saved(self):
            save(self)
            data = self.get_data()
            for name in data.measured_files():
                if lines.file_of(name):
                    path, changed = lines.file_of(name)
                    note(
                        path=path,
                        lines=sorted(changed.intersection(data.lines(name) or ())),
                        process=_getpid(),
                    )

        coverage.Coverage.start, coverage.Coverage.save = started, saved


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
    root = os.path.relpath(_realpath(str(config.rootdir)), _realpath(FOLDER))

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
            path = os.path.relpath(_realpath(str(collection_path)), _realpath(FOLDER))
            return (collection_path.match("test_*.py") and not self.files & {"", path}) or None

    if not CHOSEN:
        return Naming()
    return Skipping() if hasattr(pytest, "version_tuple") else Choosing()


def _join_unittest(suite):
    run = suite.TestSuite.run

    def name(test):
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
        return os.path.relpath(_realpath(file), _realpath(FOLDER)) + "::" + test.id()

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
