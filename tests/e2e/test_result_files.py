"""Some harnesses exit as usual when a test fails, and say so only in a result file."""

import pytest

# Every third run fails. mkdir gives each run a number of its own.
RUNNER = """n=1; until mkdir "run$n" 2>/dev/null; do n=$((n + 1)); done
test $((n % 3)) = 0 && failure='<failure message="wrong sum"/>'
echo "<testsuite><testcase name='sum'>$failure</testcase></testsuite>" > "$1/results.xml"
echo 'java.lang.Error: expected, and caught' > "$1/notes.log"
exit 100
"""


def repro(heisen, folder, jobs):
    (heisen.home / "runner.sh").write_text(RUNNER)
    return heisen.json("repro", "--pass-code", "100", "--collect", "results.xml", "--collect", "*.log", "--runs", "12",
                       "--jobs", jobs, "--", "sh", "-c", f"sh runner.sh {folder}")


@pytest.mark.parametrize("folder", ["$TMPDIR", "."])
def test_a_failure_in_a_result_file_is_no_pass(heisen, folder):
    hunt = repro(heisen, folder, "1")
    assert hunt["verdict"] == "reproduced" and "--collect results.xml" in hunt["command"]
    runs = len(list(heisen.home.glob("run[0-9]*")))
    ((counted, failed),) = heisen.sql("SELECT sum(runs), sum(runs - passes) FROM observations")
    assert counted >= runs - 1 and failed == counted // 3
    assert any("wrong sum" in cluster["signature"] for cluster in heisen.json("list")["clusters"])


def test_a_run_is_not_failed_by_the_file_of_another_slot(heisen):
    (heisen.home / "runner.sh").write_text("""
        ln -s "$HEISEN_SLOT" first 2>/dev/null
        test "$(readlink first)" = "$HEISEN_SLOT" && failure='<failure/>'
        echo "<testsuite><testcase name='sum'>$failure</testcase></testsuite>" > results.xml
        sleep 0.02; test -z "$failure" || { echo >>failed; exit 1; }""")
    heisen.json("repro", "--collect", "results.xml", "--runs", "12", "--jobs", "2", "--", "sh", "runner.sh")
    ((failed,),) = heisen.sql("SELECT sum(runs - passes) FROM observations")
    assert 0 < failed <= len((heisen.home / "failed").read_text())
