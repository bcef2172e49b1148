"""The probe as a plugin of pytest, which loads it after Python has: PYTEST_DONT_REWRITE."""

import os

from twokey_probe import (
    BUSY,
    FOLDER,
    PLANTED,
    Log,
    environ,
    failing_after,
    is_selected,
    naming,
    relpath,
    selection,
)


def watch_pytest(config):
    environ["PYTEST_ADDOPTS"] = environ.get("PYTEST_ADDOPTS", "").replace(
        environ.get("TWOKEY_PROBE_SPARE", ""), ""
    )
    config.default_plugins = (*config.default_plugins, __name__)


def pytest_configure(config):
    worker = hasattr(config, "workerinput")
    if environ.get(BUSY) and not worker:
        return
    # Stopping early would hide the tests behind one that already fails.
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    if not worker:
        config.pluginmanager.register(PytestResults(config))
    only = selection()
    if only:
        config.pluginmanager.register(_selector(config, only))
    if PLANTED:
        import gc

        # Nobody reads these tracebacks, and pytest's own objects need no sweeping.
        config.option.tbstyle = "native"
        getattr(gc, "freeze", int)()
        config.pluginmanager.register(_planter(config))


def _selector(config, only):
    import pytest

    class Selector:
        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items):
            items[:] = [item for item in items if is_selected(only, _place(config, item.nodeid))]

        def pytest_sessionfinish(self, session, exitstatus):
            # The selected tests may belong to a later command of the check.
            if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
                session.exitstatus = 0

        if getattr(pytest, "version_tuple", (0,))[0] >= 7:

            def pytest_ignore_collect(self, collection_path):
                return relpath(str(collection_path), FOLDER) in only["others"] or None

    return Selector()


def _place(config, nodeid):
    file, _, name = nodeid.partition("::")
    return relpath(os.path.join(str(config.rootdir), file), FOLDER), name


class PytestResults:
    def __init__(self, config):
        self.config, self.log = config, Log("pytest")

    def add(self, report, status):
        detail = str(report.longrepr) if status == "failed" else ""
        if detail and hasattr(report, "context"):
            # pytest's own subtests.
            detail = naming(report.head_line.partition(" ")[2], detail)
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
