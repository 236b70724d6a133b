"""Every scenario, switch and knob of the built-in profiles, on the real java, node and mono."""

import json
import os
import pathlib
import re
import subprocess

import pytest
import yaml
from support.conda import conda_programs

PROFILES = pathlib.Path(__file__).resolve().parents[2] / "config" / "profiles"

# Runs the real program once, however many runs the search asks for.
ONCE = 'test -n "$PROBE" || exit 0; test -e status || {{ {line} >output 2>&1; echo $? >status; }}; exit 1'

MONO_PROGRAM = """
class Probe {
    static object kept;
    static int Add(int a, int b) { return a + b; }
    static void Main() {
        int sum = 0;
        for (int i = 0; i < 20000; i++) {
            int unused = i * 7;
            kept = new int[8];
            sum = Add(sum, System.Math.Abs(i) + "a".Length);
        }
        System.GC.Collect();
        System.Console.WriteLine("collections " + System.GC.CollectionCount(0) + " " + sum);
    }
}
"""


def cases(name):
    """Each scenario, switch and knob as a scenario, with the settings that it adds."""
    profile = yaml.safe_load((PROFILES / f"{name}.yaml").read_text())
    for scenario, written in profile["scenarios"].items():
        options = written.get("options", [])
        options = [options] if isinstance(options, str) else options
        variables = [f"{key}={value}" for key, value in written.get("env", {}).items()]
        yield pytest.param({"with": scenario}, options + variables, id=scenario)
    knobs = [knob["setting"].format(high=knob.get("low", 0)) for knob in profile["knobs"]]
    for setting in profile["switches"] + knobs:
        scenario = {"options": setting} if setting[0] == "-" else {"env": dict([setting.split("=", 1)])}
        yield pytest.param(scenario, [setting], id=setting)


@pytest.fixture(scope="module", autouse=True)
def node_20():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(conda_programs("node", "nodejs=20")), prepend=os.pathsep)
        yield


@pytest.fixture
def stressed(heisen, tmp_path):
    """The output of a shell line under a scenario."""
    def run(profile, scenario, line):
        scenario = {**scenario, "env": {**scenario.get("env", {}), "PROBE": "1"}}
        document = {"extends": profile, "only": "probe", "scenarios": {"probe": scenario}}
        (tmp_path / "profile.yaml").write_text(json.dumps(document))
        result = heisen.json("repro", "--stress", "profile.yaml", "--runs", "5", "--jobs", "1",
                             "--", "sh", "-c", ONCE.format(line=line), cwd=tmp_path)
        assert result["scenario"] == "probe"
        output = (tmp_path / "output").read_text()
        assert (tmp_path / "status").read_text() == "0\n", output
        return output
    return run


def plain(line, folder=None):
    return subprocess.run(f"{line} 2>&1", shell=True, cwd=folder, check=True, capture_output=True, text=True).stdout


def node_26():
    return conda_programs("node26", "nodejs=26") / "node"


def hotspot_flag(option):
    """The flag that an option sets, and a pattern for its value."""
    aliases = {"-Xbatch": "-XX:-BackgroundCompilation", "-Xcomp": "-XX:-UseInterpreter", "-Xint": "-XX:-UseCompiler",
               "-Xmn2m": r"-XX:MaxNewSize=\d{7,8}",  # rounded up to a region
               "-Xcheck:jni": "-XX:+CheckJNICalls"}
    sign, name, value = re.fullmatch(r"-XX:([+-]?)(\w+)=?(.*)", aliases.get(option, option)).groups()
    return name, {"+": "true", "-": "false"}.get(sign, value.replace("{seed}", r"[1-9]\d*"))


@pytest.mark.parametrize("scenario, settings", cases("hotspot"))
def test_hotspot_ends_up_with_the_flags(stressed, scenario, settings):
    flags = stressed("hotspot", scenario, "java -XX:+PrintFlagsFinal -version")
    defaults = plain("java -XX:+UnlockDiagnosticVMOptions -XX:+PrintFlagsFinal -version")
    assert "warning:" not in flags
    for name, value in map(hotspot_flag, settings):
        pattern = rf" {name} += {value}(?:(?<=\.\d\d)0+)? "
        assert re.search(pattern, flags), name
        assert not re.search(pattern, defaults), name


@pytest.mark.parametrize("scenario, settings", cases("v8"))
def test_v8_ends_up_with_the_flags(stressed, heisen, monkeypatch, scenario, settings):
    if scenario.get("with", "").startswith("early_"):
        monkeypatch.setenv("PATH", str(node_26().parent), prepend=os.pathsep)
        heisen.env["PATH"] = os.environ["PATH"]
    line = "node --print-flag-values -e 1"
    flags = stressed("v8", scenario, line)
    patterns = ["(?m)^" + option.replace("{seed}", r"[1-9]\d*") + "$" for option in settings]
    assert all(re.search(pattern, flags) for pattern in patterns)
    defaults = plain(line)
    assert not all(re.search(pattern, defaults) for pattern in patterns)


@pytest.mark.parametrize("is_new, dropped", [(False, "early_turbofan"), (True, "always_turbofan")])
def test_each_node_drops_the_scenarios_of_the_other(heisen, is_new, dropped):
    node = node_26() if is_new else "node"
    hunt = heisen.json("repro", "--stress", "v8", "--runs", "5", "--budget", "10s", "--", node, "-e", "1")
    assert hunt["verdict"] == "not-reproduced" and dropped in hunt["note"]
    assert heisen.sql("SELECT count(DISTINCT scenario) FROM observations WHERE refused") == [(3,)]
    assert heisen.sql("SELECT * FROM clusters") == []


def mono_behaviour(output):
    """What was compiled, to what size, and which collections ran."""
    code = re.findall(r"Method (\S+) .*\(code length (\d+)\)", output)
    events = set(re.findall(r"GC_M\w+|Checking nursery canaries", output))
    return code, events, int(re.search(r"collections (\d+)", output)[1]) > 5


# These check the heap, or choose between collectors or back ends, without a trace in a healthy program. Mono warns
# about a value that it does not know.
SILENT_IN_MONO = {"MONO_GC_PARAMS=minor=split", "MONO_GC_PARAMS=major=marksweep-conc-par",
                  "MONO_GC_PARAMS=major=marksweep", "--nollvm"}


@pytest.mark.parametrize("scenario, settings", cases("mono"))
def test_mono_behaves_differently(stressed, tmp_path, scenario, settings):
    (tmp_path / "Probe.cs").write_text(MONO_PROGRAM)
    plain("mcs Probe.cs", tmp_path)
    line = "MONO_LOG_LEVEL=debug MONO_LOG_MASK=gc mono -v Probe.exe"
    output = stressed("mono", scenario, line)
    assert not re.search("(?i)warning:|unknown option", output)
    if not SILENT_IN_MONO.issuperset(settings):
        assert mono_behaviour(output) != mono_behaviour(plain(line, tmp_path))


def test_options_add_to_the_inherited_ones(stressed, heisen):
    heisen.env["JAVA_TOOL_OPTIONS"] = "-Dkept=yes"
    output = stressed("hotspot", {"options": "-Xint"}, "java -XshowSettings:properties -version")
    assert "kept = yes" in output and "interpreted mode" in output
