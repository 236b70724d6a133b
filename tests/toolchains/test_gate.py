"""heisen check on what real harnesses print: the flake alone passes, and beside any regression it does not."""

import pytest
from support.gate_projects import PROJECTS


@pytest.mark.parametrize("name", PROJECTS)
def test_only_the_flake_is_excused(heisen, name):
    project, folder = PROJECTS[name], heisen.home / "shop"
    project.create(folder)
    (passing, failed), (flaky, _) = project.run(folder), project.run(folder, flake="1")
    assert not failed, passing
    for run, log in enumerate([flaky, passing, flaky, passing]):
        heisen.run("ingest", *["--failed"] * (log is flaky), "--branch", "main", "--run", run, "-", input=log)

    def check(log, *options):
        done = heisen.run("check", *options, "--branch", "topic", "-", input=log, status=None)
        return done.returncode, log + done.stdout

    under_make = flaky if "make: ***" in flaky else flaky + "make: *** [check] Error 1\n"
    for log, options in (passing, []), (flaky, ["--failed"]), (under_make, ["--failed"]):
        status, shown = check(log, *options)
        assert status == 0, shown
    for bug in project.bugs.split():
        broken, failed = project.run(folder, flake="1", bug=bug)
        status, shown = check(broken, "--failed")
        assert failed and status == 1, f"BUG={bug}\n{shown}"
