"""Runs of a trivial test in a second: heisen repro and the fleet, beside golang-stress."""

import re
import subprocess
import time

from stopwatch import interleaved, measure, scratch_heisen
from support.planted import write_history
from support.programs import BUILD

RUNS = 15_000
PEER_REPORT_S = 5  # when golang-stress prints its count


def peer(slots):
    output = subprocess.run(["timeout", str(PEER_REPORT_S + 0.3), "golang-stress", "-p", str(slots), "/bin/true"],
                            capture_output=True, text=True).stdout
    return (int(re.search(r"(\d+) runs so far", output)[1]) / PEER_REPORT_S,)


def repro(heisen, slots):
    seconds, _ = measure([BUILD / "heisen", "repro", "--jobs", slots, "--runs", RUNS, "--", "/bin/true"],
                         env=heisen.env,
                         cwd=heisen.home)
    return (RUNS / seconds,)


def fleet(heisen, daemon):
    start = time.perf_counter()
    (cell,) = heisen.json("nightly", env=daemon.client_env)["cells"]
    return (cell["runs"] / (time.perf_counter() - start),)


def main():
    print(f"{'slots':<7}{'repro':>8}{'nightly':>9}{'stress':>8}{'ratio':>7}")
    for slots in (1, 2):
        with scratch_heisen() as heisen:
            write_history(heisen.home / "project", [{"file": "text"}])
            daemon = heisen.serve({"projects": {"default": {"repository": "project", "test": ["/bin/true", "{test}"],
                                                            "nightly": {"runs": RUNS}}}})
            daemon.worker("one", slots=slots)
            (ours,), (remote,), (theirs,) = interleaved(3, lambda _: repro(heisen, slots),
                                                        lambda _: fleet(heisen, daemon),
                                                        lambda _: peer(slots))
            print(f"{slots:<7}{ours:>8.0f}{remote:>9.0f}{theirs:>8.0f}{ours / theirs:>7.2f}", flush=True)


if __name__ == "__main__":
    main()
