"""A suite of 300 tests, in which one fails only after two others. Its luck comes from a seed."""

import random

from support.planted import FAILURE, write_history

RUNNER = """#!/bin/sh
echo >> runs
exec awk -v run=$(wc -l < runs) -v only="$1" '
    only && $0 != only {{ next }}
    $0 == "{first}" {{ state = 1 }}
    $0 == "{second}" && state {{ state = 2 }}
    $0 == "{cleaner}" {{ state = 0 }}
    $0 == "{hunted}" && state == 2 && substr("{luck}", run % 4000 + 1, 1) == 1 {{
        print "suite: src/queue.c:41: queue_pop: Assertion `q->size > 0\\047 failed."
        exit 1
    }}' "${{HEISEN_TESTS:-names}}"
"""


class Ordered:
    """./run NAME runs one test, and ./run those of HEISEN_TESTS or all. A polluted run fails at that rate."""

    def __init__(self, folder, seed, rate=0.5):
        rng = random.Random(seed)
        names = [f"test_{n}" for n in range(300)]
        cleaner, first, second, hunted = (names[n] for n in sorted(rng.sample(range(300), 4)))
        luck = "".join("01"[rng.random() < rate] for _ in range(4000))
        (folder / "names").write_text("".join(f"{name}\n" for name in names))
        (folder / "run").write_text(RUNNER.format(first=first, second=second, cleaner=cleaner, hunted=hunted,
                                                  luck=luck))
        (folder / "run").chmod(0o755)
        self.hunted, self.polluters = hunted, [first, second]

    def arguments(self, list_tests="cat names", neighbours="./run"):
        return ["--test-name", self.hunted, "--list-tests", list_tests, "--neighbours", neighbours, "--minimise",
                "--runs", 20, "--jobs", 1, "--", "./run", self.hunted]


def hunt_on_fleet(heisen, polluter):
    """A daemon hunts a test that fails after the polluter, which a commit added. Returns it, the cluster, and that."""
    run = ('#!/bin/sh\nawk -v only="$1" \'only && $0 != only { next } /^spoils/ { spoilt = 1 }\n'
           '$0 == "victim" && spoilt { exit 1 }\' "${HEISEN_TESTS:-names}" || ! cat failure\n')
    commits = write_history(heisen.home / "suite", [
        {"run": run, "failure": FAILURE, "names": "a\nb\nvictim\nz\n"}, {"notes": "1"},
        {"names": f"a\n{polluter}\nb\nvictim\nz\n"}, {"notes": "2"}])
    daemon = heisen.serve({"pools": {}, "projects": {"default": {
        "repository": str(heisen.home / "suite"), "branches": ["main"], "test": './run "$HEISEN_TEST"',
        "neighbours": "./run", "list_tests": "cat names", "hunts": {"measure_runs": 4}}}})
    daemon.worker("one")
    report = f'<testsuite><testcase name="victim"><failure>{FAILURE}</failure></testcase></testsuite>'
    return daemon, daemon.wait_for_hunts(daemon.report(report, commit=commits[-1], branch="main")), commits[2]
