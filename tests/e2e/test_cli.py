"""The commands that read history, and those that describe the commands."""

import csv
import io
import os
import pty
import re
import subprocess

import pytest
from support.planted import FAILURE, OTHER_FAILURE
from support.programs import BUILD, PATIENCE_S


@pytest.fixture(params=["embedded", "daemon"])
def env(request, heisen):
    return heisen.serve().client_env if request.param == "daemon" else {}


def read_csv(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def command_names(heisen):
    return re.findall(r"^  (\S+)  ", heisen.run("--help").stdout, re.M)


def test_json_and_csv_hold_every_cluster_and_a_table_a_screenful(heisen, env):
    names = ["f" + "".join(chr(ord("g") + int(digit)) for digit in str(n)) for n in range(1100)]
    cases = "".join(f'<testcase name="{name}"><failure>{FAILURE.replace("queue_pop", name)}</failure></testcase>'
                    for name in names)
    heisen.run("ingest", "-", input=f'<?xml version="1.0"?><testsuite>{cases}</testsuite>', env=env)
    hottest = heisen.ingest(FAILURE.replace("queue_pop", names[700]), "--run", 2, env=env)

    clusters = [cluster["id"] for cluster in heisen.json("list", env=env)["clusters"]]
    assert (len(clusters), len(set(clusters)), clusters[0]) == (1100, 1100, hottest)
    assert [row["id"] for row in read_csv(heisen.run("list", "--csv", env=env))] == clusters
    assert [cluster["id"] for cluster in heisen.json("list", "--limit", 1001, env=env)["clusters"]] == clusters[:1001]
    table = heisen.run("list", env=env)
    assert [line.split()[0] for line in table.stdout.splitlines()[1:]] == clusters[:30]
    assert "--limit 0" in table.stderr


@pytest.mark.parametrize("name, cell", [
    ("=1+1", "'=1+1"), ("@SUM(A1)", "'@SUM(A1)"), (" -2+3", "' -2+3"), ("1.10", "'1.10"), ('a,"b"', 'a,"b"'),
])
def test_csv_cells_stay_text(heisen, name, cell):
    heisen.ingest(FAILURE, "--test", name)
    (row,) = read_csv(heisen.run("list", "--csv"))
    assert (row["test"], row["failures"], row["ci_rate"]) == (cell, "1", "")


def test_search_takes_words_or_a_log(heisen, env):
    cluster = heisen.ingest(FAILURE, env=env)
    heisen.ingest(OTHER_FAILURE, env=env)
    (heisen.home / "queue.c").write_text(FAILURE.replace("size", "length"))
    for arguments, found in [(["q->size", "assertion"], [cluster]), (["-"], [cluster]), (["queue.c"], []),
                             (["--words", "queue.c"], [cluster])]:
        assert [match["id"] for match in heisen.json("search", *arguments, input=FAILURE, env=env)["clusters"]] == found
    assert cluster in heisen.run("search", "-", input=FAILURE, env=env).stdout
    assert "this failure is new" in heisen.run("search", "queue.c", env=env).stdout


def test_history_of_a_cluster_or_a_test(heisen, env):
    origin = ["--arch", "arm", "--commit", "c" * 40]
    cluster = heisen.ingest(FAILURE, "--test", "queue/pops", *origin, env=env)
    heisen.run("ingest", *origin, "-", input="1..4\n" + "ok - queue/pops\n" * 3 + "ok - queue/pushes\n", env=env)
    for subject in cluster[:4], "queue/pops", "pops":
        assert re.search(r"linux-arm +25% \(1 of 4; 4.6% to 70%\)", heisen.run("history", subject, env=env).stdout)
    (row,) = read_csv(heisen.run("history", cluster, "--commits", "--csv", env=env))
    assert (row["commit"], row["hits"], row["passes"], row["rate"]) == ("c" * 40, "1", "3", "0.25")
    hint = heisen.run("history", "queue", env=env, status=1).stderr
    assert "did you mean one of these?\n  queue/pops\n  queue/pushes" in hint


def test_show_gives_what_split_and_undo_take(heisen):
    one, two = heisen.ingest(FAILURE), heisen.ingest(OTHER_FAILURE)
    heisen.run("merge", two, one)
    key = re.search(r"(\w{10})  Assertion 'backlog", heisen.run("show", two).stdout)[1]
    heisen.run("split", one, key)
    assert len(heisen.json("list")["clusters"]) == 2
    heisen.run("undo", re.search(r"split .*\(heisen undo (\d+)\)", heisen.run("show", one).stdout)[1])
    assert len(heisen.json("list")["clusters"]) == 1


def test_hunts_are_listed_and_shown_with_their_observations(heisen):
    assert "No hunts" in heisen.run("hunts").stdout
    heisen.run("repro", "--runs", 5, "--", "sh", "-c", 'echo "$0" >&2; exit 134', FAILURE)
    (hunt,) = read_csv(heisen.run("hunts", "--csv"))
    assert hunt["cluster"] in heisen.run("hunts", "--state", "finished").stdout
    assert sum(row["runs"] for row in heisen.json("hunts", hunt["id"])["observations"]) == int(hunt["runs"])
    assert re.search(r"^measure +ran", heisen.run("hunts", hunt["id"]).stdout, re.M)


def on_a_terminal(heisen, *arguments, **env):
    ours, theirs = pty.openpty()
    subprocess.run([BUILD / "heisen", *arguments], env=heisen.env | {"TERM": "xterm", "NO_COLOR": ""} | env,
                   stdout=theirs, check=True, timeout=PATIENCE_S)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as screen:
        output = b""
        while output.count(b"\n") < 2:
            output += screen.read(4096)
    return output.decode()


def test_only_a_terminal_gets_colour_and_cut_lines(heisen):
    heisen.ingest(FAILURE)
    piped = heisen.run("list").stdout
    assert "\x1b" not in piped and "queue.c" in piped
    assert "\x1b[" in on_a_terminal(heisen, "list")
    plain = on_a_terminal(heisen, "list", NO_COLOR="1")
    assert "\x1b" not in plain and max(map(len, plain.splitlines())) == 80


def test_every_command_has_a_man_page_with_its_options(heisen):
    heisen.run("man", "--folder", "man")
    for name in command_names(heisen):
        page = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=400n", f"man/heisen-{name}.1"],
                              cwd=heisen.home, check=True, capture_output=True, text=True)
        assert page.stderr == ""
        _, _, described = heisen.run(name, "--help").stdout.partition("Options:")
        options, _, examples = described.partition("Examples:")
        for text in re.findall(r"^  (--[\w-]+)", options, re.M) + examples.splitlines():
            assert text.strip() in page.stdout
    assert heisen.run("man").stdout == (heisen.home / "man" / "heisen.1").read_text()


