"""The stress that a report ran under: read from its log, or given by its uploader."""

import pytest
import yaml
from support.planted import FAILURE
from support.programs import ROOT

COUNTS = "-Xjit:counts=- - 1 1000 - 10000,gcOnResolve,rtResolve"


def stress_of(heisen, log, *options):
    (failure,) = heisen.json("ingest", *options, "-", input=f"{log}\n{FAILURE}\n")["failures"]
    return failure["stress"]


@pytest.mark.parametrize("log, stress", [
    ("Picked up JAVA_TOOL_OPTIONS: -Xmn2m -ea\njava -Xint A\njava -Xcomp B", ["-Xmn2m", "-Xcomp"]),
    ("  -Dtest.vm.opts='-Xbatch -XX:+StressGCM' \\\n  -Dtest.java.opts= \\", ["-Xbatch", "-XX:+StressGCM"]),
    (f"JVM_OPTIONS: {COUNTS} -Xnocompressedrefs", [COUNTS, "-Xnocompressedrefs"])])
def test_options_are_read_from_each_source(heisen, log, stress):
    assert stress_of(heisen, log) == stress


@pytest.mark.parametrize("name", ["coreclr", "hotspot", "openj9"])
def test_every_setting_of_a_profile_is_read_whole(heisen, name):
    profile = yaml.safe_load((ROOT / f"config/profiles/{name}.yaml").read_text().replace("{seed:x}", "{seed}"))
    expected = {}
    for scenario, written in (profile["scenarios"] | profile.get("spare", {})).items():
        options = written.get("options", [])
        options = [option.format(seed=7) for option in ([options] if isinstance(options, str) else options)]
        variables = [f"{key}={value}".format(seed=7) for key, value in written.get("env", {}).items()]
        lines = [f"export {variable}" for variable in variables] + [" ".join(["java", *options]), FAILURE, ""]
        (heisen.home / f"{scenario}.log").write_text("\n".join(lines))
        expected[f"{scenario}.log"] = variables + options
    replies = map(yaml.safe_load, heisen.run("ingest", "--json", *expected).stdout.splitlines())
    assert {reply["file"]: reply["failures"][0]["stress"] for reply in replies} == expected


def test_ingest_can_be_told_the_settings(heisen):
    env = heisen.serve({}).client_env
    told = "--stress", "DOTNET_JitStressModeNames=STRESS_A STRESS_B -Xint", "--stress", "GODEBUG=a=1"
    reply = heisen.json("ingest", *told, "-", input=f"java -Xcomp\n{FAILURE}", env=env)
    assert reply["failures"][0]["stress"] == ["DOTNET_JitStressModeNames=STRESS_A STRESS_B", "-Xint", "GODEBUG=a=1"]
    refused = heisen.run("ingest", "--stress", "jitstress2", "-", input=FAILURE, env=env, status=2)
    assert "expected settings" in refused.stderr
