"""Each kind of cause is found in every one of twenty projects."""

import pytest
from support.causes import WithCompanions, WithSubmodule, WithToolchains, bisect
from support.planted import git

pytestmark = pytest.mark.parametrize("seed", range(20))


def test_submodule(heisen, seed):
    project = WithSubmodule(heisen.home, seed)
    if seed % 2:
        git(project.path, "-c", "protocol.file.allow=always", "submodule", "update", "--init")
    answer = bisect(heisen, project, "--good", project.commits[0])
    assert (answer["commits"], answer["within"]["commits"]) == ([project.culprit], [project.inner_culprit])


def test_companions(heisen, seed):
    project = WithCompanions(heisen.home, seed)
    answer = bisect(heisen, project, *project.options)
    assert (answer["commits"], answer["within"]["path"]) == ([project.culprit], project.guilty)


def test_toolchains(heisen, seed):
    project = WithToolchains(heisen.home, seed)
    assert bisect(heisen, project, "--values", "CC=" + ",".join(project.values))["commits"] == [project.culprit]
