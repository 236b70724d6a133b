"""The small programs of tests/pauses/programs, and the pauses that they are tried with."""

import shutil
import subprocess

from support.programs import ROOT

PROGRAMS = ROOT / "tests/pauses/programs"
FAILURE = "FAIL: the value is missing"


def build(folder, line):
    """Leaves the programs' sources in folder, with whatever the shell line makes of them."""
    shutil.copytree(PROGRAMS, folder, dirs_exist_ok=True)
    (folder / "go.mod").write_text("module race\ngo 1.19\n")
    subprocess.run(line, shell=True, cwd=folder, check=True)
    return folder


def place_of(source, words="the window"):
    """FILE:LINE of the one line that has these words."""
    (number,) = [number for number, line in enumerate((PROGRAMS / source).read_text().splitlines(), 1) if words in line]
    return f"{source}:{number}"
