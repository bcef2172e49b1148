"""Writes down which tests run the changed lines. It runs on Python 3.7 and needs no package."""

import atexit
import os
import sys
from json import dumps

FOLDER = os.environ.get("TWOKEY_PROBE_FOLDER", "")
NOTES = os.environ.get("TWOKEY_LINES", "")
TEST = "TWOKEY_LINES_TEST"
"""Tells a test's subprocesses whose lines they run."""
MOST_TESTS = 40
"""For one line. After these, only the files of its tests are written down."""
TOOL = 5
"""The id that sys.monitoring sets aside for optimizers. Coverage tools and test libraries take the others."""

# Tests replace these freely, and pyfakefs even finds them under another name, unless they are in a tuple.
_FILES = os.open, os.write, os.close
_realpath, _putenv, _getpid = os.path.realpath, os.putenv, os.getpid
_gettrace, _settrace = sys.gettrace, sys.settrace


def note(**facts):
    """At once, since a process may end with no warning. A test must never fail over it."""
    try:
        open_file, write, close = _FILES
        file = open_file(NOTES + "/python.jsonl", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            write(file, (dumps(facts) + "\n").encode())
        finally:
            close(file)
    except OSError:
        pass


class Lines:
    def __init__(self, wanted):
        self.wanted = {
            _realpath(os.path.join(FOLDER, path)): (path, set(each)) for path, each in wanted.items()
        }
        self.files, self.tests, self.test = {}, {}, os.environ.get(TEST, "")
        self.names = {os.path.basename(path) for path in wanted}
        self.root, self.reached_the_project = _realpath(FOLDER) + os.sep, False

    def file_of(self, name):
        """The path and the changed lines of a code object's file; None for any other file."""
        if name not in self.files:
            # Following the links of every library's files would cost more than all the rest.
            is_near = name.rpartition(os.sep)[2] in self.names
            try:
                self.files[name] = self.wanted.get(_realpath(name)) if is_near else None
            except (OSError, ValueError):
                return None
            is_own = name.startswith(self.root) or not name.startswith((os.sep, "<"))
            if not self.reached_the_project and (
                self.files[name] or (is_own and "site-packages" not in name)
            ):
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
        is_usable = len(test) < 1000 and test.isprintable()
        self.test = test if is_usable else test.partition("::")[0]
        # Not through os.environ, which a project may watch for leaks.
        _putenv(TEST, self.test)


class Monitored(Lines):
    """From Python 3.12. Each event is switched off once it has fired, so it costs next to nothing."""

    def start(self):
        self.monitoring, self.fired = sys.monitoring, {}
        self.monitoring.use_tool_id(TOOL, "twokey")
        self.monitoring.register_callback(TOOL, self.monitoring.events.PY_START, self.on_start)
        self.monitoring.register_callback(TOOL, self.monitoring.events.LINE, self.on_line)
        self.monitoring.set_events(TOOL, self.monitoring.events.PY_START)

    def on_start(self, code, offset):
        if self.files.get(code.co_filename, True) and self.file_of(code.co_filename):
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
