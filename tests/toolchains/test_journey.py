"""Getting started, on a project that pytest tests: from `heisen init` to a verified fix."""

import os
import subprocess

from support.planted import git, write_history
from support.programs import wait_for
from test_real_runners import PYPROJECT, PYTHON_MODULE, PYTHON_TEST

MODULE = "src/shop/queue.py"


def test_from_init_to_a_verified_fix(heisen):
    project, ledger = heisen.home / "shop", heisen.home / "ledger"
    ledger.mkdir()
    heisen.env["PATH"] = f"/usr/bin:{os.environ['PATH']}"
    first = {"pyproject.toml": PYPROJECT, "src/shop/__init__.py": "", "tests/test_queue.py": PYTHON_TEST}
    commits = write_history(project, [first | {MODULE: PYTHON_MODULE.format(ledger=ledger, version=n, bug=n >= 9)}
                                      for n in range(24)])

    def commit(version, bug):
        (project / MODULE).write_text(PYTHON_MODULE.format(ledger=ledger, version=version, bug=bug))
        git(project, "commit", "-qam", f"Change {version}")

    def failing_job():
        """A commit's first run fails."""
        done = subprocess.run(["python3", "-B", "-m", "pytest", "-q", "--junitxml", "results.xml"], cwd=project,
                              env=heisen.env | {"PYTHONPATH": "src"}, capture_output=True)
        assert done.returncode == 1
        return "results.xml"

    heisen.run("init", cwd=project)
    config = project / "heisen.yaml"
    config.write_text(config.read_text().replace("stress: host,python", "hunts: {measure_runs: 4}"))
    daemon = heisen.start("heisen", "serve", "--config", "heisen.yaml", "--listen", "127.0.0.1:0", cwd=project)
    url = daemon.wait_for_output(r"listening on (\S+)\n").group(1)
    ci, reader, admin = ({"cwd": project, "env": {"HEISEN_SERVER": url, "HEISEN_TOKEN": heisen.token(role)}}
                         for role in ("report", "read", "admin"))

    heisen.run("check", "--failed", failing_job(), status=1, **ci)
    (failure,) = heisen.json("ingest", "--commit", "HEAD", "--branch", "main", "results.xml", **ci)["failures"]
    cluster = failure["cluster"]
    shown = wait_for(lambda: (shown := heisen.json("show", cluster, **reader))["state"] == "blamed" and shown)
    assert shown["culprit"]["commit"] == commits[9]
    heisen.run("doctor", **admin)

    git(project, "checkout", "-qb", "change")
    commit(24, bug=True)
    assert heisen.json("check", "--target", "main", "--commit", "HEAD", failing_job(), **ci)["known"] == 1
    heisen.run("verify", cluster, "--local", "--gate", status=1, **reader)
    commit(25, bug=False)
    heisen.run("verify", cluster, "--local", "--gate", **reader)
    assert "none of the project's branches" in heisen.run("verify", cluster, "--commit", "HEAD", status=1,
                                                          **admin).stderr

    git(project, "checkout", "-q", "main")
    git(project, "merge", "-q", "change")
    heisen.run("verify", cluster, "--gate", **admin)
    heisen.run("backup", "--config", "heisen.yaml", heisen.home / "copy.db", **admin)
    assert heisen.json("show", cluster, "--db", "copy.db")["state"] == "fixed"
