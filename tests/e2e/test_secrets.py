"""Secrets in the operator's commands, and in what a release stored. All of them are made up."""

import json
import sqlite3
from contextlib import closing

import pytest
from support.fake_tracker import Bot, FakeTracker
from support.planted import FAILURE
from support.programs import wait_for
from support.stored import FOLDER

BUILD_SECRET, TEST_SECRET, ENV_SECRET = "MadeUp4Build", "MadeUp4Test", "MadeUp4Env"
SUPPLIED = {"NPM_TOKEN": BUILD_SECRET, "HEISEN_SECRET": TEST_SECRET, "SIGNING_KEY": ENV_SECRET}


def readable(daemon, cluster):
    """All that a reader can ask for, and the daemon's log."""
    token = daemon.heisen.token("read")
    paths = ["/clusters", f"/clusters/{cluster}", f"/clusters/{cluster}/failures?reruns=true", "/failures/2", "/hunts",
             "/hunts/1", "/hunts/1/observations", "/events", "/workers", "/digest", "/nightly", "/projects", "/triage"]
    replies = [daemon.request("GET", "/api/v1" + path, token=token) for path in paths]
    views = [daemon.heisen.sql(f"SELECT * FROM {name}")
             for (name,) in daemon.heisen.sql("SELECT name FROM sqlite_schema WHERE type = 'view'")]
    stored = daemon.heisen.sql("SELECT note, belief FROM hunts") + daemon.heisen.sql("SELECT detail FROM events")
    return repr([replies, views, stored, daemon.request("GET", "/metrics", token=token), daemon.process.output()])


def hunted(heisen, planted, failure=FAILURE, **settings):
    daemon = heisen.serve({"projects": {"default": planted.project | settings}})
    daemon.worker("one")
    cluster = daemon.report(failure, commit=planted.bad, branch="main")
    daemon.wait_for_hunts(cluster)
    return daemon, cluster


def verify(heisen, daemon, cluster, planted, env, status):
    reader = daemon.client_env | {"HEISEN_TOKEN": heisen.token("read"), "HEISEN_DB": str(heisen.home / "ci.db")}
    return heisen.run("verify", cluster, "--local", "--json", "--bad", planted.culprit, env=reader | env,
                      cwd=planted.path, status=status)


@pytest.mark.parametrize("line", [f"./test.sh --password={TEST_SECRET}", ["./test.sh", "--password", TEST_SECRET]])
def test_a_reader_gets_no_secret_but_can_supply_it(heisen, plant, line):
    failure = FAILURE.replace("q->size > 0", f"accepts({ENV_SECRET})")
    planted = plant(commits=6, failure=failure, condition='echo "$* $SIGNING_KEY" | grep -q "4Test .*4Env"')
    daemon, cluster = hunted(heisen, planted, failure, build=f"NPM_TOKEN={BUILD_SECRET} ./build.sh", test=line,
                             env={"SIGNING_KEY": ENV_SECRET})
    shown = readable(daemon, cluster)
    assert "MadeUp" not in shown and "NPM_TOKEN=***{NPM_TOKEN}" in shown and planted.culprit in shown
    refusal = verify(heisen, daemon, cluster, planted, {"NPM_TOKEN": ""}, 1).stderr
    assert all(name in refusal for name in SUPPLIED)
    done = verify(heisen, daemon, cluster, planted, SUPPLIED, 0)
    assert json.loads(done.stdout)["verdict"] == "not-fixed" and "MadeUp" not in done.stdout + done.stderr


def test_a_line_that_only_names_a_secret_is_replayed_as_it_is(heisen, plant):
    planted = plant(commits=6)
    daemon, cluster = hunted(heisen, planted, build="NPM_TOKEN=${NPM_TOKEN} ./build.sh",
                             test='./test.sh --password "$DB_PASSWORD" --token=$(echo x)',
                             env={"API_KEY": "{inherited}"})
    assert json.loads(verify(heisen, daemon, cluster, planted, {}, 0).stdout)["verdict"] == "not-fixed"


def test_a_failed_build_does_not_tell_its_secret(heisen, plant):
    build = f'NPM_TOKEN={BUILD_SECRET}; echo "refused $NPM_TOKEN"; false'
    daemon, cluster = hunted(heisen, plant(commits=6), build=build)
    shown = readable(daemon, cluster)
    assert "refused ***" in shown and "MadeUp" not in shown


def test_a_workers_log_does_not_tell_a_builds_secret(heisen, plant):
    build = f'NPM_TOKEN={BUILD_SECRET}; echo "refused $NPM_TOKEN"; false'
    daemon = heisen.serve({"projects": {"default": plant(commits=6).project | {"build": build}}})
    worker = daemon.worker("one")
    daemon.report(FAILURE, branch="main")
    worker.wait_for_output(r"the build failed.*refused \*\*\*")
    assert "MadeUp" not in worker.output()


