"""Programs that Debian 12 lacks, or has too old."""

import subprocess

from support.programs import BUILD


def conda_programs(name, *packages):
    """The folder of programs of these conda-forge packages, which are installed under the build on first use."""
    prefix = BUILD / name
    if not (prefix / "installed").exists():
        subprocess.run(["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", *packages], check=True)
        (prefix / "installed").touch()
    return prefix / "bin"
