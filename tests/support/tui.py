"""Drive the real app by keys and mouse, from ordinary test functions.

with drive(TwokeyApp(client)) as ui:            # or: with show(client, lambda: SomeScreen(client))
    ui.press("n")
    ui.type("Round once")
    ui.see("Approve")                           # waits for the text
    ui.snapshot(snapshot, "approval")           # at both sizes; record with --snapshot-update
"""

import asyncio
import os
import re
import time
from contextlib import contextmanager

from textual import events
from textual.widgets import Input, TextArea

from twokey.tui.shell import Shell

SMALL, LARGE = (80, 24), (160, 45)
PATIENCE_S = float(os.environ.get("TWOKEY_TEST_PATIENCE_S", 90))


class Driver:
    def __init__(self, app, runner, pilot):
        self.app, self._run, self._pilot = app, runner.run, pilot
        self.results = []
        """What a screen opened by `show` was dismissed with."""

    @property
    def screen(self):
        return self.app.screen

    def do(self, action):
        """Call a function inside the app's event loop."""

        async def call():
            return action()

        result = self._run(call())
        self.settle()
        return result

    def settle(self):
        self._run(self._pilot.pause(0.01))

    def press(self, *keys):
        for key in keys:
            self._run(self._pilot.press(key))
        self.settle()

    def type(self, text):
        """Into the focused field. A newline presses Enter."""
        for char in text:
            name = {"\n": "enter", " ": "space"}.get(char, char)
            self.app.post_message(events.Key(name, "\r" if char == "\n" else char))
        self.settle()
        self.settle()

    def click(self, text, times=1):
        """On the first place where `text` is shown."""
        self.see(text)
        y, row = next((y, row) for y, row in enumerate(self.text.splitlines()) if text in row)
        self._run(self._pilot.click(offset=(row.index(text), y), times=times))
        self.settle()

    def resize(self, size):
        self._run(self._pilot.resize_terminal(*size))
        self.settle()

    @property
    def text(self):
        """What the terminal shows."""

        async def read():
            return "\n".join(strip.text for strip in self.screen._compositor.render_strips())

        return self._run(read())

    @property
    def toasts(self):
        """Every toast so far. They are not drawn in tests."""
        return self.app.toasts

    def until(self, condition, what="the condition"):
        deadline = time.monotonic() + PATIENCE_S
        while not (result := condition()):
            if self.app._exception:
                raise self.app._exception
            assert time.monotonic() < deadline, f"Gave up on {what}.\n{self.text}\nToasts: {self.toasts}"
            self._run(asyncio.sleep(0.05))
        self.settle()
        return result

    def see(self, *texts):
        self.until(lambda: all(map(self.text.__contains__, texts)), f"seeing {texts}")

    def toast(self, text):
        self.until(lambda: any(text in toast for toast in self.toasts), f"a toast with {text!r}")

    def on(self, screen_class):
        """Wait until a screen of this class is on top, and give it."""
        self.until(lambda: isinstance(self.screen, screen_class) and self.screen.is_mounted, screen_class)
        return self.screen

    def idle(self):
        """Wait until no blocking call is under way."""
        self.until(lambda: not any(not worker.is_finished for worker in self.app.workers), "workers")

    def svg(self):
        def steady():
            for field in (*self.screen.query(Input), *self.screen.query(TextArea)):
                field.cursor_blink = False

        self.do(steady)
        return self.do(lambda: self.app.export_screenshot(title="twokey", simplify=True))

    def snapshot(self, snapshot, name, mask=()):
        """Compare with the stored pictures at both sizes. Text matching a `mask` pattern is blanked."""
        from pytest_textual_snapshot import SVGImageExtension

        before = tuple(self.app.size)
        for size in (SMALL, LARGE):
            self.resize(size)
            self.idle()
            picture = self.svg()
            for pattern in mask:
                picture = _blank(picture, pattern)
            stored = snapshot(name=f"{name}-{size[0]}x{size[1]}", extension_class=SVGImageExtension)
            assert picture == stored, self.text
        self.resize(before)

    def png(self, path):
        path.write_bytes(to_png(self.svg()))


def _blank(svg, pattern):
    def blank(text):
        plain = text[2].replace("&#160;", " ")
        return text[1] + re.sub(pattern, lambda found: "x" * len(found[0]), plain).replace(" ", "&#160;")

    return re.sub(r"(<text[^>]*>)([^<]*)", blank, svg)


def to_png(svg, zoom=1):
    import resvg_py

    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.S).replace("Fira Code", "DejaVu Sans Mono")
    return bytes(
        resvg_py.svg_to_bytes(
            svg_string=svg.replace("font-family: arial", "font-family: DejaVu Sans"), zoom=zoom
        )
    )


@contextmanager
def drive(app, size=(120, 36)):
    app.toasts, notify = [], app.notify
    app.notify = lambda message, **options: (app.toasts.append(message), notify(message, **options))[1]
    with asyncio.Runner() as runner:
        running = app.run_test(size=size)
        driver = Driver(app, runner, runner.run(running.__aenter__()))
        try:
            driver.settle()
            yield driver
        finally:
            runner.run(running.__aexit__(None, None, None))


@contextmanager
def show(client, make_screen, size=(120, 36), banner=""):
    """One screen, in the app's shell but without the board under it."""
    with drive(Shell(client, banner), size) as ui:
        ui.do(lambda: ui.app.push_screen(make_screen(), ui.results.append))
        yield ui
