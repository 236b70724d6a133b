"""In a program that runs very many lines, exploring begins where the failure and the suspect commits point."""

import subprocess

import pytest
from support.programs import wait_for
from support.samples import FAILURE, PROGRAMS, build, place_of

FUNCTIONS, LINES_EACH = 400, 50
MOST_RUNS = 1500  # pauses that were drawn among all lines would mostly need more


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


def assert_soon_found(heisen, folder, command, *arguments):
    (folder / "explore.yaml").write_text("scenarios: {pauses: {host: {explore: true}}}")
    heisen.run("list")  # makes the database
    process = heisen.start("heisen", command, "--stress", "explore.yaml", *arguments, "--", "./race", cwd=folder)
    explored = "FROM observations WHERE stress LIKE '%explore%'"

    def has_hit():
        is_over = process.popen.poll() is not None or heisen.sql(f"SELECT total(runs) {explored}")[0][0] > MOST_RUNS
        hits = heisen.sql(f"SELECT 1 {explored} AND held LIKE '%race.c:%'")
        assert hits or not is_over
        return hits

    wait_for(has_hit, "a hit", patience_s=900)


def test_it_begins_near_the_failure(heisen, tmp_path, bulk):
    message = f"{place_of('race.c', 'FAIL')}: {FAILURE}"
    folder = build(tmp_path / "work", f"sed -i 's/{FAILURE}/{message}/' race.c && cc -g race.c {bulk} -o race")
    (folder / "ci.log").write_text(message + "\n")

    assert_soon_found(heisen, folder, "repro", "--like", "ci.log")


def test_it_begins_in_what_the_commits_changed(heisen, tmp_path, bulk):
    folder, racy = tmp_path / "work", (PROGRAMS / "race.c").read_text()
    folder.mkdir()
    sound = racy.replace("    is_ready = 1;\n    fill();\n", "    fill();\n    is_ready = 1;\n")
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    for text in (sound, racy):
        (folder / "race.c").write_text(text)
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-q", "-m", "Publish a value"], check=True)

    assert_soon_found(heisen, folder, "bisect", "--good", "HEAD~", "--match", FAILURE,
                      "--build", f"cc -g race.c {bulk} -o race")
