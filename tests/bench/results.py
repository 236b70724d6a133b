"""What a result file with many tests costs a daemon as its history grows, beside xmllint merely parsing it.

The exit status is 1 if the last reports take much longer than the first.
"""

import argparse
import random
import statistics
import sys
import time

from large_database import PLATFORMS, junit
from stopwatch import measure, scratch_heisen

WINDOWS, MOST_SLOWDOWN = 5, 1.5


def send(daemon, rng, options, run):
    """Seconds for one report, in which a few tests fail."""
    failing = {test: test for test in rng.sample(range(options.tests), 3)}
    body = junit(failing, (test for test in range(options.tests) if test not in failing))
    start = time.perf_counter()
    daemon.call("POST", "/reports", body, run=run, platform=rng.choice(PLATFORMS))
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=10_000)
    parser.add_argument("--reports", type=int, default=500)
    options = parser.parse_args()
    rng, each, medians = random.Random(1), options.reports // WINDOWS, []
    with scratch_heisen() as heisen:
        sample = heisen.home / "results.xml"
        sample.write_text(junit({}, range(options.tests)))
        peer = statistics.median(measure(["xmllint", "--noout", sample])[0] for _ in range(5))
        daemon = heisen.serve()
        print(f"xmllint: {peer * 1000:.0f} ms\n{'reports':>8}{'ms':>7}{'ratio':>7}{'file MB':>9}")
        for window in range(WINDOWS):
            medians.append(statistics.median(send(daemon, rng, options, window * each + n) for n in range(each)))
            ((size,),) = heisen.sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            print(f"{(window + 1) * each:>8,}{medians[-1] * 1000:>7.0f}{medians[-1] / peer:>7.1f}{size / 1e6:>9.1f}",
                  flush=True)
    return medians[-1] > MOST_SLOWDOWN * medians[0]


if __name__ == "__main__":
    sys.exit(main())
