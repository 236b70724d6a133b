#!/usr/bin/python3
"""How many 4 KB failure reports a daemon stores in a second, beside its own /healthz. Needs wrk.

The exit status is 1 if the rate is under both 5,000 a second and a tenth of /healthz, or falls as the database grows.
"""

import argparse
import random
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.programs import BUILD, Heisen  # noqa: E402

LOG_BYTES = 4096
TARGET_PER_S, TARGET_SHARE_OF_HEALTHZ, LEAST_LATE_SHARE = 5000, 0.1, 0.8
WORDS = ("alloc block buffer cache channel chunk class code commit cursor entry frame graph handle heap index layout "
         "lock loop method module node object page parser pool queue range region scope slot socket stack stream "
         "table thread token type value window").split()


def name(rng, words=2):
    return "".join(word.title() for word in rng.sample(WORDS, words))


def failure(rng):
    """One bug, as its runtime prints it."""
    frames = [(name(rng), name(rng), rng.randrange(20, 3000)) for _ in range(8)]
    (owner, method, line), check = frames[0], f"{rng.choice(WORDS)}->{rng.choice(WORDS)} != nullptr"
    return rng.choice([
        f"runner: src/{owner.lower()}.cpp:{line}: void {owner}::{method}(): Assertion `{check}' failed.\nAborted\n",
        f"Assert failure(PID @ [0x000@], Thread: @ [0x@]): {check}\n"
        f"    File: /src/coreclr/jit/{owner.lower()}.cpp:{line}\n    Image: /builds/@/corerun\n",
        f"Exception in thread \"main\" java.lang.IllegalStateException: {method} was closed after @ ms\n"
        + "".join(f"\tat org.sample.{a}.do{b}({a}.java:{n})\n" for a, b, n in frames),
        f"--- FAIL: Test{owner}{method} (0.@s)\n    {owner.lower()}_test.go:{line}: got @, want 0\nFAIL\n",
        "Traceback (most recent call last):\n"
        + "".join(f"  File \"/ci/@/{a.lower()}.py\", line {n}, in {b.lower()}\n    go()\n" for a, b, n in frames[:5])
        + f"KeyError: '{method}'\n",
        "==@==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020000@ at pc 0x55@ bp 0x7ffc@ sp 0x7ffc@\n"
        + "".join(f"    #{i} 0x55@ in {a}::{b}() /src/{a.lower()}.cc:{n}:7\n" for i, (a, b, n) in enumerate(frames)),
    ])


def log(rng):
    end = failure(rng)
    text = "starting job @\n" + rng.choice(["", "", "export DOTNET_GCStress=0xC\n", "export DOTNET_JitStress=2\n"])
    while len(text + end) + 4 * (text + end).count("@") < LOG_BYTES:
        text += f"[00:{rng.randrange(60):02}] {name(rng, 3)}: {' '.join(rng.sample(WORDS, 4))} in @ us\n"
    return text + end


def load(daemon, options, *arguments):
    """Replies, replies a second, the daemon's microseconds of CPU for each, and the 99th percentile of their delay."""
    before = daemon.process.cpu_seconds()
    output = subprocess.run(["wrk", "-t1", f"-c{options.connections}", f"-d{options.window}s", "--timeout", "60s",
                             "--latency", *map(str, arguments)], check=True, capture_output=True, text=True).stdout
    if "Non-2xx" in output or "Socket errors" in output:
        sys.exit(f"some requests failed:\n{output}{daemon.process.output()[-2000:]}")
    replies, rate, delay = (re.search(pattern, output)[1]
                            for pattern in (r"(\d+) requests in", r"Requests/sec:\s*(\S+)", r"\n +99% +(\S+)"))
    cpu_us = (daemon.process.cpu_seconds() - before) * 1e6
    return int(replies), float(rate), cpu_us / max(1, int(replies)), delay


def measure(heisen, options):
    rng = random.Random(1)
    logs = heisen.home / "logs"
    logs.write_text("".join(log(rng) + "\0" for _ in range(options.bugs)))
    daemon, token = heisen.serve(), heisen.token("report")
    _, healthz, cpu_us, _ = load(daemon, options, daemon.url + "/healthz")
    print(f"/healthz: {healthz:,.0f} a second, {cpu_us:.0f} us of CPU each\n")

    print(f"{'reports':>10} {'a second':>9} {'CPU us':>7} {'99% delay':>10} {'file MB':>8}")
    total, rates = 0, []
    while total < options.reports and len(rates) * options.window < options.seconds:
        replies, rate, cpu_us, delay = load(daemon, options, "-s", Path(__file__).with_suffix(".lua"), daemon.url, "--",
                                            logs, token, len(rates) + 1)
        total += replies
        rates.append(rate)
        size_mb = heisen.db.stat().st_size / 1e6
        print(f"{total:>10,} {rate:>9,.0f} {cpu_us:>7.0f} {delay:>10} {size_mb:>8.0f}", flush=True)

    daemon.process.kill()
    ((stored,),) = heisen.sql("SELECT count(DISTINCT report_id) FROM failures")
    ((clusters,),) = heisen.sql("SELECT count(*) FROM clusters")
    if stored < total:
        sys.exit(f"{total} reports were acknowledged, but only {stored} have a stored failure")
    fifth = max(1, len(rates) // 5)
    rate, late_share = statistics.mean(rates), statistics.mean(rates[-fifth:]) / statistics.mean(rates[:fifth])
    print(f"\n{rate:,.0f} reports a second in {clusters:,} clusters: {rate / healthz:.2f} of /healthz. "
          f"The last fifth ran at {late_share:.2f} of the first.")
    return rate >= min(TARGET_PER_S, healthz * TARGET_SHARE_OF_HEALTHZ) and late_share >= LEAST_LATE_SHARE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default, meaning in [("reports", 1_000_000, "stop after this many"),
                                     ("seconds", 600, "or after this long"), ("window", 10, "seconds for each line"),
                                     ("connections", 64, "clients at once"), ("bugs", 2000, "distinct failures")]:
        parser.add_argument(f"--{option}", type=int, default=default, help=f"{meaning} ({default})")
    parser.add_argument("--folder", default=BUILD, help="for the database; on a real disk, or syncs cost nothing")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as home:
        heisen = Heisen(Path(home).resolve())
        try:
            return 0 if measure(heisen, options) else 1
        finally:
            for process in heisen.processes:
                process.kill()


if __name__ == "__main__":
    sys.exit(main())
