"""What heisen init writes finds a polluter on the real runners. In each project, `spoils` breaks `victim`."""

import subprocess

import pytest
from support.hunt_specs import hunt_spec
from support.planted import write_history

NAMES = ["a", "spoils", "c", "d", "victim", "z"]


def cases(template, spoils, victim):
    return "".join(template.format(name=name, body={"spoils": spoils, "victim": victim}.get(name, ""))
                   for name in NAMES)


JAVA = ("package com.shop; import org.junit.*;\n@FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING)\n"
        "public class TillTest { static boolean open;\n"
        + cases("@Test public void {name}() {{ {body} }}\n", "open = true;", "Assert.assertFalse(open);") + "}\n")
MAVEN_PLUGINS = "".join(f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
                        for name, version in [("resources", "3.3.0"), ("compiler", "3.10.1"), ("surefire", "2.22.3")])

# Each has its files, its CI job, and the polluter's name.
PROJECTS = {
    "python": ({"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-v'\n", "tests/test_till.py": (
        "import pytest\nstate = []\n" + cases("@pytest.mark.parametrize('tea', ['green tea'])\n"
                                              "def test_{name}(tea):\n    pass; {body}\n",
                                              "state.append(1)", "assert not state"))},
               "python3 -m pytest --junitxml ../report", "tests/test_till.py::test_spoils[green tea]"),
    "go": ({"go.mod": "module example.org/shop\ngo 1.19\n", "till/till_test.go": (
        'package till\nimport "testing"\nvar open bool\n'
        + cases("func Test_{name}(t *testing.T) {{ {body} }}\n", "open = true", 'if open { t.Fatal("it is open") }'))},
           "go test ./... >../report", "Test_spoils"),
    "cmake": ({"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(shop CXX)\nenable_testing()\n"
               "add_executable(till till.cc)\ntarget_link_libraries(till gtest_main gtest pthread)\n"
               "add_test(NAME till COMMAND till)\n", "till.cc": (
                   "#include <gtest/gtest.h>\nstatic bool is_open;\n"
                   + cases("TEST(Till, {name}) {{ {body} }}\n", "is_open = true;", "EXPECT_FALSE(is_open);"))},
              "cmake -B build && cmake --build build && build/till >../report", "Till.spoils"),
    "maven": ({"src/test/java/com/shop/TillTest.java": JAVA,
               ".mvn/maven.config": "--offline -Dmaven.repo.local=/usr/share/maven-repo\n",
               "pom.xml": "<project><modelVersion>4.0.0</modelVersion><groupId>com.shop</groupId>"
               "<artifactId>shop</artifactId><version>1</version><dependencies><dependency><groupId>junit</groupId>"
               "<artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>"
               f"<build><plugins>{MAVEN_PLUGINS}</plugins></build></project>"}, None, "com.shop.TillTest#spoils"),
    "gradle": ({"src/test/java/com/shop/TillTest.java": JAVA, "build.gradle": "apply plugin: 'java'\ndependencies { "
                "testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n"},
               None, "com.shop.TillTest.spoils"),
}


def start(heisen, kind):
    top = heisen.home / "shop"
    (commit,) = write_history(top, [PROJECTS[kind][0] | {".gitignore": "build/\n"}])
    heisen.env |= {"PATH": "/usr/bin:/bin", "HEISEN_CONFIG": str(top / "heisen.yaml"),
                   "GRADLE_USER_HOME": str(heisen.home / "gradle")}
    assert heisen.json("init", cwd=top)["kind"] == kind
    return top, commit


@pytest.mark.parametrize("kind", ["python", "go", "cmake"])
def test_from_init_to_the_polluter(heisen, kind):
    top, commit = start(heisen, kind)
    assert subprocess.run(PROJECTS[kind][1], shell=True, cwd=top, env=heisen.env, capture_output=True).returncode
    config = top / "heisen.yaml"
    config.write_text(config.read_text().replace("stress: host", "hunts: {measure_runs: 2}  #"))
    (failure,) = heisen.json("ingest", "--commit", commit, "report")["failures"]
    assert heisen.json("hunt", failure["cluster"])["polluters"] == [PROJECTS[kind][2]]


@pytest.mark.parametrize("kind", ["maven", "gradle"])
def test_junit_lists_its_tests_and_runs_those_that_are_named(heisen, kind):
    """These start too slowly for a whole hunt."""
    top, _ = start(heisen, kind)
    spec = hunt_spec(heisen, top / "heisen.yaml", "com.shop.TillTest.victim")[1]
    chosen = heisen.home / "chosen"

    def run(words, **env):
        return subprocess.run(words, cwd=top, env=heisen.env | spec["test"]["env"] | env, capture_output=True,
                              text=True)

    listed = run(spec["test"]["list"]).stdout.split()
    assert listed == [PROJECTS[kind][2].replace("spoils", name) for name in sorted(NAMES)]
    for earlier, fails in (listed[0], False), (PROJECTS[kind][2], True):
        chosen.write_text(f"{earlier}\n{listed[-2]}\n")
        assert bool(run(spec["neighbours"], HEISEN_TESTS=str(chosen)).returncode) == fails
