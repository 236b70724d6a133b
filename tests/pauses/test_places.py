"""Where threads can be held: in each language and kind of file, and behind whatever starts the test."""

import pytest
from support.samples import FAILURE, build, place_of

C_WINDOW = place_of("race.c")
PLAIN = "cc -g race.c main.c -o race"
LIBRARY = "cc -g -shared -fPIC race.c -o librace.so"
SPLIT = f"{PLAIN} && objcopy --only-keep-debug race race.debug && objcopy -S --add-gnu-debuglink=race.debug race"
GO = "rm *.c *.cpp && go test -c -o race.test"


def held_at(heisen, folder, place, *test, runs=2):
    """The race ends the program, so a hold may be as long as the slowest machine needs."""
    return heisen.json("repro", "--runs", runs, "--jobs", 1, "--match", FAILURE, "--host", f"pause={place},60s", "--",
                       *test, cwd=folder)


@pytest.mark.parametrize("line, test, source, function", [
    (f"{PLAIN} -no-pie", "./race", "race.c", "fill"),
    (f"{PLAIN} -O2 -pie -fPIE", "./race", "race.c", "fill"),
    (f"{PLAIN} -O2 -static -Wl,--gc-sections -ffunction-sections 2>/dev/null", "./race", "race.c", "fill"),
    (f"{PLAIN} -O2 -flto -gz", "./race", "race.c", "fill"),
    (f"{PLAIN} -gdwarf-4 -fdebug-prefix-map=$PWD=/elsewhere", "./race", "race.c", "fill"),
    (f"{PLAIN} -gsplit-dwarf", "./race", "race.c", "fill"),
    ("clang -g -O2 race.c main.c -o race", "./race", "race.c", "fill"),
    (SPLIT, "./race", "race.c", "fill"),
    (f"{LIBRARY} && cc main.c -Wl,--no-as-needed ./librace.so -o race", "./race", "race.c", "fill"),
    (f"{LIBRARY} && cc main.c -o race", "./race ./librace.so", "race.c", "fill"),
    ("c++ -g -O2 race.cpp -o race", "./race", "race.cpp", "shop::Shelf::fill"),
    ("c++ -g race.cpp -o race", "./race", "race.cpp", "shop::Shelf::fill"),
    ("rustc -g --test race.rs", "./race", "race.rs", "race::fill"),
    (GO, "./race.test", "race_test.go", "race.fill"),
    (f"{GO} -ldflags='-s -linkmode=external'", "./race.test", "race_test.go", "race.fill"),
])
def test_a_line_is_held_and_named(heisen, tmp_path, line, test, source, function):
    hunt = held_at(heisen, build(tmp_path / "work", line), place_of(source), *test.split())

    assert hunt["hits"] == 2
    (pause,) = hunt["pauses"]
    assert (pause["function"], pause["path"]) == (function, source) and "the window" in pause["text"]


@pytest.mark.parametrize("line, function", [
    ("cc -O2 race.c main.c -o race", "fill"),
    ("c++ -O2 race.cpp -o race", "Shelf::fill"),
    ("rustc --test race.rs", "race::fill"),
])
def test_a_function_is_held_where_there_are_only_symbols(heisen, tmp_path, line, function):
    hunt = held_at(heisen, build(tmp_path / "work", line), f"{function}()", "./race")
    assert hunt["hits"] == 2 and hunt["pauses"][0]["function"].endswith(function)


def test_the_debug_file_of_another_build_is_not_believed(heisen, tmp_path):
    folder = build(tmp_path / "work", f"{SPLIT} && cc -g -O2 race.c main.c -o race.debug")
    done = heisen.run("repro", "--runs", 2, "--match", "no such text", "--host", f"pause={C_WINDOW},60s", "--",
                      "./race", cwd=folder)
    assert "reached" in done.stdout + done.stderr


@pytest.mark.parametrize("line, test, place", [
    ("true", "/usr/bin/python3 race.py", "syscall:write:value"),
    ("javac Race.java", "java Race", "syscall:write:value@writer"),
    ("true", "node race.js", "syscall:write:value"),
])
def test_a_runtime_is_held_at_a_call(heisen, tmp_path, line, test, place):
    hunt = held_at(heisen, build(tmp_path / "work", line), place, *test.split(), runs=1)
    assert hunt["hits"] == 1 and [pause["place"] for pause in hunt["pauses"]] == [place]


@pytest.mark.parametrize("test", [
    ["sh", "-c", "true | env timeout 100 bash -c '(./race) & wait $!'"],
    ["make", "-s", "--eval", "check:; ./race", "check"],
    ["/usr/bin/python3", "-c", "import subprocess; subprocess.run(['./race'], check=True, start_new_session=True)"],
    ["node", "-e", "require('child_process').execFileSync('./race', {stdio: 'inherit'})"],
    ["sh", "-c", "cp race $TMPDIR/copy && (setsid $TMPDIR/copy 2>&1 &) | { ! grep FAIL; }"],
])
def test_the_program_is_found_behind_a_harness(heisen, tmp_path, test):
    hunt = held_at(heisen, build(tmp_path / "work", PLAIN), C_WINDOW, *test)
    assert hunt["hits"] == 2 and hunt["pauses"][0]["function"] == "fill"


def test_plain_go_test_is_followed_to_the_program_that_it_builds(heisen, tmp_path):
    folder = build(tmp_path / "work", GO)
    hunt = held_at(heisen, folder, place_of("race_test.go"), "go", "test", "-count=1", runs=1)
    assert hunt["hits"] == 1 and hunt["pauses"][0]["function"] == "race.fill"


@pytest.mark.parametrize("which, is_reached", [(36, True), (37, False)])
def test_every_arrival_is_counted_once(heisen, tmp_path, which, is_reached):
    # Three threads come here twelve times each.
    place = place_of("sound.c", "pthread_mutex_unlock")
    done = heisen.run("repro", "--runs", 3, "--host", f"pause={place},1ms,{which}", "--", "./sound",
                      cwd=build(tmp_path / "work", "cc -g sound.c -o sound"))
    assert ("reached" not in done.stdout + done.stderr) == is_reached


def test_a_pause_at_the_exit_lets_held_threads_go_on(heisen, tmp_path):
    hunt = heisen.json("repro", "--runs", 1, "--match", FAILURE, "--host", f"pause={place_of('late.c')},60s",
                       "--host", "pause=syscall:exit,30s", "--", "./late",
                       cwd=build(tmp_path / "work", "cc -g late.c -o late"))
    assert hunt["hits"] == 1


@pytest.mark.parametrize("line, test, places", [
    (f"{LIBRARY} && cc main.c -o race", "./race ./librace.so", "race.c:"),
    ("cc race.c main.c -o race", "./race", "fill()"),
    ("c++ -g race.cpp -o race", "./race", "race.cpp:"),
    ("rustc -g --test race.rs", "./race", "race.rs:"),
    (GO, "./race.test", "race_test.go:"),
    ("true", "/usr/bin/python3 race.py", "syscall:"),
])
def test_exploring_finds_the_race(heisen, tmp_path, line, test, places):
    folder = build(tmp_path / "work", line)
    (folder / "explore.yaml").write_text("scenarios: {pauses: {host: {explore: true}}}")
    hunt = heisen.json("repro", "--runs", 10, "--match", FAILURE, "--stress", "explore.yaml", "--budget", "2m", "--",
                       *test.split(), cwd=folder)
    assert hunt["hits"] and any(pause["place"].startswith(places) for pause in hunt["pauses"])
