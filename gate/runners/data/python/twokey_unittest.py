"""The probe in unittest's text runner."""

import os
import sys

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


def watch_unittest(runner):
    run = runner.TextTestRunner.run

    def watched(self, suite):
        if environ.get(BUSY):
            return run(self, suite)
        start = runner.result.TestResult.startTest
        log, self.failfast = Log("unittest"), False
        started, only = [], selection()
        if only:
            tests = [test for test in _tests(suite) if is_selected(only, _where(test))]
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


def _key(test):
    return getattr(test, "test_case", test).id()


def _write(log, result, started):
    outcomes = {}
    for test, _ in (*result.skipped, *result.expectedFailures):
        outcomes[_key(test)] = (test, "skipped", "")
    unexpected = [(test, "Unexpected success") for test in result.unexpectedSuccesses]
    for test, detail in (*unexpected, *result.failures, *result.errors):
        subtest = test.id()[len(_key(test)) :].strip()
        outcomes[_key(test)] = (test, "failed", naming(subtest, detail))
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
        return relpath(test._dt_test.filename or label, FOLDER), label
    name = label[len(kind.__module__) + 1 :] if label.startswith(kind.__module__ + ".") else label
    return _file_of(kind.__module__), name.replace(".", "::", 1)


def _file_of(module):
    file = getattr(sys.modules.get(module), "__file__", None)
    guesses = (os.path.join(entry, *module.split(".")) + ".py" for entry in sys.path)
    file = file or next(filter(os.path.exists, guesses), None)
    return relpath(file, FOLDER) if file else module.replace(".", "/") + ".py"


def _tests(suite):
    return [test for part in suite for test in _tests(part)] if hasattr(suite, "__iter__") else [suite]


def _narrowed(suite):
    tests = _tests(suite)
    chosen = [test for test in tests if "::".join(_where(test)) in PLANTED]
    for test in chosen:
        setattr(test, test._testMethodName, failing_after(getattr(test, test._testMethodName)))
    return sys.modules["unittest"].TestSuite(chosen or tests[:1])
