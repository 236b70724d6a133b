import json
import re
import shlex
import signal

import pytest
from support.planted import FAILURE
from support.programs import BUILD, PATIENCE_S, wait_for


def test_the_rate_comes_with_its_wilson_interval(heisen, plant):
    planted = plant(period=4)
    answer = heisen.json("repro", "--runs", 40, "--build", "./build.sh", "--", "./test.sh", cwd=planted.path)
    assert (answer["runs"], answer["hits"], answer["rate"], answer["scenario"]) == (40, 10, 0.25, None)
    assert answer["interval"] == pytest.approx([0.1419, 0.4019], abs=1e-4)
    assert (planted.runs(), planted.builds()) == (40, 1)


def test_it_runs_afresh_in_a_folder_that_is_no_repository(heisen):
    for _ in range(2):
        done = heisen.run("repro", "--runs", 30, "--", "sh", "-c", "echo >> ran")
    assert "not reproduced in 30 runs, so below 11%" in done.stdout
    assert len((heisen.home / "ran").read_text()) == 60


def test_minimising_keeps_only_the_settings_that_matter(heisen, plant):
    planted = plant(needs_build=False, condition='[ "$B$D" = 11 ]')
    (heisen.home / "stress.yaml").write_text("scenarios: {all: {env: {A: 1, B: 1, C: 1, D: 1}}, one: {env: {B: 1}}}")
    answer = heisen.json("repro", "--stress", heisen.home / "stress.yaml", "--minimise", "--runs", 20, "--",
                         "./test.sh",
                         cwd=planted.path)
    assert (answer["scenario"], answer["stress"], answer["runs"]) == ("all", ["B=1", "D=1"], 20)


def test_a_hang_is_a_failure_and_passing_codes_can_be_chosen(heisen):
    assert heisen.json("repro", "--runs", 2, "--timeout", "50ms", "--", "sleep", "600")["hits"] == 2
    assert heisen.json("repro", "--runs", 2, "--pass-code", 100, "--", "sh", "-c", "exit 100")["passes"] == 2


def test_a_cluster_replays_its_recipe_in_the_current_checkout(heisen, plant):
    planted = plant(condition='[ "$MODE" = fast ]')
    cluster = heisen.ingest(FAILURE)
    assert "give the test command" in heisen.run("repro", cluster, cwd=planted.path, status=2).stderr
    hunt = heisen.json("hunt", cluster, "--env", "MODE=fast", "--build", "./build.sh", "--", "./test.sh",
                       cwd=planted.path)
    assert hunt["culprit"] == planted.culprit

    assert heisen.json("repro", cluster, "--runs", 10, cwd=planted.path)["hits"] == 5
    assert (planted.path / "state.built").exists()


def test_a_credential_stays_out_of_the_printed_command(heisen):
    secret = "ghp_" + "a1B2" * 9
    done = heisen.run("repro", "--json", "--runs", 2, "--env", f"GITHUB_TOKEN={secret}", "--", "false")
    assert "heisen repro" in done.stdout and secret not in done.stdout


def test_a_program_that_does_not_exist_is_refused(heisen):
    assert "no-such-program" in heisen.run("repro", "--", "no-such-program", status=1).stderr


@pytest.mark.parametrize("death", ["exit 137", "exit 143", "kill -KILL $$"])
def test_being_killed_can_be_the_failure(heisen, death):
    assert heisen.json("repro", "--runs", 3, "--", "sh", "-c", death)["hits"] == 3


def test_runs_that_all_fail_otherwise_give_no_bound(heisen):
    assert "every run failed in some other way" in heisen.run("repro", "--runs", 2, "--match", "x", "--",
                                                              "false").stdout


@pytest.mark.parametrize("line, shown", [("false --all", "false --all"), ("exit 1", "sh -c 'exit 1'"),
                                         ("A=1 false", "sh -c 'A=1 false'")])
def test_the_printed_command_has_a_shell_only_if_it_needs_one(heisen, line, shown):
    assert heisen.json("repro", "--runs", 1, "--", "sh", "-c", line)["command"].endswith(f" -- {shown}")


