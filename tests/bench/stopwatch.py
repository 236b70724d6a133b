"""Times whole programs."""

import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support.programs import Heisen


@contextmanager
def scratch_heisen():
    with tempfile.TemporaryDirectory(prefix="heisen-bench-") as folder:
        heisen = Heisen(Path(folder))
        try:
            yield heisen
        finally:
            for process in reversed(heisen.processes):
                process.kill()


def measure(command, **options):
    """Seconds on the clock, and peak megabytes."""
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True, **options)
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1000


def interleaved(rounds, *contestants):
    """The median of each figure that each contestant returns. They take turns, so that drift favours none."""
    results = [[contestant(round) for contestant in contestants] for round in range(rounds)]
    return [tuple(map(statistics.median, zip(*own))) for own in zip(*results)]
