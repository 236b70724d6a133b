"""Who gets which job, and what counts."""

import signal

import pytest
from support.openapi import Api
from support.planted import FAILURE, OTHER_FAILURE
from support.programs import wait_for

PLATFORM = "linux-x86-64"
THIRD_FAILURE = "suite: src/timer.c:12: timer_fire: Assertion `armed' failed."


class Puppet:
    """A worker that does only what the test tells it to."""

    def __init__(self, daemon, name, slots=1, emulated=False, token=..., **offer):
        self.daemon, self.token = daemon, token
        self.body = {"protocol": 2, "worker": name, "host": name, "slots": slots,
                     "platforms": [{"name": PLATFORM, "emulated": emulated}]} | offer
        self.ask()

    def ask(self, slot=0, wait_ms=0):
        body = self.body | {"slot": slot, "wait_ms": wait_ms}
        return self.daemon.call("POST", "/jobs/lease", body, token=self.token)["job"]

    def take(self, slot=0):
        return wait_for(lambda: self.ask(slot, wait_ms=1000), "a job")

    def finish(self, job, **result):
        """Whether it counted."""
        result = {"lease": job["lease"], "status": "done", "passes": 1, "pass_seconds": 0.1} | result
        return self.daemon.call("POST", f"/jobs/{job['id']}/result", result, token=self.token)["counted"]


def serve(heisen, planted, projects=("default",), jobs=1, lease="1h", **settings):
    project = planted.project | {"platforms": PLATFORM, "hunts": {"jobs": jobs, "at_once": 10}} | settings
    return heisen.serve({"lease": lease, "projects": {name: project for name in projects}})


def hunt_of(heisen, job):
    return heisen.sql("SELECT hunt_id FROM jobs WHERE id = ?", job["id"])[0][0]


def await_queue(heisen, hunts):
    wait_for(lambda: heisen.sql("SELECT count(DISTINCT hunt_id) FROM jobs WHERE lease IS NULL") == [(hunts,)])


def three_hunts(heisen, plant):
    """A worker, and a waiting job for each of a nightly hunt (1), an automatic one (2) and a person's (3)."""
    daemon = serve(heisen, plant())
    worker = Puppet(daemon, "one", slots=3)
    for failure in (FAILURE, OTHER_FAILURE, THIRD_FAILURE):
        daemon.report(failure)
    await_queue(heisen, 3)
    heisen.sql("UPDATE hunts SET origin = CASE id WHEN 1 THEN 'nightly' WHEN 2 THEN 'automatic' ELSE 'person' END")
    return worker


@pytest.mark.parametrize("night_seconds, order", [(40, [3, 1, 2]), (60, [3, 2, 1])])
def test_people_come_first_and_then_nights_until_they_have_had_half_the_time(heisen, plant, night_seconds, order):
    worker = three_hunts(heisen, plant)
    heisen.sql("INSERT INTO spending SELECT 1, unixepoch() / 86400 + column1, 100, ? FROM (VALUES (0), (1))",
               night_seconds)
    assert [hunt_of(heisen, worker.take(slot)) for slot in range(3)] == order


def test_a_hunt_that_has_waited_for_long_moves_up(heisen, plant):
    worker = three_hunts(heisen, plant)
    heisen.sql("UPDATE hunts SET served_ms = served_ms - 31 * 60 * 1000 WHERE id = 1")
    assert [hunt_of(heisen, worker.take(slot)) for slot in range(3)] == [1, 3, 2]


def test_a_project_with_many_hunts_gets_no_more_than_one_with_few(heisen, plant):
    daemon = serve(heisen, plant(), projects=("many", "few"))
    worker = Puppet(daemon, "one", slots=2)
    for failure in (FAILURE, OTHER_FAILURE, THIRD_FAILURE):
        daemon.report(failure, project="many")
    daemon.report(FAILURE, project="few")
    await_queue(heisen, 4)
    worker.take(0), worker.take(1)
    queue = Api(daemon).get("/workers")["queue"]
    assert [(row["project"], row["running"]) for row in queue] == [("few", 1), ("many", 1)]


def test_a_second_host_is_tried_and_then_a_job_is_kept_for_the_one_that_has_its_build(heisen, plant):
    daemon = serve(heisen, plant())
    cold, warm = Puppet(daemon, "cold"), Puppet(daemon, "warm")
    daemon.report(FAILURE)
    job = warm.take()
    commit = job["source"]["commit"]
    warm.finish(job, builds=[{"key": job["build"]["key"], "commit": commit}])
    await_queue(heisen, 1)
    assert warm.ask() is None
    cold.finish(cold.take())
    assert wait_for(lambda: heisen.sql("SELECT commit_id, preferred_host FROM jobs")) == [(commit, "warm")]


def test_a_silent_workers_job_goes_to_another_and_counts_once(heisen, plant):
    daemon = serve(heisen, plant(), lease="1s")
    silent, other = Puppet(daemon, "silent"), Puppet(daemon, "other")
    daemon.report(FAILURE)
    first, second = silent.take(), other.take()
    assert first["id"] == second["id"]
    assert [other.finish(second), other.finish(second), silent.finish(first)] == [True, False, False]
    assert heisen.sql("SELECT worker, runs FROM observations") == [("other", 1)]


