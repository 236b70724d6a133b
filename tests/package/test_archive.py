"""The portable archive runs in a root that has none of its libraries."""

import json
import os
import shutil
import subprocess

from support.planted import FAILURE, write_history
from support.programs import BUILD, ROOT


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def make_root(root):
    """Only a shell, git, bubblewrap and a few small tools. Their libraries are out of the archive's sight."""
    for program in ["sh", "git", "bwrap", "readlink", "cat", "env", "test", "sed", "uname", "basename"]:
        path = shutil.which(program, path=os.defpath)
        (root / "usr/bin").mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / "usr/bin")
        for library in (word for word in output("ldd", path).split() if word.startswith("/")):
            folder = root / ("lib64" if "ld-linux" in library else "host-libraries")
            folder.mkdir(exist_ok=True)
            shutil.copy(library, folder)
    (root / "bin").symlink_to("usr/bin")
    for name in ["proc", "dev", "tmp", "home"]:
        (root / name).mkdir()


def test_it_reads_a_log_and_bisects(tmp_path):
    archive, root = tmp_path / "heisen.tar.xz", tmp_path / "root"
    output(ROOT / "scripts/package.d/archive", BUILD, output("dpkg", "--print-architecture").strip(), archive, cwd=ROOT)
    make_root(root)
    (root / "opt/our tools").mkdir(parents=True)
    output("tar", "-xf", archive, "-C", root / "opt/our tools")
    (root / "usr/bin/heisen").symlink_to("/opt/our tools/heisen/bin/heisen")
    (root / "home/é.log").write_text(FAILURE + "\n", encoding="utf-16")
    # Each run fails if it finds what an earlier one left, or one of the archive's settings.
    test = '#!/bin/sh\ntest ! -e lock -a -z "$GCONV_PATH$LOCPATH" || exit 125\n: > lock\n! cat bug\n'
    commits = write_history(root / "home/shop", [{"test.sh": test}, {"a": ""}, {"bug": FAILURE + "\n"}, {"b": ""}])

    def heisen(*arguments):
        return json.loads(output(
            "bwrap", "--bind", root, "/", "--proc", "/proc", "--dev", "/dev", "--chdir", "/home/shop", "--clearenv",
            "--setenv", "HOME", "/home", "--setenv", "PATH", "/usr/bin",
            "--setenv", "LD_LIBRARY_PATH", "/host-libraries", "heisen", arguments[0], "--json", *arguments[1:]))
    report = heisen("ingest", "../é.log")
    assert report["file"] == "../é.log" and "q->size > 0" in report["failures"][0]["signature"]
    assert heisen("bisect", "--good", commits[0], "--like", "../é.log", "--", "./test.sh")["commits"] == [commits[2]]
    licences = root / "opt/our tools/heisen/share/licences"
    assert "libgit2" in (licences / "README").read_text() and (licences / "libc6").stat().st_size
