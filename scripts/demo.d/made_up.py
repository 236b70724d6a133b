"""A made-up language runtime with weeks of CI history, for the web pages to show.

None of it is real: its tests are a script that rolls dice, and its platforms are all this machine. One table of bugs
decides both what the script does at each commit and what the reports say, so hunts find what the history suggests.
"""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape

import repository

NAME = "made-up"
DAYS = 35
COMMITS_PER_DAY = 6
ARCHES = ["x86-64", "x86", "arm64", "arm"]
SCENARIOS = {"gcstress0xc": ("DOTNET_GCStress", "0xC"), "jitstress2": ("DOTNET_JitStress", "2"),
             "no_tiering": ("DOTNET_TieredCompilation", "0")}
AREAS = ["jit/lower", "jit/importer", "jit/codegen", "gc/sweep", "vm/loader", "vm/stubs", "libs/text", "libs/json"]
VERBS = ["Simplify", "Speed up", "Tidy", "Trim allocations in", "Add checks to", "Fix a warning in"]
STEADY_TESTS = ["GC.Handles.Weak", "JIT.Inlining.Generics", "JIT.Simd.Shuffle", "Loader.Unload", "Text.Utf8.Decode"]


@dataclass
class Bug:
    test: str
    output: str
    rate: float
    arches: list[str] = field(default_factory=lambda: ARCHES)
    stressed: dict[str, float] = field(default_factory=dict)  # the rate under a scenario
    days: tuple[int, int] = (0, DAYS)  # it comes at the start of the first, and goes at the start of the last
    change: str = ""  # the subject of the commit that brings it
    hunted: bool = False

    def rate_in(self, arch: str, scenario: str | None) -> float:
        return self.stressed.get(scenario or "", self.rate) if arch in self.arches else 0

    def script(self) -> str:
        """For test.sh, which has set $test and $roll."""
        lines = [f"rate={self.rate * 1000:.0f}"]
        lines += [f'[ -z "${SCENARIOS[name][0]}" ] || rate={rate * 1000:.0f}' for name, rate in self.stressed.items()]
        return "\n".join([*lines, f'case "$test/$HEISEN_ARCH" in {"|".join(f"{self.test}/{a}" for a in self.arches)})',
                          '    [ "$roll" -ge $rate ] || { cat <<\'END\'; exit 134; }', self.output, "END", "esac", ""])


def assertion(expression: str, place: str) -> str:
    return f"Assert failure(PID 412 [0x0000019c], Thread: 415 [0x019f]): {expression}\n    File: /src/{place}"


def exception(text: str, *frames: str) -> str:
    return "\n".join([f"Unhandled exception. {text}", *(f"   at {frame}" for frame in frames)])


BUGS = [
    Bug("GC.Pinning.Compact", assertion("card_is_marked(card) || !is_pinned(object)", "gc/compact.cpp:1184"),
        0.14, ["arm64", "arm"], {"gcstress0xc": 0.55}, (21, DAYS), "Batch card marking during compaction", True),
    Bug("JIT.Loops.Hoist", assertion("Assertion failed 'tree->IsInvariant()' in 'Hoist:Sum(int[]):int' during "
                                     "'Hoist loop code' (IL size 58; hash 0x41c2b07e; FullOpts)", "jit/hoist.cpp:310"),
        0.02, ARCHES, {"jitstress2": 0.6, "no_tiering": 0.15}, (28, DAYS), "Hoist bounds checks out of loops", True),
    Bug("Net.Sockets.Reconnect", exception("System.Net.Sockets.SocketException (98): Address already in use",
                                           "Net.Listener.Bind(EndPoint local)", "Net.Sockets.Reconnect.Main()"), 0.06),
    Bug("Threading.Pool.Drain", exception("System.TimeoutException: The pool did not drain within 30 seconds",
                                          "Threading.Pool.WaitForIdle()", "Threading.Pool.Drain.Main()"),
        0.3, ["arm", "x86"], days=(31, DAYS), change="Let idle pool threads sleep longer"),
    Bug("Interop.Structs.ByValue", assertion("(offset % sizeof(double)) == 0", "vm/arm/callconv.cpp:227"),
        0.35, ["arm"], days=(6, 17), change="Pack small structs into registers"),
    Bug("Json.Writer.Parallel", exception("System.InvalidOperationException: Collection was modified",
                                          "Json.ConverterCache.Find(Type type)", "Json.Writer.Write(Object value)"),
        0.04, days=(12, DAYS), change="Share the converter cache between writers"),
    Bug("Json.Writer.Parallel", exception("System.NullReferenceException: Object reference not set",
                                          "Json.ConverterCache.Add(Type type)", "Json.Writer.Write(Object value)"),
        0.02, ["arm64", "arm"], days=(13, DAYS), change="Drop the converter cache's lock"),
    Bug("Tracing.Rundown", "rundown: tracing/buffer.c:88: buffer_flush: Assertion `used <= capacity' failed.", 0.015),
    Bug("IO.Files.Large", "cp: error writing 'out/large.bin': No space left on device", 0.2, ["x86"], days=(24, 26),
        change="Test files of over 4 GiB"),
]
TESTS = sorted({*STEADY_TESTS, *(bug.test for bug in BUGS)})
PLATFORMS = [f"linux-{arch}" for arch in ARCHES]

