"""The example configurations, and the shell lines of the example pipelines."""

import os
import subprocess

import pytest
from support.ci_snippets import SERVICES, snippet_jobs
from support.hunt_specs import hunt_spec
from support.planted import FAILURE, OTHER_FAILURE, git
from support.programs import BUILD, ROOT, wait_for

EXAMPLES = ROOT / "config/examples"
JOB = "net12.0-linux-Release-{}-CoreCLR_checked-jitstress2-Ubuntu.2204.Open"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def run_test(test, folder):
    return subprocess.run(test["argv"], env=test["env"] | {"PATH": os.defpath}, cwd=folder, capture_output=True,
                          text=True)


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
    assert (hunted_on, test["timeout_s"]) == (platform, timeout_s)
    assert (build["env"]["ARCH"], build["env"]["HEISEN_MATCH_area"]) == (arch, name[:3].strip("\\"))
    assert ("CROSS" in build["env"]) == (arch != "x64") and "HEISEN_TEST" not in build["env"]

    assert run_test(test, tmp_path).returncode == 125
    tests = tmp_path / f"artifacts/tests/coreclr/linux.{arch}.Checked"
    write(tests / (name.replace("\\", "/").rsplit(".", 1)[0] + ".sh"), 'echo "$@"')
    assert run_test(test, tmp_path).stdout == f"-coreroot={tests}/Tests/Core_Root\n"


def test_the_jitstress_example_judges_a_merged_runner_by_its_results(heisen):
    name = "global::JitTest.Arrays.Sum()"
    origin = "--project", "runtime", "--job", JOB.format("x64")
    test = hunt_spec(heisen, EXAMPLES / "jitstress.yaml", name, *origin)[1]["test"]
    tests = heisen.home / "artifacts/tests/coreclr/linux.x64.Checked"
    write(tests / "JIT/Other/Other.dll", "TestSummary Lists")
    write(tests / "JIT/Other/Other.sh", "exit 1")
    assert run_test(test, heisen.home).returncode == 125
    write(tests / "JIT/Runner/Runner.dll", "TestSummary Arrays")
    write(tests / "JIT/Runner/Runner.sh", """cd "$(dirname "$0")"
        echo "<assemblies><assembly><collection><test name='global::$2()' result='Fail'><failure><message>wrong sum
              </message></failure></test></collection></assembly></assemblies>" > Runner.testResults.xml""")
    variables = [f"--env={variable}={value}" for variable, value in test["env"].items()]
    hunt = heisen.json("repro", *variables, "--collect", *test["collect"], "--runs", "2", "--", *test["argv"])
    assert hunt["hits"] == hunt["runs"] > 0 and not list(tests.rglob("*.xml"))


def test_the_openj9_example_reads_three_revisions_from_the_banner(heisen):
    origin = ["--project", "openj9", "--run", "7"]
    banner = "OpenJ9   - 1a2b3c4d5\nOMR      - 6e7f8a9b0\nJCL      - c1d2e3f4a5b based on jdk-21.0.4+7)\n"
    heisen.run("ingest", "--config", EXAMPLES / "openj9.yaml", *origin, "-", input=banner)
    spec = hunt_spec(heisen, EXAMPLES / "openj9.yaml", "jit_jar_4", *origin)[1]
    assert spec["source"]["pins"] == {"omr": "6e7f8a9b0", "extensions": "c1d2e3f4a5b"} and spec["new"] == "1a2b3c4d5"


def test_the_openj9_example_gives_tkg_the_options(heisen):
    test = hunt_spec(heisen, EXAMPLES / "openj9.yaml", "jit_jar_4", "--project", "openj9")[1]["test"]
    write(heisen.home / "out/jdk/openj9/test/TKG/makefile", """_jit_jar_4:
\t@echo "JVM_OPTIONS: -Xjit -Xgcpolicy:gencon $(EXTRA_OPTIONS)"
\t@case "$(EXTRA_OPTIONS)" in *count=0*-Xint) ;; *count=0*) echo "error: wrong sum"; exit 1;; esac""")
    write(heisen.home / "stress.yaml", "{extends: openj9, only: count0}")
    hunt = heisen.json("repro", "--stress", "stress.yaml", "--minimise", "--runs", "3", "--", *test["argv"])
    assert (hunt["stress"], hunt["workarounds"]) == (["-Xjit:count=0"], [["-Xint"]])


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
