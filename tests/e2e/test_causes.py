"""Culprits in submodules, companion repositories and toolchains."""

import shlex

import pytest
from support.causes import WithCompanions, WithSubmodule, WithToolchains, bisect


def test_a_search_goes_on_inside_a_submodule(heisen):
    project = WithSubmodule(heisen.home, seed=1)
    answer = bisect(heisen, project, "--good", project.commits[0])
    assert (answer["commits"], answer["within"]["path"], answer["within"]["commits"]) == (
        [project.culprit], "lib", [project.inner_culprit])
    assert f"which brings in {project.inner_culprit[:12]} in lib" in answer["summary"]
    assert answer["proof_lines"][1].startswith("inside the submodule")


def test_a_culprit_is_found_in_a_companion(heisen):
    project = WithCompanions(heisen.home, seed=1)
    answer = bisect(heisen, project, *project.options)
    assert (answer["commits"], answer["within"]["path"]) == ([project.culprit], project.guilty)
    assert heisen.json(*shlex.split(answer["command"])[1:], cwd=project.path)["hits"] > 0


def test_values_are_searched_like_commits(heisen):
    project = WithToolchains(heisen.home, seed=1)
    answer = bisect(heisen, project, "--values", "CC=" + ",".join(project.values))
    assert answer["commits"] == [project.culprit] and answer["summary"].startswith(f"caused by {project.culprit},")
    assert f"--build-env CC={project.values[-1]}" in answer["command"]


@pytest.mark.parametrize("options, message", [
    (["--values", "CC=one"], "expected NAME=GOOD,...,BAD"), (["--values", "CC=a,b,a"], "comes twice"),
    (["--values", "CC=a,b", "--good", "HEAD~1"], "goes without --good"), (["--companion", "missing"], "cannot find it"),
    (["--companion", "."], "not the top of another repository")])
def test_a_wrong_range_is_refused(heisen, options, message):
    project = WithToolchains(heisen.home, seed=1)
    assert message in heisen.run("bisect", *options, "--", "true", cwd=project.path, status=None).stderr
