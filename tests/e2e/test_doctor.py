"""heisen doctor, on a database and against a daemon."""

import json
import signal

import pytest
from support.fake_ci import TOKEN_ENV, FakeJenkins
from support.fake_service import Reply
from support.fake_tracker import Bot, FakeTracker
from support.hunt_specs import failed_case
from support.planted import FAILURE
from support.polling import Polled
from support.programs import wait_for


def examine(heisen, *arguments, **options):
    """Each finding that is not "ok", as a line."""
    done = heisen.run("doctor", "--json", *arguments, status=None, **options)
    reply = json.loads(done.stdout)
    found = [finding for finding in reply["findings"] if finding["level"] != "ok"]
    assert all(finding["mend"] for finding in found)
    assert reply["problems"] == sum(finding["level"] == "problem" for finding in found)
    assert done.returncode == (1 if reply["problems"] else 0)
    return [f"{finding['level']} {finding['subject']}: {finding['text']}" for finding in found]


@pytest.fixture
def planted(plant):
    return plant(commits=6)


@pytest.fixture
def doctor(heisen):
    def run(project, *arguments):
        (heisen.home / "heisen.yaml").write_text(json.dumps({"projects": {"default": project}}))
        return examine(heisen, "--config", "heisen.yaml", *arguments)
    return run


def problems(daemon, *arguments):
    return [line for line in examine(daemon.heisen, *arguments, env=daemon.client_env) if line.startswith("problem")]


def test_a_sound_project(heisen, doctor, planted):
    assert doctor(planted.project) == ["note rules: there are no failures to try them on"]
    heisen.ingest(FAILURE, "--commit", planted.bad)
    assert doctor(planted.project) == []
    assert heisen.run("doctor", "--config", "heisen.yaml").stdout.endswith("\n0 problems.\n")


def test_a_missing_or_bad_configuration(heisen, doctor, planted):
    (line,) = examine(heisen)
    assert line.startswith("problem configuration: there is no configuration")
    (line,) = doctor(planted.project | {"biuld": "make"})
    assert line.startswith("problem configuration: heisen.yaml:1:") and "'build'" in line
    assert doctor(planted.project, "--project", "shop") == [
        "problem configuration: the project is not in the configuration"]


def test_reports_for_a_project_that_is_not_configured(heisen, doctor, planted):
    heisen.ingest(FAILURE, "--project", "shop")
    assert "note configuration: failures were reported for the project 'shop'" in doctor(planted.project)[0]


def test_reports_that_all_name_another_branch(heisen, doctor, planted):
    heisen.ingest(FAILURE, "--commit", planted.bad, "--branch", "master")
    assert doctor(planted.project) == [
        "problem repository: the latest reports all name branches that are not hunted, such as 'master'"]
    heisen.ingest(FAILURE, "--commit", planted.bad, "--branch", "main", "--run", "2")
    assert doctor(planted.project) == []


def test_the_daemon_stops_without_waiting_for_a_fetch(heisen):
    started = heisen.home / "started"
    daemon = heisen.serve({"projects": {"default": {"repository": "stuck:repository"}}},
                          env={"GIT_SSH_VARIANT": "simple", "GIT_SSH_COMMAND": f"touch {started}; sleep 9999; :"})
    heisen.start("heisen", "doctor", env=daemon.client_env)
    wait_for(started.exists)
    assert daemon.process.stop() == 0


def test_the_repository_its_branches_and_the_reported_commits(heisen, doctor, planted):
    heisen.ingest(FAILURE, "--commit", "ab" * 20)
    for change, words in [({"repository": "nowhere"}, "nowhere"),
                          ({"branches": ["trunk", "release/*"]}, "none of the branches (trunk, release/*)"),
                          ({}, "such as abababababab, is on the project's branches")]:
        (line,) = doctor(planted.project | change)
        assert line.startswith("problem repository") and words in line
    heisen.ingest(FAILURE, "--commit", planted.good)
    assert doctor(planted.project) == []


