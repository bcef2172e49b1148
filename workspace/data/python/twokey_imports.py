"""Makes the project's modules come from the checkout under test, whatever copy is installed."""

import os
import sys

FOLDER = os.environ.get("TWOKEY_PROBE_FOLDER", "")
COPIES = [path for path in os.environ.get("TWOKEY_PROBE_COPIES", "").split("\n") if path]
PACKAGES = {os.path.basename(path): path for path in os.environ.get("TWOKEY_PROBE_PACKAGES", "").split("\n")}
TRACKED = set(os.environ.get("TWOKEY_PROBE_TRACKED", "").split("\n"))
STANDARD = os.path.dirname(os.path.realpath(os.__file__))


def inside(path, folder):
    return (path + os.sep).startswith(folder + os.sep)


def counterpart(path):
    """Where a path in another copy of the repository is in this checkout; None for any other path."""
    real = os.path.realpath(path)
    if inside(real, FOLDER) or "site-packages" in real or inside(real, STANDARD):
        return None
    for copy in COPIES:
        if inside(real, copy):
            rest = real[len(copy) + 1 :]
            top = rest.split(os.sep)[0]
            if top in TRACKED or os.path.exists(os.path.join(FOLDER, top)):
                return os.path.normpath(os.path.join(FOLDER, rest))
    return None


def moved(path):
    ours = counterpart(path) if os.path.isabs(path) else None
    # A strict editable install is a folder of links, which the finder follows one by one.
    return ours if ours and "__editable__" not in ours else path


class Redirect:
    """Lets the other finders answer, then swaps another copy of the project for this one."""

    def __init__(self):
        self.asking = set()

    def find_spec(self, name, path=None, target=None):
        if name in self.asking or (path is not None and not any(map(counterpart, path))):
            return None
        self.asking.add(name)
        try:
            finders = [
                each for each in sys.meta_path[sys.meta_path.index(self) :] if hasattr(each, "find_spec")
            ]
            spec = next(filter(None, (each.find_spec(name, path, target) for each in finders)), None)
        finally:
            self.asking.discard(name)
        return self.redirected(name, spec) if spec and spec.has_location else spec

    def redirected(self, name, spec):
        if not spec.origin.endswith(".py"):
            return spec
        origin = counterpart(spec.origin)
        if origin is None and name in PACKAGES and self.installed_elsewhere(spec.origin):
            origin = os.path.join(FOLDER, PACKAGES[name], "__init__.py")
        if origin is None:
            return spec
        if not os.path.exists(origin):
            raise ModuleNotFoundError("No module named " + repr(name), name=name)
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, origin)

    def installed_elsewhere(self, origin):
        standard = os.path.dirname(os.path.dirname(origin)) == os.path.dirname(os.__file__)
        return not standard and not inside(os.path.realpath(origin), FOLDER)


def install():
    sys.path[:] = map(moved, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = moved(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)
    sys.meta_path.insert(0, Redirect())
