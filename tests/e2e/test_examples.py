"""The example configurations, and the shell lines of docs/ci.md."""

import os
import subprocess

import pytest
from support.ci_snippets import SERVICES, snippet_jobs
from support.hunt_specs import hunt_spec
from support.planted import FAILURE, OTHER_FAILURE, git
from support.programs import BUILD, ROOT, wait_for

EXAMPLES = ROOT / "config/examples"
JOB = "net12.0-linux-Release-{}-CoreCLR_checked-jitstress2-Ubuntu.2204.Open"


def test_the_minimal_example(heisen):
    spec = hunt_spec(heisen, EXAMPLES / "minimal.yaml", "queue; pop")[1]
    assert (spec["build"]["command"], spec["test"]["env"]["HEISEN_TEST"]) == ("make", "queue; pop")


@pytest.mark.parametrize("arch, name, platform, timeout_s", [
    ("x64", r"JIT\Regression\JitBlue\GitHub_1\GitHub_1.cmd", "linux-x86-64-checked", 1800),
    ("arm64", "JIT/Regression/JitBlue/GitHub_1/GitHub_1.sh", "linux-arm64-checked", 1800),
    ("arm", r"GC\Scenarios\Leak.Wheel\leakwheel.dll", "linux-arm-checked", 7200),
])
def test_the_jitstress_example(heisen, tmp_path, arch, name, platform, timeout_s):
    origin = "--project", "runtime", "--job", JOB.format(arch)
    hunted_on, spec = hunt_spec(heisen, EXAMPLES / "jitstress.yaml", name, *origin)
    build, test = spec["build"], spec["test"]
    assert (hunted_on, test["timeout_s"], test["pass_codes"]) == (platform, timeout_s, [100])
    assert (build["env"]["ARCH"], build["env"]["HEISEN_MATCH_area"]) == (arch, name[:3].strip("\\"))
    assert ("CROSS" in build["env"]) == (arch != "x64") and "HEISEN_TEST" not in build["env"]

    def run():
        return subprocess.run(test["argv"], env=test["env"] | {"PATH": os.defpath}, cwd=tmp_path).returncode
    assert run() == 125
    tests = tmp_path / f"artifacts/tests/coreclr/linux.{arch}.Checked"
    for path, text in [("Tests/Core_Root/corerun", '#!/bin/sh\n. "$1"'),
                       (name.replace("\\", "/").rsplit(".", 1)[0] + ".dll", "exit 100")]:
        (tests / path).parent.mkdir(parents=True)
        (tests / path).write_text(text)
        (tests / path).chmod(0o755)
    assert run() == 100


def test_the_jitstress_night_has_its_scenarios(heisen):
    night = heisen.json("nightly", "--config", EXAMPLES / "jitstress.yaml", "--project", "runtime", "--detach")
    assert len(night["cells"]) == 3 * 5 * 3


def test_the_man_page_of_the_worker_has_every_option():
    page = (ROOT / "docs/heisen-worker.1").read_text().replace("\\-", "-").split()
    usage = subprocess.run([BUILD / "heisen-worker", "--help"], capture_output=True, text=True, check=True).stdout
    assert {word.split("=")[0] for word in usage.split() if word.startswith("--")} <= set(page)


def test_the_ci_snippets(heisen, plant):
    makefile = "all:\ncheck:\n\t@cat outcome; test ! -s outcome\n"
    planted = plant(commits=4, culprit=1, fixed=3, period=1, changes={0: {"Makefile": makefile}})
    project = planted.project | {"nightly": {"runs": 1}, "hunts": {"measure_runs": 4, "minimise": False}}
    daemon = heisen.serve({"projects": {"default": project}})
    daemon.worker("one")
    tokens = {f"HEISEN_{role.upper()}_TOKEN": heisen.token(role, "--project", "default")
              for role in ("report", "read", "admin")}
    cluster = daemon.report(FAILURE, commit=planted.commits[2], branch="main", run="earlier")
    daemon.wait_for_hunts(cluster)

    def run(service, job, number=0):
        token, script = snippet_jobs(service)[job]
        variables = {name: value.format(commit=planted.bad, run=f"{service} {number}")
                     for name, value in SERVICES[service].pull_request.items()}
        env = heisen.env | variables | {"HEISEN_SERVER": daemon.url, "HEISEN_TOKEN": tokens[token], "CLUSTER": cluster,
                                        "HEISEN_DB": str(heisen.home / "agent.db"), "PATH": f"{BUILD}:{os.defpath}"}
        return subprocess.run([*SERVICES[service].shell, "-c", script], env=env, cwd=planted.path).returncode

    for service in SERVICES:
        for number, (outcome, status) in enumerate([("", 0), (FAILURE, 0), (OTHER_FAILURE, 1), ("no more", 1)]):
            (planted.path / "outcome").write_text(outcome)
            assert run(service, "test", number) == status, (service, outcome)
        assert heisen.sql("SELECT count(*), commit_id, pull_request FROM reports WHERE run LIKE ? GROUP BY 2, 3",
                          service + "%") == [(4, planted.bad, 1)]
        for commit, status in [(planted.commits[1], 1), (planted.bad, 0)]:
            git(planted.path, "checkout", "-q", commit)
            assert run(service, "verify") == status, service
        assert run(service, "nightly") == 0
        wait_for(lambda: heisen.sql("SELECT DISTINCT state FROM nights") == [("finished",)])
    assert heisen.sql("SELECT count(*) FROM nights") == [(len(SERVICES),)]
