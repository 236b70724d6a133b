import subprocess

from support.ci_snippets import snippet
from support.conda import conda_programs


def test_actionlint_accepts_the_workflow():
    actionlint = conda_programs("actionlint", "actionlint") / "actionlint"
    subprocess.run([actionlint, "-"], input=snippet("GitHub Actions"), text=True, check=True)
