"""On real toolchains, what heisen init writes takes a CI job's own log or result file to the culprit.

Each project has two tests. One fails when the planted script does; the other notes that it ran, which a hunt should
not make it do.
"""

import json
import subprocess
from dataclasses import dataclass, field

import pytest

FLAKY = "sh test.sh >/dev/null 2>&1"
BYSTANDER = "sh bystander.sh"


@dataclass
class Kind:
    files: dict
    job: str  # what its CI runs
    reports: dict = field(default_factory=lambda: {"job.log": True})  # and whether each names the test


JAVA = f"""package com.shop;
public class TillTest {{
    static int sh(String line) throws Exception {{ return new ProcessBuilder("sh", "-c", line).start().waitFor(); }}
    @org.junit.Test public void counts() throws Exception {{ org.junit.Assert.assertEquals(0, sh("{FLAKY}")); }}
    @org.junit.Test public void opens() throws Exception {{ sh("{BYSTANDER}"); }}
}}
"""
MAVEN_PLUGINS = "".join(f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
                        for name, version in [("resources", "3.3.0"), ("compiler", "3.10.1"), ("surefire", "2.22.3")])

KINDS = {
    "cmake": Kind({"CMakeLists.txt": f"""cmake_minimum_required(VERSION 3.20)
project(shop NONE)
enable_testing()
add_test(NAME c++.queue COMMAND sh -c "{FLAKY}" WORKING_DIRECTORY ${{CMAKE_SOURCE_DIR}})
add_test(NAME c++.queue_empty COMMAND {BYSTANDER} WORKING_DIRECTORY ${{CMAKE_SOURCE_DIR}})
"""}, "cmake -B build && ctest --test-dir build --output-on-failure --output-junit ../junit.xml",
                  {"job.log": True, "junit.xml": True}),
    "make": Kind({"Makefile": "all:\ncheck:\n\tsh test.sh\n"}, "make check", {"job.log": False}),
    "meson": Kind({"meson.build": f"""project('shop')
sh = find_program('sh')
test('queue.pops', sh, args: 'test.sh', suite: 'unit', workdir: meson.project_source_root())
test('stack', sh, args: ['-c', '{BYSTANDER}'], workdir: meson.project_source_root())
"""}, "meson setup build && meson test -C build --print-errorlogs",
                  {"job.log": True, "build/meson-logs/testlog.junit.xml": True}),
    "go": Kind({"go.mod": "module example.org/shop\ngo 1.19\n",
                "till/till_test.go": 'package till\nimport "testing"\nfunc TestOpens(t *testing.T) {}\n',
                "shop_test.go": f"""package shop
import ("os/exec"; "testing")
func TestTotal(t *testing.T) {{
    t.Run("two items", func(t *testing.T) {{
        if exec.Command("sh", "-c", "{FLAKY}").Run() != nil {{ t.Fatal("lost an item") }}
    }})
}}
func TestTotalTax(t *testing.T) {{ exec.Command("sh", "-c", "{BYSTANDER}").Run() }}
"""}, "go test -count=1 ./..."),
    "cargo": Kind({"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n', "tests/empty.rs": "",
                   "src/lib.rs": f"""#[cfg(test)] mod tests {{
    fn sh(line: &str) -> bool {{ std::process::Command::new("sh").args(["-c", line]).status().unwrap().success() }}
    #[test] fn sums() {{ assert!(sh("{FLAKY}")); }}
    #[test] fn sums_tax() {{ sh("{BYSTANDER}"); }}
}}
"""}, "cargo test"),
    "python": Kind({"pyproject.toml": "", "src/shop.py": "from os import system as sh\n",
                    "tests/test_shop.py": f"""import pytest, shop
class TestBasket:
    @pytest.mark.parametrize("item", ["green tea"])
    def test_total(self, item):
        assert shop.sh("{FLAKY}") == 0
    def test_empty(self):
        shop.sh("{BYSTANDER}")
"""}, "PYTHONPATH=src python3 -m pytest --junitxml junit.xml", {"job.log": True, "junit.xml": True}),
    "npm": Kind({"package.json": '{"scripts": {"test": "node --test"}}',
                 "shop.test.js": f"""const test = require("node:test"), assert = require("assert");
const sh = line => require("child_process").spawnSync("sh", ["-c", line]).status;
test("adds tax (5%)", () => assert.strictEqual(sh("{FLAKY}"), 0));
test("starts empty", () => {{ sh("{BYSTANDER}"); }});
"""}, "npm test"),
    "maven": Kind({"src/test/java/com/shop/TillTest.java": JAVA,
                   ".mvn/maven.config": "--offline -Dmaven.repo.local=/usr/share/maven-repo\n",
                   "pom.xml": f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>com.shop</groupId><artifactId>shop</artifactId><version>1</version>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
</dependencies><build><plugins>{MAVEN_PLUGINS}</plugins></build></project>
"""}, "mvn -B test", {"job.log": True, "target/surefire-reports/TEST-com.shop.TillTest.xml": True}),
    "gradle": Kind({"src/test/java/com/shop/TillTest.java": JAVA, "build.gradle": """apply plugin: 'java'
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
"""}, "gradle --no-daemon cleanTest test", {"build/test-results/test/TEST-com.shop.TillTest.xml": True}),
}


SLOW_TO_START = ("maven", "gradle")


class Project:
    """After a failed CI job and heisen init."""

    def __init__(self, heisen, plant, name):
        self.heisen, self.kind = heisen, KINDS[name]
        self.config, self.bystander_ran = heisen.home / "heisen.yaml", heisen.home / "bystander-ran"
        files = self.kind.files | {"bystander.sh": f"touch {self.bystander_ran}\n", ".gitignore": "build/\ntarget/\n"}
        self.planted = plant(commits=3, culprit=1, period=1, needs_build=False, changes={0: files})
        heisen.env |= {"PATH": "/usr/bin:/bin", "HEISEN_CONFIG": str(self.config), "npm_config_offline": "true",
                       "npm_config_update_notifier": "false", "GRADLE_USER_HOME": str(heisen.home / "gradle")}
        job = subprocess.run(f"({self.kind.job}) >job.log 2>&1", shell=True, cwd=self.planted.path, env=heisen.env)
        assert job.returncode
        self.bystander_ran.unlink(missing_ok=True)
        assert heisen.json("init", cwd=self.planted.path)["kind"] == name

    def configure(self, key, value):
        self.config.write_text(f"{self.config.read_text()}    {key}: {json.dumps(value)}\n")

    def ingest(self, report):
        (failure,) = self.heisen.json("ingest", "--commit", self.planted.bad, self.planted.path / report)["failures"]
        assert bool(failure["test"]) == self.kind.reports[report]
        self.heisen.run("doctor")
        return failure


@pytest.mark.parametrize("name, report", [(name, report) for name, kind in KINDS.items() for report in kind.reports
                                          if name not in SLOW_TO_START])
def test_from_init_to_the_culprit(heisen, plant, name, report):
    project = Project(heisen, plant, name)
    project.configure("hunts", {"measure_runs": 2})
    failure = project.ingest(report)
    hunt = heisen.json("hunt", failure["cluster"])
    assert (hunt["verdict"], hunt["commits"]) == ("culprit", [project.planted.culprit]), failure
    assert not (failure["test"] and project.bystander_ran.exists())


@pytest.mark.parametrize("name", SLOW_TO_START)
def test_one_rerun_fails_as_the_job_did(heisen, plant, name):
    project = Project(heisen, plant, name)
    failures = map(project.ingest, project.kind.reports)
    ((test, cluster),) = {(failure["test"], failure["cluster"]) for failure in failures}
    project.configure("nightly", {"tests": [test], "scenarios": ["plain"], "runs": 1})
    (cell,) = heisen.json("nightly")["cells"]
    assert cell["clusters"] == [cluster] and not project.bystander_ran.exists()
