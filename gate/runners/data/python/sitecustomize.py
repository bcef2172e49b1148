"""Loaded by every Python that a check starts. These files run on Python 3.7 and need no package."""

import os
import sys


class AfterImport:
    """Calls a function with a module once that is loaded, so that nothing is imported early."""

    def __init__(self, hooks):
        self.hooks = hooks

    def find_spec(self, name, path=None, target=None):
        if name not in self.hooks:
            return None
        from importlib.machinery import PathFinder

        hook, spec = self.hooks.pop(name), PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def exec_module(module):
            execute(module)
            hook(module)

        spec.loader.exec_module = exec_module
        return spec


def load_the_one_we_hide():
    ours = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        sys.modules["sitecustomize"] = ours


def start():
    import twokey_imports
    import twokey_probe

    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    twokey_imports.install()
    hooks = {"_pytest.config": twokey_probe.watch_pytest, "unittest.runner": twokey_probe.watch_unittest}
    for name in [name for name in hooks if name in sys.modules]:
        hooks.pop(name)(sys.modules[name])
    sys.meta_path.insert(0, AfterImport(hooks))
    load_the_one_we_hide()


if sys.version_info >= (3, 7) and os.environ.get("TWOKEY_PROBE"):
    start()
