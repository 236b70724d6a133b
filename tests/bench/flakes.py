"""Real flakes of public projects, with and without each way to shake them.

scripts/bench flakes FOLDER, where FOLDER has clones from GitHub of nodejs/undici, jonboulle/clockwork and spf13/pflag.
Further arguments choose among those. It needs node, Go and libfaketime.
"""

import sys
from pathlib import Path

from stopwatch import scratch_heisen

ONLY = '${HEISEN_TESTS:+$(paste -sd "|" "$HEISEN_TESTS")}'
GO_BUILD = ["--build", "go test -c -vet=off -o suite.test"]


def order(test):
    return [*GO_BUILD, "--test-name", test, "--minimise", "--list-tests", "./suite.test -test.list ^Test",
            "--neighbours", f'only={ONLY}; ./suite.test -test.v -test.shuffle=on -test.run "^(${{only:-Test.*}})$"',
            "--", "./suite.test", "-test.v", "-test.run", f"^{test}$"]


# Each has its clone, its commit, the ways to shake it, its runs, and the rest of the command.
FLAKES = [
    ("undici", "v7.15.0", ["", "--host clock_speed=5", "--host freeze=4"], 40,
     ["--match", "strictly equal", "--", "node", "test/interceptors/cache-fastimers-fix.js"]),
    ("clockwork", "138fb988ed26^", ["", "--stress go", "--stress host --budget 1m"], 300,
     [*GO_BUILD, "--match", "wrong tick time", "--", "./suite.test", "-test.run", "TestFakeTickerTick$"]),
    ("pflag", "5fdac2d", [""], 20, order("TestBoolP")),
    ("pflag", "5fdac2d", [""], 20, order("TestEverything")),
]


def main():
    if len(sys.argv) < 2:
        print(__doc__)
        return
    for name, commit, ways, runs, arguments in FLAKES:
        for way in ways if name in (sys.argv[2:] or [name]) else []:
            with scratch_heisen() as heisen:
                answer = heisen.json("repro", "--commit", commit, *way.split(), "--runs", runs, "--jobs", 1, *arguments,
                                     cwd=Path(sys.argv[1], name))
            print(f"{name:10}{way:26}{answer['hits']:>4} of {answer['runs']:<4} {answer['total_runs']} runs in all",
                  *answer["stress"], *answer.get("polluters", []), flush=True)


if __name__ == "__main__":
    main()
