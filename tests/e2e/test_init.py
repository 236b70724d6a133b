"""heisen init. tests/package/test_project_kinds.py runs what it writes on real toolchains."""

import os
import subprocess

import pytest
from support.hunt_specs import hunt_spec
from support.planted import git, write_history

JEST = {"package.json": '{"scripts": {"test": "jest --ci"}}'}
MAVEN = "mvn -B test -Dsurefire.failIfNoSpecifiedTests=false -Dtest="
GRADLE = " --no-daemon --no-build-cache cleanTest test --tests "
PRINT_ARGUMENTS = '#!/bin/sh\nprintf "%s" "${0##*/}"; printf " %s" "$@"\n'


@pytest.fixture
def checkout(tmp_path):
    def make(files, branch="main"):
        write_history(tmp_path / "shop", [files], branch)
        return tmp_path / "shop"
    return make


@pytest.mark.parametrize("files, name, command", [
    ({"Cargo.toml": ""}, "tests::parses", "cargo test --workspace --tests -- --exact tests::parses"),
    ({"Cargo.toml": ""}, "shop::bin/till.tests::parses", "cargo test --workspace --tests -- --exact tests::parses"),
    ({"Cargo.toml": ""}, "src/lib.rs - total (line 3)", "cargo test --workspace --no-fail-fast"),
    ({"go.mod": "", "Makefile": "test:\n"}, "TestTotal/a.b", "go test -run ^TestTotal$ ./..."),
    ({"go.mod": ""}, "example.org/shop.TestTotal", "go test -run ^TestTotal$ ./..."),
    ({"pom.xml": ""}, "com.shop.TillTest.counts(int)[2]", MAVEN + "com.shop.TillTest#counts*"),
    ({"pom.xml": ""}, "com.shop.TillTest", "mvn -B test"),
    ({"build.gradle.kts": ""}, "TillTest.counts()", "gradle" + GRADLE + "TillTest.counts*"),
    ({"gradlew": PRINT_ARGUMENTS}, "com.shop.TillTest.counts", "gradlew" + GRADLE + "com.shop.TillTest.counts*"),
    ({"Shop.sln": ""}, "Shop.Till.Counts(x: 1.5)", "dotnet test --no-build --filter FullyQualifiedName~Till.Counts"),
    ({"Shop.csproj": ""}, "Counts", "dotnet test --no-build --filter FullyQualifiedName~Counts"),
    ({"meson.build": ""}, "shop:unit / queue", "meson test -C build --no-rebuild --print-errorlogs queue"),
    ({"setup.py": ""}, "tests/test_a.py::T::test_b[x y]", "python3 -m pytest tests/test_a.py::T::test_b[x y]"),
    ({"pyproject.toml": ""}, "tests.test_a.T.test_b[1.5]", "python3 -m pytest -k test_b"),
    (JEST, "Cart › adds $(tax) [5%]", r"npm test -- -t adds \$\(tax\) \[5%\]"),
    (JEST, "test/cart.test.js", "npm test"),
    ({"package.json": '{"scripts": {"test": "mocha"}}'}, "adds tax", "npm test -- --grep adds tax"),
    ({"package.json": '{"scripts": {"test": "ava"}}'}, "adds tax", "npm test"),
    ({"Makefile": "all:\ntest: all\n"}, "queue", "make test"),
    ({"GNUmakefile": "test:\ncheck :\n"}, "queue", "make check"),
])
def test_the_failing_test_reaches_its_runner(heisen, checkout, tmp_path, files, name, command):
    top = checkout(files)
    heisen.run("init", cwd=top)
    test = hunt_spec(heisen, top / "heisen.yaml", name)[1]["test"]
    runner = tmp_path / command.split()[0]
    runner.write_text(PRINT_ARGUMENTS)
    runner.chmod(0o755)
    env = test["env"] | {"PATH": f"{tmp_path}:{os.defpath}"}
    assert subprocess.run(test["argv"], env=env, cwd=top, capture_output=True, text=True).stdout == command


@pytest.mark.parametrize("remote, written", [
    ("git@git.example.org:shop/shop.git", "git@git.example.org:shop/shop.git"),
    ("ssh://git@git.example.org/shop", "ssh://git@git.example.org/shop"),
    ("https://me:hunter2@git.example.org/shop.git", "https://git.example.org/shop.git"),
    ("/srv/a: b #{branch} é", "/srv/a: b #{branch} é"),
])
def test_names_the_remote_and_its_default_branch(heisen, checkout, remote, written):
    top = checkout({"go.mod": ""}, "topic")
    git(top, "remote", "add", "origin", remote)
    git(top, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/1,0")
    heisen.run("init", "--project", "shop", cwd=top)
    source = hunt_spec(heisen, top / "heisen.yaml", "TestA", "--project", "shop")[1]["source"]
    assert source == {"repository": written, "branches": ["release/1,0"]}


def test_a_subfolder_with_a_project_of_its_own(heisen, checkout):
    top = checkout({"go.mod": "", "till/Cargo.toml": "", "docs/index.md": ""}, "trunk")
    assert heisen.json("init", cwd=top / "docs")["kind"] == "go"
    assert "folder:" not in (top / "docs/heisen.yaml").read_text()
    assert heisen.json("init", cwd=top / "till")["kind"] == "cargo"
    source = hunt_spec(heisen, top / "till/heisen.yaml", "parses")[1]["source"]
    assert source == {"repository": str(top), "branches": ["trunk"], "folder": "till"}


def test_an_unknown_kind_leaves_the_commands_to_fill_in(heisen, checkout):
    top = checkout({"Makefile": "all:\n"})
    assert "Fill in" in heisen.run("init", cwd=top).stdout
    assert "no test command" in heisen.run("doctor", "--config", top / "heisen.yaml", status=1).stdout
    assert heisen.json("init", "--kind", "cmake", "--config", "other.yaml", cwd=top)["kind"] == "cmake"
    heisen.run("doctor", "--config", top / "other.yaml")
    assert "cargo, go" in heisen.run("init", "--kind", "scons", cwd=top, status=2).stderr


def test_never_overwrites(heisen, checkout):
    top = checkout({"go.mod": "", "heisen.yaml": "mine\n"})
    assert "is there already" in heisen.run("init", cwd=top, status=1).stderr
    assert (top / "heisen.yaml").read_text() == "mine\n"


def test_needs_a_repository(heisen):
    assert "not in a git repository" in heisen.run("init", status=1).stderr
    assert not (heisen.home / "heisen.yaml").exists()