def test_a_failed_fetch_does_not_tell_its_secret(heisen, plant):
    project = plant(commits=6).project | {"repository": f"file://{heisen.home}/gone?private_token={BUILD_SECRET}"}
    daemon = heisen.serve({"projects": {"default": project}})
    daemon.worker("one")
    cluster = daemon.report(FAILURE, branch="main")
    wait_for(lambda: heisen.sql("SELECT 1 FROM hunts WHERE note LIKE '%cannot fetch%'"), "a note")
    assert "MadeUp" not in readable(daemon, cluster) + heisen.run("doctor", env=daemon.client_env, status=1).stdout


def raw_frame(text):
    """A Zstandard frame with one uncompressed block, so that a search of the file sees the text."""
    data = text.encode()
    return b"\x28\xb5\x2f\xfd\xa0" + len(data).to_bytes(4, "little") + (len(data) << 3 | 1).to_bytes(3, "little") + data


def message(secret):
    return f"Command '['deploy', '--password', '{secret}']' returned non-zero exit status 1."


def traceback(secret):
    return ('Traceback (most recent call last):\n  File "deploy.py", line 3, in deploy\n    run()\n'
            f"subprocess.CalledProcessError: {message(secret)}\n")


def plant_cluster(db, number, secret):
    cluster, line = f"a{number:09}", message(secret)
    db.execute("INSERT INTO clusters (id, project_id) VALUES (?, 1)", [cluster])
    db.execute("INSERT INTO signatures (id, project_id, key, home_id, cluster_id, kind, line, fields, files, weak,"
               " infrastructure, failures, first_seen) VALUES (?, 1, ?, ?, ?, 'x', ?, ?, '[]', 0, 0, 1, 1)",
               [number, cluster, cluster, cluster, line, json.dumps({"message": line})])
    db.execute("INSERT INTO signature_words (rowid, text) VALUES (?, ?)", [number, line])
    db.execute("INSERT INTO evidence (id, line, excerpt) VALUES (?, ?, ?)",
               [number, line, raw_frame(traceback(secret))])
    db.execute("INSERT INTO failures (signature_id, evidence_id, report_id, stress, created_at)"
               " VALUES (?, ?, 1, '[]', 1)", [number, number])
    db.execute("INSERT INTO events (project_id, cluster_id, kind, detail) VALUES (1, ?, 'cluster-created', ?)",
               [cluster, json.dumps({"signature": line})])
    db.execute("INSERT INTO tests (project_id, name) VALUES (1, ?)", [f"test_run[SIGNING_KEY={secret}]"])
    return cluster


@pytest.mark.parametrize("state", ["open", "not-planned"])
def test_an_upgrade_removes_what_was_stored(heisen, state):
    line = message("MadeUpOne")
    with closing(sqlite3.connect(heisen.db)) as db:
        db.executescript((FOLDER / "format-9.sql").read_text())
    with FakeTracker() as tracker, closing(sqlite3.connect(heisen.db)) as db:
        bot = Bot(heisen, tracker)
        bot.configure(threshold=2)
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA secure_delete = 0;")
        db.execute("UPDATE clusters SET muted = 1")
        cluster, _ = plant_cluster(db, 100, "MadeUpOne"), plant_cluster(db, 101, "MadeUpTwo")
        body = f"<!-- heisen:cluster {cluster} -->\n\n`{line}`\n\n~~~text\n{traceback('MadeUpOne')}~~~\n"
        tracker.add(line, f"Mine, password: kept\n{body}")
        tracker.comment(1, f"Again: {line}\n<!-- heisen:news old -->")
        if state != "open":
            tracker.edit(1, state="closed", state_reason="not_planned")
        db.execute("INSERT INTO issues (cluster_id, tracker, origin, state, number, written)"
                   " VALUES (?, ?, 'filed', ?, 1, ?)", [cluster, tracker.url + tracker.repository, state, line])
        db.execute("INSERT INTO issue_news (issue_id, key, text) VALUES (1, 'new', ?)", [line])
        db.execute("INSERT INTO run_files (observation_id, name, size, content) VALUES (1, 'log', 1, ?)",
                   [raw_frame(line)])
        db.execute("UPDATE observations SET message = ?", [line])
        db.execute("UPDATE hunts SET note = ?, belief = json_set(belief, '$.recipe.build.command', ?)",
                   [line, "NPM_TOKEN=MadeUp4Build make"])
        db.execute("INSERT INTO evidence (id, line, excerpt) VALUES (999, ?, x'')", [line * 500])
        db.commit()
        db.execute("DELETE FROM evidence WHERE id = 999")
        db.commit()

        assert heisen.json("search", "MadeUpOne")["clusters"] == []
        assert not [path for path in heisen.home.glob("heisen.db*")
                    if path.is_file() and b"adeup" in path.read_bytes().lower()]
        assert [found["id"] for found in heisen.json("search", "deploy")["clusters"]] == [cluster]
        assert "NPM_TOKEN=***{NPM_TOKEN} make" in heisen.json("hunts", 1)["command"]
        assert bot.fail(traceback("MadeUpThree")) == cluster
        assert "file" not in bot.round() and len(tracker.issues) == 1
        assert "MadeUp" not in repr([tracker.issues, tracker.comments])
        assert tracker.issues[1]["title"] == message("***")
        assert tracker.issues[1]["body"] == "Mine, password: kept\n" + body.replace("MadeUpOne", "***")
