"""heisen ingest on logs and result files of several kinds and sizes, beside ripgrep looking for a few failures."""

import random
import subprocess

from stopwatch import interleaved, measure, scratch_heisen
from support.planted import FAILURE
from support.programs import BUILD

PATTERNS = ["Assertion .*failed", r"Assert failure\(", r"Fatal signal \d+", "Unhandled [Ee]xception", r"\w+Sanitizer",
            "panicked at", "panic: ", r"Traceback \(most", "Exception in thread", "Check failed", "fatal error",
            "Segmentation fault", r"\[ +FAILED +\]", "--- FAIL", r"\[FAIL\]", "runtime error: ", "timed out", "Aborted"]
WORDS = "cache socket parser error timeout signal fatal assert queue stream exception panic thread failure".split()
KINDS = {
    "build log": ["[{n}/9000] Compiling src/{a}/{b}_{c}.cc", "warning: unused variable '{a}_{b}' at src/{c}.cc:{n}"],
    "test log": ["2026-05-06T07:08:09.{n:07}Z [ RUN      ] {a}.{b}_{c}/{n}",
                 "tests/test_{a}.py::test_{b}_{c} PASSED [{n}]"],
    "service log": ['time=2026-05-06T07:08:09Z level=info msg="{a} {b}" {c}={n}',
                    "I0506 07:08:09.{n} {a}.go:12] {b} {c}"],
}


def write_log(path, shapes, megabytes):
    rng = random.Random(5)
    lines = [rng.choice(shapes).format(n=rng.randrange(10**6), a=rng.choice(WORDS), b=rng.choice(WORDS),
                                       c=rng.choice(WORDS))
             + "\n" for _ in range(50_000)]
    with path.open("w") as file:
        while file.tell() < megabytes * 10**6:
            file.writelines(rng.choices(lines, k=500))
        file.write(FAILURE + "\n")


def write_junit(path, tests):
    path.write_text("<testsuite>" + "".join(f'<testcase classname="suite{n // 50}" name="test_{n}" time="0.1"/>\n'
                                            for n in range(tests)) +
                    f'<testcase name="last"><failure><![CDATA[{FAILURE}]]></failure></testcase></testsuite>')


def compare(heisen, daemon, title, path):
    def ingest(env):
        return lambda round: measure([BUILD / "heisen", "ingest", "--run", f"{title} {round} {bool(env)}", path],
                                     env=heisen.env | env)
    search = ["rg", "-c", "-z", *(word for pattern in PATTERNS for word in ("-e", pattern)), path]
    (ours, memory), (remote, _), (theirs, _) = interleaved(5, ingest({}), ingest(daemon.client_env),
                                                           lambda _: measure(search))
    print(f"{title:<28}{ours * 1000:>9.0f}{memory:>7.0f}{remote * 1000:>11.0f}{theirs * 1000:>9.0f}"
          f"{ours / theirs:>8.2f}", flush=True)


def main():
    with scratch_heisen() as heisen:
        daemon = heisen.serve()
        path = heisen.home / "input"
        print(f"{'input':<28}{'ms':>9}{'MB':>7}{'HTTP ms':>11}{'rg ms':>9}{'ratio':>8}")
        for kind, megabytes in [("test log", 0.1), ("test log", 2000)] + [(kind, 200) for kind in KINDS]:
            write_log(path, KINDS[kind], megabytes)
            compare(heisen, daemon, f"{kind}, {megabytes} MB", path)
        subprocess.run(["gzip", "-1", path], check=True)
        compare(heisen, daemon, "the same, gzipped", path.with_suffix(".gz"))
        for tests in (100, 100_000):
            write_junit(path, tests)
            compare(heisen, daemon, f"JUnit, {tests:,} tests", path)


if __name__ == "__main__":
    main()
