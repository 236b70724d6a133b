"""Projects whose flake is planted outside their own commits: in a submodule, a companion or a toolchain.

As in planted.py, every third run that can fail does.
"""

import random

from support.planted import FAILURE, Gitlink, write_history

BUILD = "./build.sh"


def script(ledger, condition, state):
    """state is shell that prints what tells one build from another."""
    ledger.mkdir(parents=True, exist_ok=True)
    return f"""#!/bin/sh
turns="{ledger}/$({state} | cksum | cut -d' ' -f1)"
if {condition} && [ $(($(flock "$turns" sh -c 'echo >> "$0"; wc -l < "$0"' "$turns") % 3)) = 0 ]; then
    cat >&2 <<'END'
{FAILURE}
END
    exit 134
fi
"""


def library(path, count, culprit, needs=lambda index: 0, **dates):
    """Its state says whether it is bad, and which interface it needs of the project."""
    return write_history(path, [{"state": f"{index} {'bad' if index >= culprit else 'good'} needs={needs(index)}\n"}
                                for index in range(count)], **dates)


class WithSubmodule:
    """The project moves lib by six of its commits at a time."""

    def __init__(self, folder, seed):
        index = random.Random(seed).randrange(1, 25)
        inner = library(folder / "lib", 25, index)
        self.path = folder / "project"
        first = {".gitmodules": f'[submodule "lib"]\npath = lib\nurl = {folder / "lib"}\n', ".gitignore": "built\n",
                 "build.sh": "#!/bin/sh\ncat version lib/state > built\n",
                 "test.sh": script(folder / "ledger", "grep -q bad built", "cat built")}
        moves = [{"version": f"{n}\n", "lib": Gitlink(inner[n // 3 * 6])} for n in range(14)]
        self.commits = write_history(self.path, [first | moves[0], *moves[1:]])
        self.inner_culprit, self.culprit = inner[index], self.commits[-(-index // 6) * 3]


class WithCompanions:
    """All three repositories move. Halfway, gc starts to need what the project has just gained."""

    def __init__(self, folder, seed, guilty=None):
        rng = random.Random(seed)
        self.guilty, index = guilty or rng.choice(["gc", "jit"]), rng.randrange(1, 12)
        self.folder, self.path = folder, folder / "project"
        culprits = {name: index if name == self.guilty else 99 for name in ("project", "gc", "jit")}
        self.commits = {
            "gc": library(folder / "gc", 12, culprits["gc"], lambda n: int(n >= 6), start=200),
            "jit": library(folder / "jit", 12, culprits["jit"], start=400),
            "project": write_history(self.path, [{
                "state": f"{n} {'bad' if n >= culprits['project'] else 'good'} offers={int(n >= 6)}\n",
                ".gitignore": "built\n",
                "build.sh": "#!/bin/sh\ngrep -q needs=0 gc/state || grep -q offers=1 state || exit 1\n"
                            "cat state gc/state jit/state > built\n",
                "test.sh": script(folder / "ledger", "grep -q bad built", "cat built")} for n in range(12)])}
        self.culprit = self.commits[self.guilty][index]
        self.options = ["--good", self.commits["project"][0], "--companion", f"../gc={self.commits['gc'][0]}..main",
                        "--companion", folder / "jit"]


class WithToolchains:
    """The build uses $CC, of which there are eight versions."""

    def __init__(self, folder, seed):
        index = random.Random(seed).randrange(1, 8)
        self.values = [f"compiler-release-{n}" for n in range(8)]
        self.path, self.culprit = folder / "project", f"CC={self.values[index]}"
        self.commits = write_history(self.path, [{
            "version": f"{n}\n", ".gitignore": "built\n", "build.sh": '#!/bin/sh\necho "${CC##*-}" > built\n',
            "test.sh": script(folder / "ledger", f"[ $(cat built) -ge {index} ]", "cat version built")}
            for n in range(4)])


def bisect(heisen, project, *options):
    return heisen.json("bisect", "--build", BUILD, *options, "--", "./test.sh", cwd=project.path)