def test_a_long_stop_of_the_daemon_takes_no_job_from_its_worker(heisen, plant):
    daemon = serve(heisen, plant())
    worker = Puppet(daemon, "one")
    daemon.report(FAILURE)
    job = worker.take()
    daemon.process.stop()
    heisen.sql("UPDATE workers SET seen_ms = 0")
    heisen.sql("UPDATE jobs SET expires_ms = 0")
    daemon.start()
    daemon.report(OTHER_FAILURE)
    await_queue(heisen, 1)
    assert heisen.sql("SELECT lease FROM jobs WHERE id = ?", job["id"]) == [(job["lease"],)]


def test_a_fault_counts_as_nothing_and_the_next_try_is_for_a_sound_worker(heisen, plant):
    daemon = serve(heisen, plant())
    broken, sound = Puppet(daemon, "broken"), Puppet(daemon, "sound")
    daemon.report(FAILURE)
    job = broken.take()
    broken.finish(job, status="host-fault", message="no space left on device", passes=0)
    assert "no space left on device" in heisen.run("workers").stdout
    heisen.sql("UPDATE worker_rests SET until_ms = 0")
    assert broken.ask() is None
    assert sound.take()["id"] == job["id"]
    assert heisen.sql("SELECT count(*) FROM observations") == [(0,)]


def test_a_worker_rests_only_from_the_project_whose_job_met_the_fault(heisen, plant):
    project = plant().project
    daemon = heisen.serve({"projects": {"default": project, "other": project}})
    worker = Puppet(daemon, "only")
    daemon.report(FAILURE)
    troubled = worker.take()
    worker.finish(troubled, status="host-fault", message="the host ran out of memory", passes=0)
    heisen.sql("UPDATE worker_rests SET until_ms = 1 << 62")
    assert [row["state"] for row in daemon.call("GET", "/workers")["workers"]] == ["resting"]
    daemon.report(FAILURE, project="other")
    for _ in range(3):
        job = worker.take()
        assert hunt_of(heisen, job) != hunt_of(heisen, troubled)
        worker.finish(job)
    assert heisen.sql("SELECT faults FROM worker_rests") == [(1,)]


def test_a_test_that_dies_by_sigkill_is_hunted_like_any_other(heisen, plant):
    planted = plant(commits=8)
    project = {"test": "./test.sh >/dev/null 2>&1 || kill -KILL $$", "hunts": {"measure_runs": 4}}
    daemon = heisen.serve({"projects": {"default": planted.project | project | {"nightly": {"runs": 2}}}})
    daemon.worker("only")
    (cluster,) = heisen.json("nightly", env=daemon.client_env)["cells"][0]["clusters"]
    assert wait_for(lambda: daemon.call("GET", f"/clusters/{cluster}")["culprit"])["commit"] == planted.culprit
    assert heisen.sql("SELECT faults FROM workers") == [(0,)]


def test_runs_before_a_fault_are_kept(heisen, plant):
    daemon = serve(heisen, plant())
    worker = Puppet(daemon, "failing")
    daemon.report(FAILURE)
    worker.finish(worker.take(), status="host-fault", message="no space left on device", passes=7)
    assert heisen.sql("SELECT status, passes FROM observations") == [("ran", 7)]
    assert "no space left on device" in heisen.run("workers").stdout


def test_a_broken_worker_cannot_spoil_a_hunt(heisen, plant):
    planted = plant()
    test = "case $HEISEN_CHECKOUT in */cache-broken/*) kill -KILL $PPID; esac; ./test.sh"
    daemon = heisen.serve({"projects": {"default": planted.project | {"test": test}}})
    daemon.worker("broken", "--host", "broken")
    cluster = daemon.report(FAILURE)
    wait_for(lambda: heisen.sql("SELECT 1 FROM workers WHERE faults"))
    daemon.worker("sound", "--host", "sound")
    assert daemon.wait_for_hunts(cluster)["culprit"]["commit"] == planted.culprit
    assert heisen.sql("SELECT DISTINCT host FROM observations WHERE runs") == [("sound",)]


def test_a_job_that_waits_for_a_host_which_has_left_is_planned_anew(heisen, plant):
    daemon = serve(heisen, plant())
    workers = {name: Puppet(daemon, name) for name in ("first", "second")}
    daemon.report(FAILURE)
    job = workers["first"].take()
    heisen.sql("UPDATE jobs SET needs = json_set(needs, '$.host', 'first'), preferred_host = 'first',"
               " shared_ms = 1 << 62")
    daemon.call("POST", "/workers/leave", {"worker": "first"})
    assert workers["second"].take()["id"] != job["id"]


def test_a_hunt_that_waits_for_anothers_build_gets_it_when_that_one_ends(heisen, plant):
    daemon = serve(heisen, plant(), outputs=["*.built"])
    worker = Puppet(daemon, "one", can_build=True)
    for failure in (FAILURE, OTHER_FAILURE):
        daemon.report(failure)
    await_queue(heisen, 2)
    ((builder,),) = heisen.sql("SELECT hunt_id FROM jobs WHERE kind = 'build'")
    daemon.call("POST", f"/hunts/{builder}/cancel")
    assert hunt_of(heisen, worker.take()) != builder


