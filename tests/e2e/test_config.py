import signal

import pytest
from support.planted import FAILURE, git

JUNIT = '<testsuite><testcase name="{name}"><failure><![CDATA[{failure}]]></failure></testcase></testsuite>'


@pytest.mark.parametrize("text, message", [
    ("projects:\n  a:\n    repositry: x\n", "heisen.yaml:3: a: unknown key 'repositry'; did you mean 'repository'?"),
    ("projects:\n  a:\n    timeout: soon\n", "heisen.yaml:3: timeout: expected a duration such as 90s, 15m or 2h"),
    ("projects:\n  a:\n    platforms: [sparc]\n", "heisen.yaml:3: platforms: 'sparc' is not a platform"),
    ("projects:\n  a:\n    rules:\n      - match: {job: '('}\n", "heisen.yaml:4: job: "),
    ("projects:\n  a:\n    rules:\n      - test: x\n", "heisen.yaml:4: rules: expected the key 'match'"),
    ("projects:\n  a:\n    hunts: {jobs: 0}\n", "heisen.yaml:3: jobs: expected at least 1, found 0"),
    ("projects:\n  a:\n    test: x\n", "project a: expected the key 'repository'"),
    ("projects: {a: {repository: 'https://ci:hush@git.invalid/a'}}", "project a: repository: the URL holds a password"),
    ("projects: [a]\n", "heisen.yaml:1: projects: expected keys and values, found a list"),
    ("listen: a\nlisten: b\n", "heisen.yaml:2: 'listen' is given twice"),
    ("listen: a\n\tcache: b\n", "heisen.yaml:2: "),
    ("projects: &a {b: *a}\n", "heisen.yaml:1: aliases are not supported"),
    ("cache: " + "[" * 50_000, "heisen.yaml:1: "),
], ids=lambda value: value[:40])
def test_a_mistake_is_reported_with_its_line(heisen, text, message):
    (heisen.home / "heisen.yaml").write_text(text)
    assert message in heisen.run("serve", "--config", "heisen.yaml", status=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(heisen, encoding):
    (heisen.home / "heisen.yaml").write_bytes("database: état.db\r\n".encode(encoding))
    heisen.run("list", "--config", "heisen.yaml", env={"HEISEN_DB": ""})
    assert (heisen.home / "état.db").exists()


def test_rules_map_names_to_commands_and_names_stay_data(heisen, plant):
    planted = plant()
    seen = heisen.home / "seen"
    name = "JIT\\Regression\\X $(touch pwned); 'y'.cmd"
    rules = [
        {"match": {"job": "^other"}, "test": "false"},
        {"match": {"job": "checked"}, "platform": "linux-x64-Checked", "env": {"ORDER": "first"}},
        {"match": {"test": r"^(?<AREA>\w+)\\.*\.cmd$"}, "env": {"ORDER": "second"},
         "test": f'printf "%s\\n" "$1" "$HEISEN_TEST_PATH" $HEISEN_MATCH_AREA $HEISEN_FLAVOUR $ORDER > {seen};'
                 ' ./test.sh'},
    ]
    daemon = heisen.serve({"projects": {"big": planted.project | {"rules": rules}, "small": {}}})
    daemon.worker("one")
    cluster = daemon.report(JUNIT.format(name=name, failure=FAILURE), project="big", job="coreclr checked")

    (hunt,) = [hunt for hunt in daemon.wait_for_hunts(cluster)["hunts"] if hunt["goal"] == "culprit"]
    assert (hunt["platform"], hunt["culprit"]) == ("linux-x86-64-checked", planted.culprit)
    assert seen.read_text().splitlines()[:3] == [name, name.replace("\\", "/"), "JIT"]
    assert seen.read_text().splitlines()[-1] == "first"
    assert not list(heisen.home.rglob("pwned"))


@pytest.mark.parametrize("name", ["--delete", "../../bin/sh", "/bin/sh", "@options.txt", "+nightly", "a***{HOME}"])
def test_a_name_that_could_be_an_option_or_another_path_is_not_run(heisen, plant, name):
    daemon = heisen.serve({"projects": {"default": plant().project}})
    cluster = daemon.report(JUNIT.format(name=name, failure=FAILURE))
    assert "could act as an option" in heisen.run("hunt", cluster, env=daemon.client_env, status=1).stderr


@pytest.mark.parametrize("name, line, status", [
    ("suite.@options", './test.sh "$HEISEN_MATCH_leaf"', 400), ("logs in @smoke", "./test.sh $HEISEN_TEST", 400),
    ("logs in --fast", "./test.sh -Dtest=$1", 400), ("logs in @smoke", 'name=$1; ./test.sh "-t $name $1"', 200)])
def test_no_part_of_a_name_becomes_an_option(heisen, plant, name, line, status):
    project = plant().project | {"test": line, "rules": [{"match": {"test": r"\.(?<leaf>.*)"}}]}
    daemon = heisen.serve({"projects": {"default": project}})
    cluster = daemon.report(JUNIT.format(name=name, failure=FAILURE))
    assert daemon.request("POST", f"/api/v1/clusters/{cluster}/hunts")[0] == status


def test_a_reload_keeps_the_old_configuration_if_the_new_is_bad(heisen, plant):
    daemon = heisen.serve()
    cluster = daemon.report(FAILURE)
    assert daemon.request("POST", f"/api/v1/clusters/{cluster}/hunts")[0] == 400

    daemon.configure({"projects": {"default": plant().project}})
    daemon.process.send(signal.SIGHUP)
    daemon.process.wait_for_output("reloaded")
    daemon.configure({"projetcs": {}})
    daemon.process.send(signal.SIGHUP)
    daemon.process.wait_for_output("keeping the old configuration.*projetcs")
    assert daemon.request("POST", f"/api/v1/clusters/{cluster}/hunts")[0] == 200


def test_a_bad_signature_rule_stops_only_what_would_scan_with_it(heisen):
    rules = heisen.home / "rules.yaml"
    rules.write_text("rules: [{name: ours, triggers: BROKEN, start: 'BROKEN (?<message>.+)', key: [message]}]")
    daemon = heisen.serve({"signature_rules": rules})
    cluster = daemon.report("BROKEN till")
    rules.write_text(rules.read_text().replace(".+", "%{nothing}"))
    daemon.process.send(signal.SIGHUP)
    daemon.process.wait_for_output("keeping the old configuration.*nothing")
    assert daemon.report("BROKEN till", run="again") == cluster
    assert "nothing" in heisen.run("doctor", env=daemon.client_env, status=1).stdout
    daemon.process.stop()

    heisen.run("show", cluster)
    assert "nothing" in heisen.run("doctor", "--config", daemon.config, status=1).stdout
    for command in (["serve", "--config", daemon.config, "--listen", "127.0.0.1:0"], ["ingest", "-"], ["recluster"],
                    ["repro", "--", "touch", "ran"]):
        assert "nothing" in heisen.run(*command, input=FAILURE, status=1).stderr
    assert not (heisen.home / "ran").exists()


def test_a_rule_can_expect_names_that_start_with_a_slash(heisen, plant):
    planted = plant(commits=8, condition='[ "$1" = //shop:till_test ]')
    rule = {"match": {"test": "^//shop:"}, "test": ["./test.sh", "{test}"]}
    daemon = heisen.serve({"projects": {"default": planted.project | {"rules": [rule]}}})
    daemon.worker("one")
    cluster = daemon.report(JUNIT.format(name="//shop:till_test", failure=FAILURE))
    assert daemon.wait_for_hunts(cluster)["culprit"]["commit"] == planted.culprit


def test_a_shallow_clone_can_be_hunted_down_to_its_cut(heisen, plant):
    planted = plant(commits=12, culprit=8)
    git(heisen.home, "clone", "-q", "--depth=6", f"file://{planted.path}", "shallow")
    daemon = heisen.serve({"projects": {"default": planted.project | {
        "repository": "shallow", "hunts": {"automatic": False, "measure_runs": 10}}}})
    daemon.worker("one")
    cluster = daemon.report(FAILURE)
    heisen.run("hunt", cluster, "--good", planted.commits[6], env=daemon.client_env)
    assert daemon.wait_for_hunts(cluster)["culprit"]["commit"] == planted.culprit
