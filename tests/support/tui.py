"""Drive the real app by keys and mouse, from ordinary test functions.

with drive(TwokeyApp(client)) as ui:            # or: with show(client, lambda: SomeScreen(client))
    ui.press("n")
    ui.type("Round once")
    ui.see("Approve")                           # waits for the text
    ui.snapshot(snapshot, "approval")           # at both sizes; record with --snapshot-update

A key or a click returns once the app has nothing left to do, blocking calls included. What a runner does
reaches the screen later, so wait for that with `see` or `until`.
"""

import asyncio
import os
import re
import time
from contextlib import contextmanager

from textual import events
from textual.keys import _character_to_key, key_to_character
from textual.widgets import Button, Input, TextArea

from twokey.tui.navigator import Navigator
from twokey.tui.shell import Shell

SMALL, LARGE = (80, 24), (160, 45)
PATIENCE_S = float(os.environ.get("TWOKEY_TEST_PATIENCE_S", 90))

# A pressed button flashes for 0.2 s and ignores Enter meanwhile. A test's next key comes sooner than that.
Button._start_active_affect = lambda self: None


class Driver:
    def __init__(self, app, runner, pilot):
        self.app, self._run, self._pilot = app, runner.run, pilot
        # Textual's own pause guesses from CPU use, which says "idle" of a process that is kept waiting.
        pilot.pause = self._settle
        self._lasting = set()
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
        self._run(self._settle())

    async def _settle(self, calls=True):
        app, runnable = self.app, asyncio.get_running_loop()._ready
        deadline = time.monotonic() + PATIENCE_S
        while app.is_running and not app._exception:
            assert time.monotonic() < deadline, f"The app never came to rest. Calls: {list(app.workers)}"
            await asyncio.sleep(0)
            if not runnable:
                # These would otherwise wait for their timers.
                app._check_resize()
                for screen in app.screen_stack:
                    if screen is app.screen or screen._layout_required:
                        screen._on_timer_update()
            if runnable:
                continue
            working = {worker for worker in app.workers if not worker.is_finished} - self._lasting
            if not (working and calls):
                self._lasting |= working
                return
            await asyncio.sleep(0.005)

    def press(self, *keys, wait=True):
        """Without `wait`, for a key whose call lasts until the test lets it end."""
        for key in keys:
            self._post(key)
            self._run(self._settle(wait))

    def burst(self, *keys):
        """All at once, as over a slow connection."""
        for key in keys:
            self._post(key)
        self.settle()

    def _post(self, key):
        name = _character_to_key(key) if len(key) == 1 else key
        self.app.post_message(events.Key(name, key if len(key) == 1 else key_to_character(key)))

    def type(self, text):
        """Into the focused field. A newline presses Enter."""
        for char in text:
            name = {"\n": "enter", " ": "space"}.get(char, char)
            self.app.post_message(events.Key(name, "\r" if char == "\n" else char))
        self.settle()

    def paste(self, text):
        """As a terminal does, with carriage returns for line breaks."""
        self.app.post_message(events.Paste(text.replace("\n", "\r")))
        self.settle()

    def click(self, text, times=1):
        """On the first place where `text` is shown."""
        self.see(text)
        y, row = next((y, row) for y, row in enumerate(self.text.splitlines()) if text in row)
        self._run(self._pilot.click(offset=(row.index(text), y), times=times))

    def resize(self, size):
        if size != tuple(self.app.size):
            self._run(self._pilot.resize_terminal(*size))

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
            self._run(asyncio.sleep(0.03))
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
            picture = self.svg()
            for pattern in mask:
                picture = _blank(picture, pattern)
            stored = snapshot(name=f"{name}-{size[0]}x{size[1]}", extension_class=SVGImageExtension)
            assert picture == stored, self.text
        self.resize(before)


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
    app.longest_hold_s = PATIENCE_S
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
    with drive(Shell(client, Navigator, banner), size) as ui:
        ui.do(lambda: ui.app.push_screen(make_screen(), ui.results.append))
        yield ui