TEST_SCRIPT = """test=$1
sleep 0.02
for bug in bugs/*; do
    roll=$(($(od -An -N2 -tu2 /dev/urandom) % 1000))
    . "./$bug"
done
echo "$test passed"
"""
PROFILE = {"scenarios": {name: {"env": dict([setting])} for name, setting in SCENARIOS.items()}}
SETTINGS = {
    "repository": NAME, "branches": ["main"], "platforms": PLATFORMS, "test": ["sh", "test.sh", "{test}"],
    "stress": "./stress.json", "hunts": {"automatic": False, "budget": "5m", "measure_runs": 60},
    "nightly": {"tests": ["GC.Pinning.Compact", "JIT.Inlining.Generics", "JIT.Loops.Hoist"], "runs": 20},
}


def bugs_at(commit: int) -> list[Bug]:
    return [bug for bug in BUGS if bug.days[0] <= commit // COMMITS_PER_DAY < bug.days[1]]


def time_of(commit: int) -> int:
    return int(time.time() - (DAYS - commit / COMMITS_PER_DAY) * 86400)


def create(path: Path, rng: random.Random) -> list[str]:
    """Writes the repository, and returns its commits."""
    commits = []
    for index in range(DAYS * COMMITS_PER_DAY):
        area = rng.choice(AREAS)
        commit = repository.Commit(f"{rng.choice(VERBS)} {area}", time_of(index), {f"{area}.cpp": f"// {index}\n"})
        for number, bug in enumerate(BUGS):
            if index == bug.days[0] * COMMITS_PER_DAY:
                commit.files[f"bugs/{number}"], commit.message = bug.script(), bug.change
            elif index == bug.days[1] * COMMITS_PER_DAY:
                commit.files[f"bugs/{number}"], commit.message = None, f"Fix {bug.test}"
        commits.append(commit)
    commits[0].files["test.sh"], commits[0].message = TEST_SCRIPT, "Start the runtime"
    return repository.create(path, commits)


def results(commit: int, arch: str, scenario: str | None, rng: random.Random) -> str:
    """One job's JUnit file."""
    setting = "export {}={}\n".format(*SCENARIOS[scenario]) if scenario else ""
    failed = {bug.test: f"<failure>{escape(setting + bug.output)}</failure>" for bug in bugs_at(commit)
              if rng.random() < bug.rate_in(arch, scenario)}
    cases = "".join(f'<testcase name="{test}">{failed.get(test, "")}</testcase>' for test in TESTS)
    return f"<testsuite>{cases}</testsuite>"


def reports(commits: list[str], rng: random.Random) -> Iterator[tuple[str, list[str]]]:
    """Each report, with its options for `heisen ingest`. CI tests every commit, and under stress once a day.

    A pull request's job is run again if it fails.
    """
    for index in range(len(commits)):
        stressed = ["gcstress0xc", "jitstress2"] if (index + 1) % COMMITS_PER_DAY == 0 else []
        for scenario in [None, *stressed]:
            for arch in ARCHES:
                yield results(index, arch, scenario, rng), [
                    "--project", NAME, "--commit", commits[index], "--branch", "main", "--job", scenario or "tests",
                    "--run", str(1000 + index), "--platform", f"linux-{arch}", "--ran-at", str(time_of(index) + 1800)]
        for attempt in range(1, 4 if index % 2 else 1):
            arch = ARCHES[index // 2 % len(ARCHES)]
            report = results(index, arch, None, rng)
            yield report, ["--project", NAME, "--pull-request", "--branch", f"topic-{index // 4}", "--job", "tests",
                           "--run", str(5000 + index), "--attempt", str(attempt), "--platform", f"linux-{arch}",
                           "--ran-at", str(time_of(index) + 600 * attempt)]
            if "<failure>" not in report:
                break
