"""Hits in a second on races that CPython 3.11.2 really has: plain, and under the pauses that heisen learns."""

import argparse
import re
import shlex
import shutil
import subprocess

from stopwatch import scratch_heisen

# CPython's issue 108987, in C: a thread that starts late uses a state that the interpreter has freed as it exits.
LATE_THREAD = "import _thread\n_thread.start_new_thread(int, ())\n"
# In Python: at exit, the pool is woken through a pipe that its own thread may be closing. This only prints the error.
CLOSED_PIPE = """from concurrent.futures import ProcessPoolExecutor
pool = ProcessPoolExecutor(1)
pool.submit(int).result()
pool.shutdown(wait=False)
"""
# A harness that prints a crash's frames. It needs the kernel to write cores into the working folder.
DUMPING = ["sh", "-c", "ulimit -c unlimited; cd $TMPDIR; $OLDPWD/python3.11d $OLDPWD/case.py || "
           "! gdb -nx -batch -iex 'set auto-load off' -ex bt $OLDPWD/python3.11d core*"]
# A copy of the interpreter in the test's folder is the project's own code, so its lines are tried.
CASES = {
    "late thread": (LATE_THREAD + "import argparse\n", ["/usr/bin/python3.11d", "case.py"]),
    "late thread, by lines": (LATE_THREAD + "import argparse\n", ["./python3.11d", "case.py"]),
    "late thread, from a log": (LATE_THREAD + "import argparse\n", DUMPING),
    "late thread, at once": (LATE_THREAD, ["/usr/bin/python3.11d", "case.py"]),
    "closed pipe": (CLOSED_PIPE, ["sh", "-c", "! /usr/bin/python3.11 case.py 2>&1 | grep ."]),
}
REPLAYS = 40


def rate(hunt):
    """With no hit, the bound that holds 19 times in 20."""
    per_second = (hunt["hits"] or 3) / hunt["seconds"]
    return f"{hunt['hits']} of {hunt['runs']}, {'' if hunt['hits'] else 'under '}{per_second:.2g} a second"


def log_of_a_crash(heisen):
    """With nothing to do after the thread's start, the crash is common."""
    (heisen.home / "case.py").write_text(LATE_THREAD)
    (heisen.home / "cores").mkdir()
    runs = (subprocess.run(DUMPING, cwd=heisen.home, env=heisen.env | {"TMPDIR": "cores"}, capture_output=True)
            for _ in range(10_000))
    (heisen.home / "ci.log").write_bytes(next(run.stdout for run in runs if run.returncode))
    return "ci.log"


def measure(name, options):
    source, test = CASES[name]
    with scratch_heisen() as heisen:
        shutil.copy("/usr/bin/python3.11d", heisen.home)
        like = ["--like", log_of_a_crash(heisen)] if test is DUMPING else []
        (heisen.home / "case.py").write_text(source)
        plain = heisen.json("repro", "--jobs", 1, "--runs", options.runs, "--db", "plain.db", "--", *test)
        print(f"{name}\n  plain   {rate(plain)}", flush=True)
        search = heisen.json("repro", "--jobs", 1, "--runs", 20, "--stress", "host", "--budget", options.budget, *like,
                             "--", *test)
        print(f"  search  {search['total_runs']} runs, {search['seconds']:.0f} s:", *search["stress"], flush=True)
        if search["hits"]:
            replay = shlex.split(re.sub(r"--runs \d+", f"--runs {REPLAYS}", search["command"], count=1))[2:]
            print(f"  replay  {rate(heisen.json('repro', '--jobs', 1, '--db', 'replay.db', *replay))}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--runs", type=int, default=500, help="plain runs")
    parser.add_argument("--budget", default="3m", help="of each search")
    options = parser.parse_args()
    for name in options.cases:
        measure(name, options)


if __name__ == "__main__":
    main()
