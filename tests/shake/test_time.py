"""Freezes and fake clocks, and the profiles of Go and Python, on real programs."""

import os
import shlex
import subprocess

import pytest

PYTHON = "/usr/bin/python3"
# Its freezes last for more than half a second.
LONG_FREEZES = "freeze=4"


def only(heisen, profile, *scenarios):
    (heisen.home / "only.yaml").write_text(f"{{extends: {profile}, only: [{', '.join(scenarios)}]}}")
    return ["--stress", "only.yaml", "--jobs", 1]


def compile_c(heisen, *flags):
    (heisen.home / "main.c").write_text("int main(void) { return 0; }")
    subprocess.run(["cc", *flags, "-o", "program", "main.c"], cwd=heisen.home, check=True)


def test_a_freeze_reaches_grandchildren_and_is_no_part_of_the_timeout(heisen):
    """The loop ends only once it has been stopped for longer than the timeout."""
    program = ("import time\nlost = 0\nwhile lost < 5:\n    before = time.monotonic(); time.sleep(0.01)\n"
               "    lost += gap if (gap := time.monotonic() - before) > 0.5 else 0")
    answer = heisen.json("repro", "--host", LONG_FREEZES, "--timeout", "4s", "--runs", 1, "--", "sh", "-c",
                         f"(setsid -w {PYTHON} -S -c {shlex.quote(program)}); exit $?")
    assert answer["passes"] == 1


def test_a_parent_sees_no_job_control(heisen):
    program = """
import os, signal, time
signal.signal(signal.SIGCONT, lambda *_: os._exit(2))
for _ in range(30):
    if not (child := os.fork()):
        time.sleep(0.002)
        os._exit(7)
    assert os.waitpid(child, os.WUNTRACED | os.WCONTINUED)[1] == 7 << 8
"""
    assert heisen.json("repro", "--host", "freeze=5", "--runs", 10, "--", PYTHON, "-S", "-c", program)["passes"] == 10


def test_a_sanitizer_works_under_freezes(heisen):
    compile_c(heisen, "-fsanitize=address")
    assert heisen.json("repro", "--host", "freeze=5", "--runs", 1000, "--", "./program")["passes"] == 1000


def test_time_is_bent_only_for_a_failure_that_is_named(heisen):
    test = ["--runs", 5, "--", "sh", "-c", '[ -z "$FAKETIME" ] || { echo missed its deadline; false; }']
    stress = only(heisen, "host", "fast_clock")
    unnamed = heisen.json("repro", *stress, *test)
    assert unnamed["verdict"] == "not-reproduced" and "--like or --match" in unnamed["note"]
    assert heisen.json("repro", *stress, "--match", "deadline", *test)["stress"] == ["host:clock_speed=5"]


def test_a_fast_clock_outruns_the_kernels_and_leaves_no_files(heisen):
    before = set(os.listdir("/dev/shm"))
    answer = heisen.json("repro", "--host", "clock_speed=50", "--timeout", "50s", "--runs", 1, "--", "sh", "-c",
                         "echo $$ > pid; from=$(date +%s); sleep 60; [ $(($(date +%s) - from)) -ge 60 ]")
    assert answer["passes"] == 1
    assert f"faketime_shm_{(heisen.home / 'pid').read_text().strip()}" not in set(os.listdir("/dev/shm")) - before


def test_the_printed_command_replays_a_date(heisen):
    answer = heisen.json("repro", *only(heisen, "host", "shifted_clock"), "--match", "odd", "--runs", 30, "--",
                         "sh", "-c", '[ $(date +%Y) -lt 2032 -o $(($(date -d "-1 min" +%-j) % 2)) = 0 ] || ! echo odd')
    assert "--host clock_date=" in answer["command"]
    assert heisen.json(*shlex.split(answer["command"])[1:], env={"HEISEN_DB": "fresh.db"})["rate"] == 1


@pytest.mark.parametrize("flags, line, reason", [
    (["-static"], "./program", "linked statically"),
    (["-fsanitize=address"], "./program", "has a sanitizer"),
    (["-fsanitize=address"], "./progra?", "has a sanitizer"),
    ([], "go version", "is a Go program"),
])
def test_a_clock_that_cannot_work_is_dropped(heisen, flags, line, reason):
    compile_c(heisen, *flags)
    answer = heisen.json("repro", *only(heisen, "host", "fast_clock"), "--match", "x", "--runs", 2, "--", "sh", "-c",
                         line)
    assert "dropped fast_clock" in answer["note"] and reason in answer["note"] and not answer["other_failures"]


@pytest.mark.parametrize("scenario, check", [("switch_often", "sys.getswitchinterval() > 0.001"),
                                             ("hash_seed", "'PYTHONHASHSEED' not in os.environ")])
def test_python_gets_its_settings_and_the_command_replays_them(heisen, scenario, check):
    answer = heisen.json("repro", *only(heisen, "python", scenario), "--runs", 4, "--", PYTHON, "-c",
                         f"import os, sys; assert {check}")
    assert answer["scenario"] == scenario
    assert heisen.json(*shlex.split(answer["command"])[1:], env={"HEISEN_DB": "fresh.db"})["rate"] == 1


def go_module(heisen, tests):
    (heisen.home / "go.mod").write_text("module shop\ngo 1.19\n")
    (heisen.home / "shop_test.go").write_text(f'package shop\nimport "testing"\nvar open bool\n{tests}')


def test_go_is_shuffled_by_a_seed_that_the_command_replays(heisen):
    go_module(heisen, 'func TestA(t *testing.T) { if open { t.Fatal("it is open") } }\n'
                      "func TestB(t *testing.T) { open = true }\n")
    answer = heisen.json("repro", *only(heisen, "go", "shuffle"), "--runs", 2, "--", "go", "test", "-vet=off")
    assert answer["scenario"] == "shuffle"
    replay = shlex.split(answer["command"])[1:]
    replay[replay.index("--runs") + 1] = 2
    assert heisen.json(*replay, env={"HEISEN_DB": "fresh.db"})["rate"] == 1


def test_go_flags_are_not_credited_to_a_program_that_is_built_already(heisen):
    go_module(heisen, "func TestA(t *testing.T) {}\n")
    subprocess.run(["go", "test", "-c", "-vet=off"], cwd=heisen.home, env=heisen.env, check=True)
    note = heisen.json("repro", "--stress", "go", "--runs", 2, "--", "./shop.test")["note"]
    assert "shuffle" in note and "race" in note and "does not read GOFLAGS" in note
