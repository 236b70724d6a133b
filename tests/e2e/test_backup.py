import sqlite3
import stat
import threading
from contextlib import closing

from support.planted import FAILURE
from support.programs import wait_for


def test_a_backup_taken_under_load_has_all_that_was_acknowledged(heisen):
    daemon = heisen.serve()
    acknowledged, done = [], threading.Event()

    def send():
        while not done.is_set():
            acknowledged.append(daemon.report(FAILURE, run=len(acknowledged)))

    sender = threading.Thread(target=send)
    sender.start()
    try:
        before = wait_for(lambda: len(acknowledged) >= 20 and len(acknowledged))
        assert heisen.json("backup", "copy.db")["file"] == "copy.db"
    finally:
        done.set()
        sender.join()

    (copy,) = heisen.home.glob("copy.db*")
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    with closing(sqlite3.connect(copy)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA auto_vacuum").fetchall() == heisen.sql("PRAGMA auto_vacuum")
        ((reports,),) = connection.execute("SELECT count(*) FROM reports")
    assert reports >= before
    heisen.ingest(FAILURE, "--db", copy, "--run", "later")
    assert [cluster["failures"] for cluster in heisen.json("list", "--db", copy)["clusters"]] == [reports + 1]


def test_a_backup_replaces_nothing(heisen):
    heisen.ingest(FAILURE)
    (heisen.home / "notes").write_text("mine")
    (heisen.home / "dangling").symlink_to("nowhere")
    for name in ("notes", "heisen.db", "dangling"):
        assert "exists" in heisen.run("backup", name, status=1).stderr
    assert (heisen.home / "notes").read_text() == "mine"
    assert not [*heisen.home.glob("*partial*"), *heisen.home.glob("nowhere")]


def test_a_mistyped_database_gives_no_empty_backup(heisen):
    assert "No such file" in heisen.run("backup", "copy.db", status=1).stderr
    heisen.sql("CREATE TABLE recipes (name)")
    assert "not heisen's" in heisen.run("backup", "copy.db", status=1).stderr
    assert not list(heisen.home.glob("copy.db*"))


def test_the_database_is_found_as_the_daemon_finds_it_and_is_not_upgraded(heisen):
    heisen.ingest(FAILURE)
    heisen.sql("PRAGMA user_version = 1")
    (heisen.home / "heisen.yaml").write_text("database: heisen.db\n")
    heisen.run("backup", "--config", "heisen.yaml", "file:copy?.db", env={"HEISEN_DB": ""})
    assert (heisen.home / "file:copy?.db").stat().st_size and heisen.sql("PRAGMA user_version") == [(1,)]
    assert "daemon's machine" in heisen.run("backup", "--server", "http://127.0.0.1:1", "x.db", status=2).stderr
