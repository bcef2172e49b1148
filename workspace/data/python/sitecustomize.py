"""Loaded by every Python that starts in a checkout. These files run on Python 3.7 and need no package."""

import os
import sys


def load_the_one_we_hide():
    ours = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        sys.modules["sitecustomize"] = ours


def start():
    import twokey_imports

    here, probe = os.path.dirname(__file__), os.environ.get("TWOKEY_PROBE_PYTHON")
    if probe and os.environ.get("TWOKEY_PROBE"):
        sys.path.insert(0, probe)
        import twokey_probe

        twokey_probe.install()
    sys.path[:] = [entry for entry in sys.path if entry not in (here, probe)]
    twokey_imports.install()
    load_the_one_we_hide()


if sys.version_info >= (3, 7) and os.environ.get("TWOKEY_PROBE_FOLDER"):
    start()
