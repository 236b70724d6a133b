"""A few paths through the tracer, which the sanitized builds run too. tests/pauses has the rest."""

from support.samples import FAILURE, build, place_of


def test_a_line_of_a_loaded_library_is_held_behind_a_shell(heisen, tmp_path):
    folder = build(tmp_path / "work", "cc -g -shared -fPIC race.c -o librace.so && cc main.c -o race")
    hunt = heisen.json("repro", "--runs", 2, "--match", FAILURE, "--host", f"pause={place_of('race.c')},60s", "--",
                       "sh", "-c", "true && ./race ./librace.so", cwd=folder)
    assert hunt["hits"] == 2 and [pause["function"] for pause in hunt["pauses"]] == ["fill"]


def test_exploring_does_not_make_a_correct_program_fail(heisen, tmp_path):
    folder = build(tmp_path / "work", "cc -g sound.c -o sound")
    hunt = heisen.json("repro", "--runs", 8, "--jobs", 1, "--host", "explore=true", "--host", "pause=syscall:kill,1ms",
                       "--", "./sound", cwd=folder)
    assert hunt["passes"] == 8


def test_a_leak_checker_can_attach_to_a_traced_test(heisen, tmp_path):
    folder = build(tmp_path / "work", "cc -g -fsanitize=leak odd.c -o odd")
    hunt = heisen.json("repro", "--runs", 1, "--host", f"pause={place_of('odd.c', 'the work')},1ms", "--", "./odd",
                       "leak", cwd=folder)
    assert "detected memory leaks in misbehave" in hunt["signature"]