def test_rules_are_tried_on_stored_failures_and_nightly_tests(heisen, doctor, planted):
    heisen.ingest(failed_case("unit.queue"), "--job", "linux")
    lost = heisen.ingest(failed_case("e2e.login"), "--job", "linux")
    rules = [{"match": {"test": "^unit"}, "test": "./unit"}, {"match": {"test": "^e2e", "job": "mac"}, "test": "./e2e"}]
    assert doctor({"repository": str(planted.path), "rules": rules, "nightly": {"tests": ["unit.a", "soak"]}}) == [
        f"problem rules: cluster {lost} gets no command:"
        " the configuration has no 'test' command for the test 'e2e.login' of the job 'linux'",
        "problem rules: the night gets no command:"
        " the configuration has no 'test' command for the test 'soak' of the job 'nightly'",
        "note rules: rule 2 matches no stored failure (test: ^e2e, job: mac)"]


def test_many_failures_without_a_command_are_summed_up(heisen, doctor, planted):
    for number in range(8):
        heisen.ingest(failed_case(f"--option{number}"))
    lines = doctor(planted.project)
    assert len(lines) == 6 and lines[-1] == "problem rules: 3 more get no command"


def test_a_daemon_needs_workers_that_fit(heisen, planted):
    project = planted.project | {"platforms": ["linux-arm"], "labels": ["gpu"], "outputs": ["*.built"],
                                 "build_on": "linux-x86"}
    daemon = heisen.serve({"projects": {"default": project}})
    missing = ["problem workers: no worker or pool runs tests on linux-arm",
               "problem workers: no worker or pool builds on linux-x86"]
    assert problems(daemon) == missing
    assert "heisen-worker --platform linux-arm --label gpu" in heisen.run("doctor", status=1).stdout
    daemon.worker("builder", "--platform", "linux-x86", "--platform", "linux-arm")
    wait_for(lambda: problems(daemon) == missing[:1])
    daemon.worker("board", "--platform", "linux-arm", "--label", "gpu", "--no-build")
    wait_for(lambda: not problems(daemon))


def test_a_pool_that_starts_nothing(heisen, planted):
    pools = {"lab": {"start": "echo no quota; exit 1"}}
    daemon = heisen.serve({"projects": {"default": planted.project}, "pools": pools})
    wait_for(lambda: not problems(daemon))
    daemon.report(FAILURE, commit=planted.bad, branch="main")
    wait_for(lambda: any("the pool lab" in line and "no quota" in line for line in problems(daemon)))


def test_a_daemon_whose_file_has_changed(heisen):
    daemon = heisen.serve({"projects": {"default": {}}})
    assert problems(daemon) == []
    daemon.configure({"projects": {"default": {}}, "leese": "1m"})
    assert "'lease'" in problems(daemon)[0]
    daemon.configure({"projects": {"default": {}}, "lease": "1m"})
    assert "has changed since the daemon read it" in problems(daemon)[0]
    daemon.process.send(signal.SIGHUP)
    wait_for(lambda: not problems(daemon))


def test_only_an_admin_may_ask_and_only_of_its_own_project(heisen):
    daemon = heisen.serve({"projects": {"shop": {}, "till": {}}})
    assert daemon.request("POST", "/api/v1/doctor", token=heisen.token("read"))[0] == 403
    reply = daemon.call("POST", "/doctor", token=heisen.token("admin", "--project", "shop"))
    assert {finding["project"] for finding in reply["findings"]} == {"shop"}


def test_a_source(heisen):
    with FakeJenkins() as service:
        polled = Polled(heisen, service)

        def lines(env=TOKEN_ENV):
            return [line for line in examine(heisen, "--config", polled.path, env=env) if " sources: " in line]
        assert lines({})[0].startswith("problem") and "token_env" in lines({})[0]
        assert lines()[0].startswith("note") and "has not been polled" in lines()[0]
        polled.poll()
        assert "has shown no runs" in lines()[0]
        service.fault("GET", ".*", Reply(401), times=9)
        polled.poll(status=1)
        assert lines()[0].startswith("problem") and "401" in lines()[0]


def test_a_tracker(heisen):
    with FakeTracker() as tracker:
        bot = Bot(heisen, tracker)

        def lines(**env):
            return [line for line in examine(heisen, env=env) if " tracker: " in line]
        assert lines() == [] and tracker.requests and not tracker.writes()
        assert "token_env" in lines(TRACKER_TOKEN="")[0]
        assert "its issues cannot be read" in lines(TRACKER_TOKEN="revoked")[0]
        tracker.fault("POST", tracker.path, Reply(403, {"message": "read only"}))
        bot.fail(FAILURE)
        bot.round(status=1)
        (line,) = lines()
        assert line.startswith("problem tracker: the bot is held up") and "403" in line
