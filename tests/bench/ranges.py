"""heisen bisect on histories with merges, from 100 to 100,000 commits, beside git bisect run.

The test is trivial and always fails from the culprit on, which is all that git bisect can handle. So this shows each
tool's own time, and what heisen pays for not being told that the failure is certain.
"""

import random
import re
import time

from stopwatch import scratch_heisen
from support.planted import git, write_history

TEST = ["sh", "-c", "! grep -q bad state"]


def merged_history(count, rng):
    culprit, commits, bad, mainline = rng.randrange(count // 4, count - 20), [], set(), 0

    def add(parents):
        if len(commits) == culprit or bad.intersection(parents):
            bad.add(len(commits))
        commits.append(({"state": f"{len(commits)} {'bad' if len(commits) in bad else 'good'}\n"}, parents))
        return len(commits) - 1

    add([])
    while len(commits) < count:
        side = mainline
        for _ in range(rng.choice([0, 0, 2, 5])):
            side = add([side])
        mainline = add([mainline]) if side == mainline else add([add([mainline]), side])
    return commits, culprit


def main():
    print(f"{'commits':>8}{'seconds':>9}{'runs':>6}{'right':>7}{'git s':>8}{'runs':>6}")
    for count in (100, 10_000, 100_000):
        with scratch_heisen() as heisen:
            project = heisen.home / "project"
            history, culprit = merged_history(count, random.Random(count))
            commits = write_history(project, history)
            start = time.perf_counter()
            answer = heisen.json("bisect", "--jobs", 1, "--good", commits[0], "--", *TEST, cwd=project)
            middle = time.perf_counter()
            git(project, "bisect", "start", "main", commits[0])
            steps = len(re.findall("^running", git(project, "bisect", "run", *TEST), re.MULTILINE))
            print(f"{count:>8}{middle - start:>9.2f}{answer['runs']:>6}"
                  f"{str(answer['commits'] == [commits[culprit]]):>7}"
                  f"{time.perf_counter() - middle:>8.2f}{steps:>6}", flush=True)


if __name__ == "__main__":
    main()
