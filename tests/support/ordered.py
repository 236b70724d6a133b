"""A suite of 300 tests, in which one fails only after two others. Its luck comes from a seed."""

import random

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
