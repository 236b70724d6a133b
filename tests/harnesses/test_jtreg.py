"""Stress goes through the real jtreg, which clears its tests' environment."""

import subprocess

import pytest
import yaml
from support.planted import write_history
from support.programs import ROOT

JDK = "/usr/lib/jvm/default-java"
TEST = """/* @test
 * @requires vm.opt.DoEscapeAnalysis != false
 * @run main/othervm -XX:+Inline Sum
 */
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

public class Sum {
    public static void main(String[] arguments) {
        var vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        if (%s && vm.getVMOption("StressGCM").getValue().equals("true"))
            throw new IllegalStateException("wrong sum");
    }
}
"""
NEEDS_FLAG = TEST % 'System.getProperty("test.java.opts").contains("Unlock")'
OPTIONS = ["-noreport", "-verbose:fail,error,summary"]


@pytest.fixture
def repro(heisen):
    def run(scenarios, line, source=NEEDS_FLAG):
        (heisen.home / "TEST.ROOT").touch()
        (heisen.home / "Sum.java").write_text(source)
        (heisen.home / "stress.yaml").write_text(
            yaml.safe_dump({"extends": "hotspot", "only": list(scenarios), "scenarios": scenarios}))
        return heisen.json("repro", "--stress", "stress.yaml", "--runs", "1", "--jobs", "1", "--", *line)
    return run


def test_a_flag_and_a_variable_reach_the_test(repro):
    source = TEST % 'System.getenv("SEED") != null'
    hunt = repro({"both": {"options": "-XX:+StressGCM", "env": {"SEED": "1"}}}, ["jtreg", *OPTIONS, "Sum.java"], source)
    assert (hunt["verdict"], hunt["scenario"]) == ("reproduced", "both")


def test_scenarios_that_do_not_arrive_are_dropped(heisen, repro):
    """jtreg is slow to start, so the thirty runs with no stress leave it out."""
    scenarios = {"overridden": {"options": "-XX:-Inline", "env": {"RUN": "1"}},
                 "forbidden": {"options": "-XX:-DoEscapeAnalysis", "env": {"RUN": "1"}}}
    hunt = repro(scenarios, ["sh", "-c", 'test -z "$RUN" || jtreg -noreport -verbose:all Sum.java'])
    assert hunt["verdict"] == "not-reproduced"
    assert "-XX:+Inline overrides -XX:-Inline" in hunt["note"] and "dropped forbidden" in hunt["note"]
    assert heisen.sql("SELECT DISTINCT scenario FROM observations WHERE runs > 0") == [(None,)]


def test_a_script_that_hides_jtreg_gets_no_credit_for_stress(heisen, repro):
    (heisen.home / "run.sh").write_text('test -z "$JAVA_TOOL_OPTIONS" || jtreg -noreport Sum.java')
    hunt = repro({"gcm": {"options": "-XX:+StressGCM"}}, ["sh", "run.sh"])
    assert "jtreg does not show that the test got -XX:+StressGCM" in hunt["note"]
    assert heisen.sql("SELECT DISTINCT scenario FROM observations WHERE runs > 0") == [(None,)]


def test_the_openjdk_example_hunts_a_failure_that_needs_a_flag(heisen):
    """The machine's JDK stands in for the one that the example builds."""
    repository, path = heisen.home / "jdk", "test/hotspot/jtreg/compiler/Sum.java"
    commits = write_history(repository, [{"test/hotspot/jtreg/TEST.ROOT": "", path: source}
                                         for source in (TEST % "false", NEEDS_FLAG)])
    (heisen.home / "ci").mkdir()
    (heisen.home / "ci/TEST.ROOT").touch()
    (heisen.home / "ci/compiler").mkdir()
    (heisen.home / "ci/compiler/Sum.java").write_text(NEEDS_FLAG)
    log = subprocess.run(["jtreg", *OPTIONS, "-javaoptions:-XX:+UnlockDiagnosticVMOptions -XX:+StressGCM",
                          "compiler/Sum.java"], cwd=heisen.home / "ci", capture_output=True, text=True).stdout
    (heisen.home / "stress.yaml").write_text("{extends: hotspot, only: []}")
    project = yaml.safe_load((ROOT / "config/examples/openjdk.yaml").read_text())["projects"]["jdk"] | {
        "repository": repository, "branches": ["main"], "stress": "stress.yaml",
        "env": {"BOOT_JDK": JDK, "JT_HOME": "/usr/share/jtreg"},
        "build": f"mkdir -p build/heisen/images && ln -sfn {JDK} build/heisen/images/jdk",
        "hunts": {"measure_runs": 1, "minimise": False}}
    daemon = heisen.serve({"projects": {"default": project}})
    daemon.worker("one", "--platform", "linux-x86-64-fastdebug", "--slots", "2")

    hunt = daemon.wait_for_hunts(daemon.report(log, commit=commits[1], job="linux-x64"))

    assert hunt["culprit"]["commit"] == commits[1]
    assert heisen.sql("SELECT DISTINCT stress FROM observations WHERE runs > passes") == [('["-XX:+StressGCM"]',)]
