"""Writes a git repository from a list of commits."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Commit:
    message: str
    time: int
    files: dict[str, str | None]  # None deletes


def create(path: Path, commits: list[Commit]) -> list[str]:
    """The commits' ids, oldest first."""
    stream = []
    for commit in commits:
        stream.append(f"commit refs/heads/main\ncommitter Demo <demo@example.invalid> {commit.time} +0000\n"
                      f"data {len(commit.message)}\n{commit.message}\n")
        stream += [f"D {name}\n" if text is None else f"M 644 inline {name}\ndata {len(text)}\n{text}\n"
                   for name, text in commit.files.items()]
    subprocess.run(["git", "init", "-q", "-b", "main", path], check=True)
    git = ["git", "-C", str(path)]
    subprocess.run([*git, "fast-import", "--quiet"], input="".join(stream), text=True, check=True)
    subprocess.run([*git, "reset", "-q", "--hard"], check=True)
    return subprocess.check_output([*git, "rev-list", "--reverse", "main"], text=True).split()
