"""Real flakes of public projects, with and without each way to shake them.

scripts/bench flakes FOLDER, where FOLDER has clones from GitHub of nodejs/undici, jonboulle/clockwork and spf13/pflag.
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


# Each has its clone, its commit, the scenarios to try one by one, its runs, and the rest of the command.
FLAKES = [
    ("undici", "v7.15.0", ["none", "host:fast_clock", "host:shifted_clock", "host:freeze"], 40,
     ["--match", "strictly equal", "--", "node", "test/interceptors/cache-fastimers-fix.js"]),
    ("clockwork", "138fb988ed26^", ["none", "go:many_threads", "go:race", "host:freeze", "host:pauses"], 300,
     [*GO_BUILD, "--match", "wrong tick time", "--", "./suite.test", "-test.run", "TestFakeTickerTick$"]),
    ("pflag", "5fdac2d", ["none"], 20, order("TestBoolP")),
    ("pflag", "5fdac2d", ["none"], 20, order("TestEverything")),
]


def measure(clone, commit, scenario, runs, arguments):
    with scratch_heisen() as heisen:
        stress = scenario
        if ":" in scenario:
            stress = heisen.home / "only.yaml"
            stress.write_text("{{extends: {}, only: [{}]}}".format(*scenario.split(":")))
        return heisen.json("repro", "--commit", commit, "--stress", stress, "--runs", runs, "--jobs", 1, *arguments,
                           cwd=clone)


def main():
    if len(sys.argv) < 2:
        print(__doc__)
        return
    for name, commit, scenarios, runs, arguments in FLAKES:
        for scenario in scenarios if name in (sys.argv[2:] or [name]) else []:
            answer = measure(Path(sys.argv[1], name), commit, scenario, runs, arguments)
            print(f"{name:10}{scenario:20}{answer['hits']:>4} of {answer['runs']:<4} after {answer['total_runs']} runs",
                  *answer["stress"], *answer.get("polluters", []), flush=True)


if __name__ == "__main__":
    main()
