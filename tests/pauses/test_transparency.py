"""A test sees nothing of the tracer but delays. Where that cannot be, pauses are dropped with a reason."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.programs import BUILD
from support.samples import build, place_of

WORK = place_of("odd.c", "the work")
ODD = "cc -g odd.c -o odd"


def held(heisen, folder, *test, hold="1ms", options=()):
    return heisen.json("repro", "--runs", 1, *options, "--host", f"pause={WORK},{hold}", "--", *test, cwd=folder)


def explored(heisen, folder, runs, *test):
    hunt = heisen.json("repro", "--runs", runs, "--host", "explore=true", "--", *test, cwd=folder)
    assert hunt["passes"] == runs, hunt["other_failures"] or hunt["signature"]


@pytest.mark.parametrize("compiler", ["cc -g -O0", "cc -g -O2 -static", "clang -g -O2", "cc -O2"])
def test_a_correct_program_never_fails(heisen, tmp_path, compiler):
    explored(heisen, build(tmp_path / "work", f"{compiler} sound.c -o sound"), 40, "./sound")


@pytest.mark.parametrize("sanitizer", ["address", "leak", "thread"])
def test_a_sanitizer_finds_nothing_in_a_correct_program(heisen, tmp_path, sanitizer):
    explored(heisen, build(tmp_path / "work", f"{ODD} -fsanitize={sanitizer}"), 12, "./odd")


def test_another_build_that_is_mounted_over_the_program_is_left_alone(heisen, tmp_path):
    folder = build(tmp_path / "work", "cc -g sound.c -o sound && cc -g -fcf-protection sound.c -o other")
    explored(heisen, folder, 3, "bwrap", "--dev-bind", "/", "/", "--ro-bind", "other", folder / "sound", "./sound")


def test_a_program_keeps_its_own_traps(heisen, tmp_path):
    explored(heisen, build(tmp_path / "work", ODD), 20, "./odd", "trap")


def test_an_illegal_instruction_under_a_breakpoint_still_ends_the_program(heisen, tmp_path):
    pause = f"pause={place_of('odd.c', 'the illegal instruction')},1ms"
    folder = build(tmp_path / "work", ODD)
    hunt = heisen.json("repro", "--runs", 1, "--host", pause, "--", "./odd", "illegal", cwd=folder)
    assert hunt["hits"] == 1 and "SIGILL" in hunt["signature"]


@pytest.mark.parametrize("sanitizer, fault, signature", [
    ("address", "overflow", "heap-buffer-overflow in misbehave"),
    ("address", "leak", "detected memory leaks in misbehave"),
    ("leak", "leak", "detected memory leaks in misbehave"),
    ("thread", "race", "data race in main and work"),
])
def test_a_sanitizer_still_reports(heisen, tmp_path, sanitizer, fault, signature):
    hunt = held(heisen, build(tmp_path / "work", f"{ODD} -fsanitize={sanitizer}"), "./odd", fault)
    assert signature in hunt["signature"] and hunt["pauses"][0]["function"] == "work"


def test_a_crash_dumper_can_attach(heisen, tmp_path):
    hunt = held(heisen, build(tmp_path / "work", ODD), "./odd", "dump", options=["--match", "in misbehave (how="])
    assert hunt["hits"] == 1 and hunt["pauses"][0]["function"] == "work"


def test_a_debugger_can_run_the_test_and_no_pause_gets_the_credit(heisen, tmp_path):
    gdb = "gdb -nx -batch -return-child-result -ex run -ex bt --args ./odd crash; exit 1"
    hunt = held(heisen, build(tmp_path / "work", ODD), "sh", "-c", gdb,
                options=["--match", place_of("odd.c", "the bad store")])
    assert hunt["hits"] == 1 and "on_demand" not in hunt


def test_pauses_need_no_privileges():
    user = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as home:
        build(Path(home), f"{ODD} -fsanitize=leak && cp {BUILD / 'heisen'} . && chmod 777 .")
        done = subprocess.run(["./heisen", "repro", "--runs", "1", "--host", f"pause={WORK},1ms", "--", "./odd",
                               "leak"], cwd=home, env={"HOME": home, "PATH": os.defpath}, capture_output=True,
                              text=True, **user)
    assert "leaks in misbehave" in done.stdout and f"{WORK} in work" in done.stdout, done.stderr


def test_held_time_does_not_count_towards_the_timeout(heisen, tmp_path):
    hunt = held(heisen, build(tmp_path / "work", ODD), "./odd", hold="4s", options=["--timeout", "3s"])
    assert hunt["passes"] == 1 and hunt["seconds"] >= 4


def test_a_hang_still_times_out(heisen, tmp_path):
    hunt = held(heisen, build(tmp_path / "work", ODD), "./odd", "hang", options=["--timeout", "500ms"])
    assert "timed out" in hunt["signature"]


def test_exceeding_the_tests_own_deadline_is_no_hit(heisen, tmp_path):
    hunt = held(heisen, build(tmp_path / "work", ODD), "./odd", "deadline", hold="60s")
    assert not hunt["hits"] and "exceeded its own deadline" in json.dumps(hunt)


def test_pauses_are_dropped_with_a_reason_where_tracing_is_refused(heisen, tmp_path):
    folder = build(tmp_path / "work", ODD)
    (folder / "two.yaml").write_text("scenarios: {pauses: {host: {explore: true}}, crash: {env: {HOW: crash}}}")

    def traced(*arguments):
        # A process has only one tracer. LeakSanitizer needs to be that, if heisen was built with it.
        return subprocess.run(["strace", "-f", "-e", "none", "-o", "/dev/null", BUILD / "heisen", "repro",
                               "--runs", "3", *arguments, "--", "sh", "-c", "./odd $HOW"], cwd=folder,
                              capture_output=True, text=True, env=heisen.env | {"ASAN_OPTIONS": "detect_leaks=0"})

    asked = traced("--host", f"pause={WORK},1ms")
    assert asked.returncode == 1 and "ptrace is refused here" in asked.stderr
    searched = traced("--stress", "two.yaml", "--budget", "10s")
    assert searched.returncode == 0 and "HOW=crash" in searched.stdout
