"""heisen bisect on a race that a plain loop shows once in 1,000 runs, with pauses and without.

Each trial is a history of 64 commits that move and reword the race's lines. The aim is the right commit in under 1,000
runs, at a twentieth of the machine time that it takes without pauses.
"""

import argparse
import random
import statistics
import sys

from stopwatch import scratch_heisen
from support.raced import FAILURE, Raced

COMMITS, PERIOD = 64, 1000
MOST_RUNS, LEAST_GAIN = 1000, 20


def bisect(seed, stress):
    """Whether the answer is right, its runs, and its machine time."""
    culprit = random.Random(seed).randrange(2, COMMITS - 2)
    with scratch_heisen() as heisen:
        raced = Raced(heisen.home / "raced", COMMITS, culprit, stalls=0, period=PERIOD, seed=seed)
        (log := heisen.home / "ci.log").write_text(FAILURE)
        answer = raced.hunt(heisen, "bisect", "--jobs", 1, "--good", raced.commits[0], "--like", log,
                            "--stress", stress, "--budget", "15m")
        is_right = answer["verdict"] == "culprit" and answer["commits"] == [raced.commits[culprit]]
        print(f"{seed:>5}{stress:>8}{str(is_right):>7}{answer['runs']:>8}{answer['seconds']:>9.1f}", flush=True)
        return is_right, answer["runs"], answer["seconds"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=3)
    seeds = range(parser.parse_args().trials)
    print(f"{'trial':>5}{'stress':>8}{'right':>7}{'runs':>8}{'seconds':>9}")
    rights, runs, seconds = zip(*(bisect(seed, "host") for seed in seeds))
    _, _, plain_seconds = zip(*(bisect(seed, "none") for seed in seeds))
    gain = statistics.mean(plain_seconds) / statistics.mean(seconds)
    print(f"with pauses: {sum(rights)} of {len(seeds)} right, in at most {max(runs)} runs, "
          f"and {gain:.0f} times less machine time")
    return 0 if all(rights) and max(runs) < MOST_RUNS and gain >= LEAST_GAIN else 1


if __name__ == "__main__":
    sys.exit(main())
