"""Git repositories with a planted flake.

The flake has no luck in it: at a bad commit, every `period`th run that can fail does, from an offset that the seed
gives. So no streak of passes can mislead a search, and the tests that rest on it are not flaky themselves.
"""

import random
import subprocess

FAILURE = "suite: src/queue.c:41: queue_pop: Assertion `q->size > 0' failed."
OTHER_FAILURE = "suite: src/socket.c:77: socket_accept: Assertion `backlog > 0' failed."

TEST_SCRIPT = """#!/bin/sh
. ./{state}
echo run >> "{ledger}/$version"
count() {{ flock "$1" sh -c 'echo run >> "$0"; wc -l < "$0"' "$1"; }}
if {condition} && turn=$(count "{ledger}/turns-$version") &&
    [ "$period" -gt 0 ] && [ $(((turn + offset) % period)) = 0 ]; then
    cat >&2 <<'END'
{failure}
END
    exit 134
fi
{on_pass}
"""


def git(repository, *arguments, **options):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(["git", "-C", repository, *identity, *arguments], check=True, capture_output=True, text=True,
                          **options).stdout.strip()


class Gitlink(str):
    """A submodule's commit."""


def write_history(path, commits, branch="main", start=0):
    """Each commit is {path: text, Gitlink, or None to delete}, or that and its parents' indexes. Returns the ids."""
    stream = []
    for index, commit in enumerate(commits):
        files, parents = commit if isinstance(commit, tuple) else (commit, [index - 1] if index else [])
        message = f"Change {index}"
        stream.append(f"commit refs/heads/{branch}\nmark :{index + 1}\n"
                      f"committer Test <test@example.invalid> {1_700_000_000 + start + 600 * index} +0000\n"
                      f"data {len(message)}\n{message}\n")
        stream += [f"{word} :{parent + 1}\n" for word, parent in zip(("from", "merge"), parents)]
        for name, text in files.items():
            stream.append(f"D {name}\n" if text is None else
                          f"M 160000 {text} {name}\n" if isinstance(text, Gitlink) else
                          f"M {755 if text.startswith('#!') else 644} inline {name}\n"
                          f"data {len(text.encode())}\n{text}\n")
    path.mkdir(parents=True, exist_ok=True)
    marks = path / ".git" / "marks"
    git(path, "init", "-q", "-b", branch)
    git(path, "fast-import", "--quiet", "--force", f"--export-marks={marks}", input="".join(stream))
    git(path, "reset", "-q", "--hard")
    by_mark = dict(line.split() for line in marks.read_text().splitlines())
    return [by_mark[f":{index + 1}"] for index in range(len(commits))]


class Planted:
    """./build.sh and ./test.sh, over a straight history.

    condition is shell that must also hold for a run to fail; broken lists the commits that do not build; added is the
    first commit with the test; fixed is the first that passes again; changes adds files, by commit.
    """

    def __init__(self, folder, commits=24, culprit=None, seed=1, period=2, condition="true", failure=FAILURE,
                 broken=(), added=0, fixed=None, needs_build=True, on_pass="echo passed", changes=None):
        rng = random.Random(seed)
        self.path, self.ledger = folder / "repository", folder / "ledger"
        self.ledger.mkdir(parents=True)
        self.culprit_index = rng.randrange(2, commits - 2) if culprit is None else culprit
        history = []
        for index in range(commits):
            bad = self.culprit_index <= index < (fixed or commits)
            build = "echo 'error: no such type'; exit 1" if index in broken else "cp state state.built"
            files = {"state": f"version={index} period={period if bad else 0} offset={rng.randrange(period)}\n",
                     "build.sh": f"#!/bin/sh\necho {index} >> {self.ledger}/builds\n{build}\n",
                     ".gitignore": "*.built\n"}
            if index == added:
                files["test.sh"] = TEST_SCRIPT.format(state="state.built" if needs_build else "state", failure=failure,
                                                      ledger=self.ledger, condition=condition, on_pass=on_pass)
            history.append(files | (changes or {}).get(index, {}))
        self.commits = write_history(self.path, history)
        self.culprit = self.commits[self.culprit_index]
        self.good, self.bad = self.commits[0], self.commits[-1]
        self.project = {"repository": str(self.path), "branches": ["main"], "build": "./build.sh", "test": "./test.sh",
                        "hunts": {"measure_runs": 20}}

    def _lines(self, pattern):
        return sum(len(path.read_text().splitlines()) for path in self.ledger.glob(pattern))

    def runs(self):
        """How often the test really ran."""
        return self._lines("[0-9]*")

    def builds(self):
        return self._lines("builds")
