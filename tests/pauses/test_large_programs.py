"""In a program that runs very many lines, exploring begins where the failure and the suspect commits point."""

import subprocess

import pytest
from support.samples import FAILURE, PROGRAMS, build, place_of

FUNCTIONS, LINES_EACH = 400, 50
RUNS = 120  # pauses that were drawn among all lines would need thousands


@pytest.fixture(scope="module")
def bulk(tmp_path_factory):
    """An object file with a main() that runs 20,000 lines beside a second thread, and then race()."""
    folder = tmp_path_factory.mktemp("bulk")
    body = "".join(f"    sink = {line};\n" for line in range(LINES_EACH))
    (folder / "bulk.c").write_text("\n".join([
        "#include <pthread.h>", "void race(void);", "static volatile int sink;",
        *[f"static void step{number}(void)\n{{\n{body}}}" for number in range(FUNCTIONS)],
        "static void *steps(void *unused) {", *[f"step{number}();" for number in range(FUNCTIONS)], "return 0; }",
        "int main(void) { pthread_t t; pthread_create(&t, 0, steps, 0); pthread_join(t, 0); race(); }"]))
    subprocess.run(["cc", "-g", "-c", "bulk.c"], cwd=folder, check=True)
    return folder / "bulk.o"


def held_in_hits(heisen):
    return {place for (place,) in heisen.sql("SELECT p.value ->> 'place' FROM observations, json_each(held) p")}


def test_it_begins_near_the_failure(heisen, tmp_path, bulk):
    message = f"{place_of('race.c', 'FAIL')}: {FAILURE}"
    folder = build(tmp_path / "work", f"sed -i 's/{FAILURE}/{message}/' race.c && cc -g race.c {bulk} -o race")
    (folder / "ci.log").write_text(message + "\n")

    hunt = heisen.json("repro", "--like", "ci.log", "--runs", RUNS, "--host", "explore=true", "--", "./race", cwd=folder)

    assert hunt["hits"] and place_of("race.c") in held_in_hits(heisen)


def test_it_begins_in_what_the_commits_changed(heisen, tmp_path, bulk):
    folder, racy = tmp_path / "work", (PROGRAMS / "race.c").read_text()
    folder.mkdir()
    (folder / "explore.yaml").write_text("scenarios: {pauses: {host: {explore: true}}}")
    sound = racy.replace("    is_ready = 1;\n    fill();\n", "    fill();\n    is_ready = 1;\n")
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    for text in (sound, racy):
        (folder / "race.c").write_text(text)
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-q", "-m", "Publish a value"], check=True)

    hunt = heisen.json("bisect", "--good", "HEAD~", "--match", FAILURE, "--stress", "explore.yaml", "--budget", "5m",
                       "--build", f"cc -g race.c {bulk} -o race", "--", "./race", cwd=folder)

    assert hunt["verdict"] == "culprit"
    assert hunt["pauses"] and all(pause["place"].startswith(("race.c:", "syscall:")) for pause in hunt["pauses"])
