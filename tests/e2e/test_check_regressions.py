"""However many known flakes a job's files hold, one real regression among them fails the job."""

import json
import random
import re
from xml.sax.saxutils import escape

import pytest
from support.gate_projects import PROJECTS

SEEDS = 150
HARNESSES = ["pytest", "pytest -q", "unittest -v"]


def go_log(*packages):
    return "".join(f"--- FAIL: TestLoad (0.03s)\n    load_test.go:33: short read\nFAIL\nFAIL\tdepot/{name}\t0.05s\n"
                   for name in packages)


def go_events(*events):
    return "".join(json.dumps({"Package": "depot/gate", "Action": action} | ({"Test": test} if test else {})) + "\n"
                   for action, test in events)


def junit(*failures, errors=0):
    cases = "".join(f'<testcase name="{name}"><failure>{escape(text)}</failure></testcase>' for name, text in failures)
    return f'<testsuite failures="{len(failures)}" errors="{errors}">{cases}<testcase name="ok"/></testsuite>\n'


TIMEOUT = "java.io.IOException: timed out\n\tat depot.Gate.open(Gate.java:4)"
GO_FLAKE = [("run", "TestOpen"), ("fail", "TestOpen")]
# For each kind of result file: the flake alone, and then beside a regression.
RESULT_FILES = [
    (junit(("opens", TIMEOUT)), [junit(("opens", TIMEOUT), ("shuts", TIMEOUT)), junit(("opens", TIMEOUT), errors=1),
                                 junit(("opens", TIMEOUT), ("shuts", "")), junit(("opens", TIMEOUT)) + "Bus error\n"]),
    ("1..2\nnot ok 1 opens\nok 2 shuts\n",
     ["1..2\nnot ok 1 opens\nnot ok 2 shuts\n", "1..2\nnot ok 1 opens\n", "not ok 1 opens\nok 2 shuts\n",
      "1..1\nnot ok 1 opens\nBail out! no disk\n"]),
    (go_events(*GO_FLAKE, ("fail", None)), [go_events(*GO_FLAKE, ("run", "TestShut"), ("fail", None)),
                                            go_events(*GO_FLAKE, ("fail", None)) + "FAIL\tdepot/b [build failed]\n"]),
]
# What another command prints when it fails. These say so themselves, with or without make.
LOUD = [
    "new_test.c:1:25: error: 'x' undeclared\n", "FAIL\tdepot/b [build failed]\n", "golden output: FAILED\n",
    "Ran 12 checks: 11 passed, 1 failed\n", "Files golden and actual differ\n", "Segmentation fault (core dumped)\n",
    "Passed!  - Failed: 0, Passed: 4, Total: 4\nTest Run Aborted.\n", "sh: 1: ./lint: not found\n",
    "t: t.c:3: main: Assertion `n > 0' failed.\nAll tests passed\n", go_log("other"),
    "Tests run: 8, Failures: 0, Errors: 1, Skipped: 0, Time elapsed: 1 sec\n", "The schema check failed\n"]
SILENT = ["", "-total 3\n+total 4\n"]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """For each harness: its log with the flake alone, and its logs with a regression too."""
    made = [(go_log("gate"), [go_log("gate", "other"), go_log("other", "gate")])]
    for name in HARNESSES:
        project, folder = PROJECTS[name], tmp_path_factory.mktemp("shop")
        project.create(folder)
        made.append((project.run(folder, flake="1")[0],
                     [project.run(folder, flake="1", bug=bug)[0] for bug in project.bugs.split()]))
    return made


def join(rng, parts, under_make):
    text = "".join(part + f"make: *** [Makefile:{n}: target{n}] Error 1\n" * under_make for n, part in enumerate(parts))
    return re.sub(r"(?m)^(?=.)", rng.choice(["", "2026-01-02T03:04:05.1234567Z "]), text)


def test_a_regression_among_known_flakes_never_passes(heisen, logs):
    daemon = heisen.serve()
    for run in range(4):
        for index, (flaky, _) in enumerate(logs + RESULT_FILES):
            daemon.call("POST", "/reports", "done\n" if run % 2 else flaky, branch="main", run=run, job=index)

    def check(files):
        for index, text in enumerate(files):
            (heisen.home / f"file{index}").write_text(text)
        done = heisen.run("check", "--failed", "--branch", "topic", *(f"file{index}" for index in range(len(files))),
                          env=daemon.client_env, status=None)
        return done.returncode, "\n".join([*files, done.stdout])

    for seed in range(SEEDS):
        rng = random.Random(seed)
        chosen, filed = rng.sample(logs, rng.randint(1, 3)), rng.sample(RESULT_FILES, rng.randint(0, 2))
        parts, files, under_make = [flaky for flaky, _ in chosen], [flaky for flaky, _ in filed], rng.random() < 0.5
        status, shown = check([join(rng, parts, under_make), *files])
        assert status == 0, f"seed {seed}\n{shown}"

        place = rng.choice(["harness", "command"] + ["file"] * bool(files))
        if place == "harness":
            index = rng.randrange(len(parts))
            parts[index] = rng.choice(chosen[index][1])
            # A harness that exits after two dots leaves nothing to read, and only make knows.
            under_make |= len(parts[index]) < 10
        elif place == "command":
            parts.insert(rng.randint(0, len(parts)), rng.choice(LOUD + SILENT * under_make))
        else:
            files[0] = rng.choice(filed[0][1])
        status, shown = check([join(rng, parts, under_make), *files])
        assert status == 1, f"seed {seed}\n{shown}"


CARGO = ("running 1 test\ntest opens ... FAILED\n\nfailures:\n    opens\n\n"
         "test result: FAILED. 0 passed; 1 failed; 0 ignored\n\nerror: test failed, to rerun pass `--lib`\n")
MOCHA = "  1 passing (2ms)\n  1 failing\n\n  1) opens:\n     Error: stuck\n      at open (gate.js:3:9)\n"


def go_parent(*lines):
    events = [("run", "TestOpen", None), ("run", "TestOpen/wide", None),
              ("output", "TestOpen/wide", "    gate_test.go:9: stuck\n"), ("fail", "TestOpen/wide", None),
              *(("output", "TestOpen", line) for line in lines), ("fail", "TestOpen", None), ("fail", None, None)]
    return "".join(json.dumps({"Action": action, "Package": "depot/gate", "Test": test, "Output": text}) + "\n"
                   for action, test, text in events)


@pytest.mark.parametrize("flaky, doubtful, reason", [
    (CARGO + "error: 1 target failed:\n    `--lib`\n", CARGO, "--no-fail-fast"),
    ("> mocha\n" + MOCHA, "> mocha --bail\n" + MOCHA, "told to stop"),
    (go_parent("    gate_test.go:4: seed 7\n"),
     go_parent("    gate_test.go:14: left open\n", "    gate_test.go:4: seed 8\n"), "left open"),
], ids=["cargo", "mocha", "go parent"])
def test_a_flake_does_not_excuse_what_it_may_hide(heisen, flaky, doubtful, reason):
    daemon = heisen.serve()
    for run in range(4):
        daemon.call("POST", "/reports", "done\n" if run % 2 else flaky, branch="main", run=run)
    options = ["check", "--failed", "--branch", "topic", "-"]
    heisen.run(*options, input=flaky, env=daemon.client_env)
    assert reason in heisen.run(*options, input=doubtful, env=daemon.client_env, status=1).stdout