def test_the_printed_command_replays_a_seed_that_hit(heisen):
    (heisen.home / "stress.yaml").write_text("scenarios: {random: {env: {SEED: '{seed}'}}}")
    test = ["sh", "-c", '[ -z "$SEED" ] || { echo "$SEED" >> seeds; false; }']
    answer = heisen.json("repro", "--stress", "stress.yaml", "--runs", 10, "--jobs", 1, "--", *test)
    (setting,) = answer["stress"]
    assert setting.removeprefix("SEED=") in (heisen.home / "seeds").read_text().split()
    assert f"--env {setting} " in answer["command"] and "any_seed" in answer


def test_a_result_that_cannot_be_stored_ends_the_command(heisen):
    heisen.run("list")
    heisen.sql("CREATE TRIGGER damage AFTER INSERT ON observations BEGIN SELECT * FROM lost_table; END")
    assert "lost_table" in heisen.run("repro", "--runs", 1, "--", "true", status=1).stderr


def test_a_script_that_reads_the_platform_works_in_a_pasted_command(heisen):
    assert heisen.json("repro", "--runs", 2, "--", "sh", "-c", '[ -z "$HEISEN_ARCH" ]')["hits"] == 2
    flavoured = heisen.json("repro", "--runs", 2, "--env", "HEISEN_FLAVOUR=checked", "--", "false")
    assert "--env HEISEN_FLAVOUR=checked" in flavoured["command"]


def test_runs_that_collide_give_no_rate(heisen):
    test = ["sh", "-c", "mkdir port || { echo >> lost; exit 1; }; "
            "while sleep 0.01; [ $(cat lost | wc -l) -lt 4 ]; do :; done; rmdir port"]
    answer = heisen.json("repro", "--runs", 40, "--jobs", 4, "--", *test)
    assert (answer["only_in_parallel"], answer["verdict"], answer["hits"]) == (True, "not-reproduced", 0)
    assert heisen.sql("SELECT hits, passes FROM rerun_rates") == [(0, 40)]
    assert [rate["hits"] for rate in heisen.json("show", answer["cluster"])["rates"]] == [0]


def test_a_log_with_no_failure_that_a_rule_knows_is_called_a_guess(heisen):
    for text, guessed in ("cleaning up\n", True), (FAILURE, False):
        (heisen.home / "ci.log").write_text(text)
        said = heisen.run("repro", "--like", "ci.log", "--runs", 1, "--", "true").stderr
        assert "looking for: " in said and ("a guess" in said) == guessed


def test_under_nohup_it_outlives_its_terminal(heisen):
    process = heisen.start("nohup", BUILD / "heisen", "repro", "--runs", 3, "--jobs", 1, "--", "sh", "-c",
                           "touch started; until [ -e hung-up ]; do sleep 0.02; done")
    wait_for((heisen.home / "started").exists)
    process.send(signal.SIGHUP)
    (heisen.home / "hung-up").touch()
    assert process.popen.wait(PATIENCE_S) == 0 and "in 3 runs" in process.output()


@pytest.mark.parametrize("test, variables, words", [
    ('./test.sh -run "^$HEISEN_MATCH_name$" ./...', [], ["./test.sh", "-run", "^it's $HOME$", "./..."]),
    ('./test.sh "$HEISEN_MATCH_name" && true', ["MATCH_name"], ["sh", "-c", './test.sh "$HEISEN_MATCH_name" && true']),
    ('./test.sh "$1" && true', [], ["sh", "-c", './test.sh "$1" && true', "sh", "T.it's $HOME"]),
    ("./test.sh", ["MATCH_name", "TEST", "TEST_PATH"], ["./test.sh"]),
])
def test_the_command_to_reproduce_has_only_the_names_it_needs(heisen, plant, test, variables, words):
    planted = plant(commits=3, culprit=1, period=1)
    rules = [{"match": {"test": r"\.(?<name>.*)"}, "test": test}]
    config = heisen.home / "heisen.yaml"
    config.write_text(json.dumps({"projects": {"default": planted.project | {"rules": rules}}}))
    case = f"""<testcase name="T.it's $HOME"><failure><![CDATA[{FAILURE}]]></failure></testcase>"""
    cluster = heisen.ingest(f"<testsuite>{case}</testsuite>", "--commit", planted.bad)
    done = heisen.run("hunt", "--config", config, cluster)
    assert "heisen: job" not in done.stderr
    (command,) = re.findall("heisen (repro .*)", done.stdout)
    typed = shlex.split(command)
    assert typed[typed.index("--") + 1:] == words and sorted(re.findall(r"HEISEN_(\w+)=", command)) == variables
    assert heisen.json(*typed, cwd=planted.path)["verdict"] == "reproduced"
