"""With only the test command given, bisect must get pytest and go test right."""

import os
import random
import subprocess

import pytest
from support.conda import conda_programs
from support.planted import git, write_history

COMMITS = 2000

# Every other run of a commit with the bug loses an item, counted in a file so that no luck is involved.
PYTHON_MODULE = """import fcntl
VERSION = {version}


def drain(items):
    with open(f"{ledger}/{{VERSION}}", "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(".")
        file.flush()
        turn = file.tell()
    return items[{bug} and turn % 2:]
"""
PYTHON_TEST = "from shop.queue import drain\n\n\ndef test_drain():\n    assert drain([1, 2]) == [1, 2]\n"
PYPROJECT = """[build-system]
build-backend = "setuptools.build_meta"
requires = []
[project]
name = "shop"
version = "1"
"""

GO_MODULE = """package queue

import ("os"; "syscall")

func Drain(items []int) []int {{
    file, _ := os.OpenFile("{ledger}/{version}", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
    defer file.Close()
    syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
    file.WriteString(".")
    if turn, _ := file.Seek(0, 2); {bug} && turn%2 == 0 {{
        return items[1:]
    }}
    return items
}}
"""
GO_TEST = """package queue

import "testing"

func TestDrain(t *testing.T) {
    if got := len(Drain([]int{1, 2})); got != 2 {
        t.Fatalf("drained %d items, want 2", got)
    }
}
"""


def history(heisen, first, path, template, spell, seed, late=None):
    """The repository, its commits and its culprit. late holds files that come with the culprit."""
    ledger = heisen.home / "ledger"
    ledger.mkdir()
    culprit = random.Random(seed).randrange(100, COMMITS - 100)
    commits = write_history(heisen.home / "project", [
        (first if index == 0 else late if index == culprit and late else {}) |
        {path: template.format(ledger=ledger, version=index, bug=spell(index >= culprit))} for index in range(COMMITS)])
    return heisen.home / "project", commits[culprit]


def install(project, *options):
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--system-site-packages", "--without-pip", ".venv"], cwd=project,
                   check=True)
    subprocess.run([".venv/bin/python", "-m", "pip", "install", "-q", "--no-build-isolation", "--no-index", *options,
                    "."], cwd=project, check=True)


def test_an_installed_copy_of_the_tree_is_not_tested(heisen):
    first = {"pyproject.toml": PYPROJECT, "src/shop/__init__.py": "", "tests/test_queue.py": PYTHON_TEST}
    project, _ = history(heisen, first, "src/shop/queue.py", PYTHON_MODULE, int, seed=1)
    install(project)
    answer = heisen.json("bisect", "--", ".venv/bin/python", "-m", "pytest", "-q", cwd=project)
    assert "install with pip install -e" in answer["signature"] and "no run passed" in answer["note"]


@pytest.mark.parametrize("package, layout, activated", [
    ("src/shop", "", True),
    ("lib/code", '[tool.setuptools]\npackage-dir = {"shop" = "lib/code"}\npackages = ["shop"]\n', False),
], ids=["path file", "import hook"])
def test_pytest_with_an_editable_install(heisen, package, layout, activated):
    first = {"pyproject.toml": PYPROJECT + layout, f"{package}/__init__.py": "", "tests/test_queue.py": PYTHON_TEST,
             ".gitignore": ".venv\n*.egg-info\n__pycache__\n"}
    project, culprit = history(heisen, first, f"{package}/queue.py", PYTHON_MODULE, int, seed=1)
    install(project, "-e")
    before = git(project, "status", "--porcelain", "--ignored")

    answer = heisen.json("bisect", "--", "python" if activated else ".venv/bin/python", "-m", "pytest", "-q",
                         "tests/test_queue.py::test_drain", cwd=project,
                         env={"PATH": f"{project}/.venv/bin:{os.environ['PATH']}"} if activated else {})

    assert (answer["verdict"], answer["commits"]) == ("culprit", [culprit])
    assert git(project, "status", "--porcelain", "--ignored") == before


PIP = "-m pip install -q --no-build-isolation --no-index"


