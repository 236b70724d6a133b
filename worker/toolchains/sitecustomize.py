"""Keeps Python on the code of heisen's checkout.

It refuses to install the checkout where every commit would share it. Given HEISEN_ORIGIN, the user's own tree, it
also turns the imports of an editable install from there to the checkout. It sets the switch interval too, for which
Python has no variable.
"""

import os
import sys


def _copies(origin: str) -> "set[str]":
    """The installed files that are copies of the user's tree, as `pip install .` makes."""
    copies: "set[str]" = set()
    for site in filter(os.path.isdir, (path for path in sys.path if path.endswith("-packages"))):
        for info in (os.path.join(site, name) for name in os.listdir(site) if name.endswith(".dist-info")):
            if not all(os.path.exists(os.path.join(info, name)) for name in ("direct_url.json", "RECORD")):
                continue
            import json
            from urllib.parse import unquote, urlparse
            with open(os.path.join(info, "direct_url.json"), encoding="utf-8") as file:
                source = json.load(file)
            folder = os.path.join(os.path.realpath(unquote(urlparse(source["url"]).path)), "")
            # What the build installed is the commit's own, even where heisen's cache is inside the tree.
            is_users = folder.startswith(origin) and not _is_within(folder, "HEISEN_CHECKOUT")
            if is_users and "dir_info" in source and not source["dir_info"].get("editable"):
                with open(os.path.join(info, "RECORD"), encoding="utf-8") as file:
                    copies.update(os.path.join(site, line.split(",")[0]) for line in file)
    return copies


def _redirect() -> None:
    origin = os.path.join(os.environ["HEISEN_ORIGIN"], "")
    checkout = os.environ["HEISEN_CHECKOUT"]
    kept = tuple(os.path.join(os.path.realpath(path), "") for path in (sys.prefix, sys.base_prefix, checkout))
    copies = _copies(origin)

    def moved(path: str) -> str:
        real = os.path.join(os.path.realpath(path), "")
        # A virtual environment often lives inside the tree, and holds other people's code.
        inside = real.startswith(origin) and not any(real.startswith(k) and k.startswith(origin) for k in kept)
        if not inside or "site-packages" in real.split(os.sep):
            return path
        return os.path.normpath(os.path.join(checkout, real[len(origin):]))

    class Finder:
        """Catches the installs that map packages with an import hook instead of a path."""

        @staticmethod
        def find_spec(name: str, path: "list[str] | None" = None, target: object = None) -> object:
            from importlib.util import spec_from_file_location
            for finder in sys.meta_path:
                find = None if isinstance(finder, Finder) else getattr(finder, "find_spec", None)
                spec = find(name, path, target) if find else None
                if spec is None:
                    continue
                if spec.origin in copies:
                    raise ImportError("%s is a copy, the same at every commit: install with pip install -e" % name)
                if not spec.has_location or moved(spec.origin) == spec.origin:
                    return spec
                if not os.path.exists(moved(spec.origin)):
                    raise ModuleNotFoundError("No module named %r at this commit" % name, name=name)
                return spec_from_file_location(name, moved(spec.origin))
            return None

    sys.path[:] = [moved(path) for path in sys.path]
    import importlib.util  # noqa: F401 (loaded first, since the finder cannot find its own tools)
    sys.meta_path.insert(0, Finder())  # type: ignore[arg-type]


def _is_within(path: str, variable: str) -> bool:
    """Whether path is in one of the folders that a variable lists."""
    real = os.path.join(os.path.realpath(path), "")
    listed = os.environ.get(variable, "")
    return any(real.startswith(os.path.realpath(folder) + os.sep) for folder in (listed, *listed.split(":")) if folder)


def _guard_installs() -> None:
    """Stops pip and setup.py before they have changed anything, whatever script started them."""
    words = getattr(sys, "argv", [""])
    elsewhere = ("-t", "--target", "--prefix", "--root", "--dry-run", "--install-dir", "--install-lib", "--home")
    if (not {"install", "develop"} & set(words) or any(word.split("=")[0] in elsewhere for word in words)
            or any(os.environ.get(name) for name in ("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT"))
            or any(_is_within(sys.prefix, name) for name in ("HEISEN_CHECKOUT", "TMPDIR", "HEISEN_PRIVATE_FOLDERS"))):
        return

    def refuse() -> None:
        sys.stderr.write("heisen: this would install each commit over the last, in a Python environment that they all "
                         "share (" + sys.prefix + "): leave that out, or make one in the checkout\n")
        sys.stderr.flush()
        os._exit(1)

    def watch(event: str, details: "tuple[object, ...]") -> None:
        if "pip._internal.commands.install" not in sys.modules:
            return
        # pip runs a project's build backend in the project's folder, and opens a package that was built before.
        if event == "subprocess.Popen" and details[2] and _is_within(str(details[2]), "HEISEN_CHECKOUT"):
            refuse()
        if event == "open" and isinstance(details[0], str) and details[0].endswith((".whl", ".tar.gz")):
            folder = os.path.dirname(os.path.abspath(details[0]))
            if os.path.basename(folder) == "dist" and _is_within(folder, "HEISEN_CHECKOUT"):
                refuse()

    if os.path.basename(words[0]) == "setup.py" and _is_within(words[0], "HEISEN_CHECKOUT"):
        refuse()
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(watch)


def _chain() -> None:
    """Runs the sitecustomize that this one hides, if there is one."""
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec
    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if "HEISEN_PYTHON_SWITCH_INTERVAL" in os.environ:
    sys.setswitchinterval(float(os.environ["HEISEN_PYTHON_SWITCH_INTERVAL"]))
_guard_installs()
if "HEISEN_ORIGIN" in os.environ:
    _redirect()
_chain()