def test_a_failure_that_one_host_alone_shows_blames_no_commit(heisen, plant):
    planted = plant(condition='[ "${HEISEN_CHECKOUT#*/cache-odd/}" != "$HEISEN_CHECKOUT" ]')
    daemon = heisen.serve({"projects": {"default": planted.project}})
    for name in ("odd", "usual"):
        daemon.worker(name, "--host", name)
    wait_for(lambda: len(heisen.json("workers")["workers"]) == 2)
    cluster = daemon.report(FAILURE)
    assert [hunt["verdict"] for hunt in daemon.wait_for_hunts(cluster)["hunts"]] == ["one-host"]
    assert "only the host odd shows it" in heisen.run("show", cluster).stdout


def test_a_hunt_never_mixes_emulated_runs_with_native_ones(heisen, plant):
    daemon = serve(heisen, plant())
    emulated, native = Puppet(daemon, "emulated", emulated=True), Puppet(daemon, "native")
    cluster = daemon.report(FAILURE)
    await_queue(heisen, 1)
    assert emulated.ask() is None
    native.finish(native.take())
    daemon.call("POST", "/workers/leave", {"worker": "native"})
    wait_for(lambda: "waiting: no worker serves" in heisen.run("show", cluster).stdout)

    daemon.report(OTHER_FAILURE)
    emulated.finish(emulated.take())
    assert heisen.sql("SELECT hunt_id, emulated FROM observations") == [(1, 0), (2, 1)]


def test_only_a_worker_with_the_projects_labels_gets_its_jobs(heisen, plant):
    daemon = serve(heisen, plant(), labels=["gpu", "large"])
    plain = Puppet(daemon, "plain", labels=["gpu"])
    cluster = daemon.report(FAILURE)
    wait_for(lambda: "with the project's labels" in heisen.run("show", cluster).stdout)
    fitted = Puppet(daemon, "fitted", labels=["large", "gpu", "more"])
    await_queue(heisen, 1)
    assert plain.ask() is None and fitted.take()


def test_a_token_for_one_project_gets_and_sees_nothing_of_another(heisen, plant):
    daemon = serve(heisen, plant(), projects=("ours", "theirs"))
    ours, shared = Puppet(daemon, "ours", token=heisen.token("worker", "--project", "ours")), Puppet(daemon, "shared")
    Puppet(daemon, "theirs", token=heisen.token("worker", "--project", "theirs"))
    daemon.report(FAILURE, project="theirs")
    await_queue(heisen, 1)
    assert ours.ask() is None and shared.take()
    assert daemon.request("POST", "/api/v1/workers/leave", {"worker": "shared"}, token=ours.token)[0] == 403

    fleet = Api(daemon).get("/workers", token=heisen.token("read", "--project", "ours"))
    assert [(worker["name"], worker["jobs"]) for worker in fleet["workers"]] == [("ours", []), ("shared", [])]
    assert fleet["queue"] == []


@pytest.mark.parametrize("profile, applied", [("coreclr", True), ("host", False)])
def test_a_reports_settings_are_applied_only_if_the_profile_declares_them(heisen, plant, profile, applied):
    daemon = serve(heisen, plant(), stress=profile)
    settings = ["DOTNET_JitStress=2", "DOTNET_STARTUP_HOOKS=/tmp/hook.dll", "LD_PRELOAD=hook.so"]
    daemon.report("".join(f"export {setting}\n" for setting in settings) + FAILURE)
    worker = Puppet(daemon, "one")
    env = worker.take()["test"]["env"]
    assert (env.get("DOTNET_JitStress") == "2") == applied
    assert not heisen.sql("SELECT 1 FROM hunts WHERE spec LIKE '%hook.dll%' OR spec LIKE '%hook.so%'")


def test_sigterm_lets_the_run_in_progress_count(heisen, plant):
    planted = plant()
    test = f"touch {heisen.home}/began; until [ -e {heisen.home}/gate ]; do sleep 0.02; done; ./test.sh"
    daemon = heisen.serve({"projects": {"default": planted.project | {"test": test}}})
    worker = daemon.worker("one")
    daemon.report(FAILURE)
    wait_for((heisen.home / "began").exists)
    worker.send(signal.SIGTERM)
    worker.wait_for_output("finishing the runs in progress")
    (heisen.home / "gate").touch()
    assert worker.popen.wait() == 0
    assert heisen.sql("SELECT sum(runs) FROM observations") == [(planted.runs(),)] == [(1,)]
    assert heisen.json("workers")["workers"] == []


def test_a_worker_of_the_last_release_gets_no_job(heisen, plant):
    daemon = serve(heisen, plant())
    offer = {"worker": "old", "host": "old", "slots": 1, "platforms": [{"name": PLATFORM, "emulated": False}]}
    status, reply = daemon.request("POST", "/api/v1/jobs/lease", offer)
    assert status == 400 and "upgrade heisen-worker" in str(reply)