@pytest.mark.parametrize("sandbox", ["on", "off"])
@pytest.mark.parametrize("recipe", [f"python {PIP} -e .", f"python {PIP} .", "uv pip install -q --reinstall ."])
def test_a_build_installs_in_its_own_version_of_the_users_environment(heisen, recipe, sandbox):
    project = heisen.home / "project"
    write_history(project, [{"pyproject.toml": PYPROJECT, "src/shop/__init__.py": "VALUE = 1\n",
                             "Makefile": f"all:\n\techo 'BUILT = 1' >> src/shop/__init__.py; {recipe}\n"}])
    install(project, "-e")
    before = sorted(project.glob(".venv/**/*"))
    answer = heisen.json("repro", "--commit", "HEAD", "--runs", 1, "--build", "make", "--", "python", "-c",
                         "from shop import BUILT", cwd=project,
                         env={"PATH": f"{project}/.venv/bin:{os.environ['PATH']}:{conda_programs('uv', 'uv')}",
                              "VIRTUAL_ENV": f"{project}/.venv", "HEISEN_SANDBOX": sandbox, "UV_OFFLINE": "1",
                              "UV_NO_BUILD_ISOLATION": "1"})
    assert answer["verdict"] == "not-reproduced"
    assert sorted(project.glob(".venv/**/*")) == before


@pytest.mark.parametrize("recipe", [f"{PIP} -e .", "setup.py develop"])
def test_with_no_sandbox_pip_is_stopped_from_repointing_an_environment(heisen, recipe):
    project = heisen.home / "project"
    write_history(project, [{"pyproject.toml": PYPROJECT, "src/shop/__init__.py": "",
                             "setup.py": "import setuptools\nsetuptools.setup()\n"}])
    install(project, "-e")
    done = heisen.run("repro", "--commit", "HEAD", "--build", f"{project}/.venv/bin/python {recipe}", "--", "true",
                      cwd=project, env={"HEISEN_SANDBOX": "off"}, status=1)
    assert "they all share" in done.stderr
    where = subprocess.check_output([".venv/bin/python", "-c", "import shop; print(shop.__file__)"], cwd=project)
    assert where.decode().startswith(str(project))


def test_cargo_compiles_once_for_all_runs(heisen):
    project = heisen.home / "project"
    write_history(project, [{"Cargo.toml": '[package]\nname = "queue"\nversion = "0.1.0"\n',
                             "src/lib.rs": "#[test]\nfn drains() { panic!() }\n"}])
    compiler = heisen.home / "compiler"
    compiler.write_text(f'#!/bin/sh\ncase "$*" in *src/lib.rs*) echo >> {compiler}.log; esac; exec "$@"\n')
    compiler.chmod(0o755)
    heisen.run("repro", "--commit", "HEAD", "--runs", 3, "--", "cargo", "test", "--lib", "--", "drains", cwd=project,
               env={"RUSTC_WRAPPER": str(compiler)})
    assert (heisen.home / "compiler.log").read_text() == "\n"


def test_a_skipped_pytest_test_is_no_pass(heisen):
    (heisen.home / "test_off.py").write_text("import pytest\n\n\n@pytest.mark.skip\ndef test_off():\n    pass\n")
    assert "does not run" in heisen.run("repro", "--", "/usr/bin/python3", "-m", "pytest", "test_off.py",
                                        status=1).stderr


def go_project(heisen, first, late=None):
    heisen.env["GOCACHE"] = os.path.expanduser("~/.cache/go-build")
    return history(heisen, {"go.mod": "module example.test/queue\n\ngo 1.19\n"} | first, "queue/queue.go", GO_MODULE,
                   lambda bug: str(bug).lower(), seed=2, late=late)


def test_go_replays_no_cached_pass(heisen):
    project, culprit = go_project(heisen, {"queue/queue_test.go": GO_TEST})
    answer = heisen.json("bisect", "--", "go", "test", "./queue", "-run", "TestDrain", cwd=project)
    assert (answer["verdict"], answer["commits"], answer["since_added"]) == ("culprit", [culprit], False)
    assert sum(len(path.read_text()) for path in (heisen.home / "ledger").iterdir()) >= answer["runs"]


def test_a_go_test_that_does_not_exist_yet_is_no_pass(heisen):
    project, culprit = go_project(heisen, {"queue/other_test.go": "package queue\n"},
                                  late={"queue/queue_test.go": GO_TEST})
    answer = heisen.json("bisect", "--", "go", "test", "-run", "TestDrain", cwd=project / "queue")
    assert (answer["commits"], answer["since_added"]) == ([culprit], True)
    assert "does not run" in heisen.run("repro", "--", "go", "test", "-run", "TestTypo", cwd=project / "queue",
                                        status=1).stderr