COMPLETERS = {
    "bash": 'source ./script; read -ra COMP_WORDS <<< "$LINE"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _heisen; '
            'echo "${COMPREPLY[@]}"',
    "fish": 'source ./script; complete -C "$LINE"',
    # zsh completes only in its line editor, which needs a terminal.
    "zsh": '''zmodload zsh/zpty; zpty shell zsh -f -i
              zpty -w shell 'autoload compinit; compinit -uD; source ./script; heisen() { echo "<$*>" done$#; }'
              zpty -w shell "$LINE"$'\\t'; zpty -r shell seen '*done[0-9]*'; echo $seen''',
}


@pytest.mark.parametrize("shell", COMPLETERS)
def test_shells_complete_commands_and_options(heisen, shell):
    (heisen.home / "script").write_text(heisen.run("completion", shell).stdout)
    for line, word in ("heisen histo", "history"), ("heisen list --sin", "--since"), ("heisen token rev", "revoke"):
        done = subprocess.run([shell, "-c", COMPLETERS[shell]], env=heisen.env | {"LINE": line, "HOME": heisen.home},
                              cwd=heisen.home, capture_output=True, text=True, timeout=PATIENCE_S)
        assert (word in done.stdout, done.stderr) == (True, "")


def test_explain_works_with_a_home_that_cannot_be_written(heisen):
    (heisen.home / "scratch").mkdir()
    env = {"HEISEN_DB": "", "XDG_STATE_HOME": "/proc/none", "TMPDIR": str(heisen.home / "scratch")}
    done = heisen.run("explain", "-", input="t: a.c:1: f: Assertion `n > 0' failed.\n", env=env)
    assert "n > 0" in done.stdout and "no cluster is looked up" in done.stderr
    assert not list((heisen.home / "scratch").iterdir())
