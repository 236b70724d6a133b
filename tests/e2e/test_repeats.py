"""A failure that a job's log and its result file both tell of counts once."""

import io
import json
import random
import subprocess
import sys
import tarfile

import pytest
from support.planted import FAILURE, OTHER_FAILURE

SUITE = """
import pytest

def helper():
    raise KeyError("gone")

def test_passes():
    pass

def test_sums():
    assert 1 + 1 == 3

class TestCart:
    @pytest.mark.parametrize("size", [1.0, 2.0])
    def test_fills(self, size):
        helper()
"""
JOB = ["--commit", "a" * 40, "--run", "7", "--job", "unit"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What pytest writes of one run, with three failed tests."""
    folder = tmp_path_factory.mktemp("job")
    (folder / "tests").mkdir()
    (folder / "tests/test_shop.py").write_text(SUITE)
    with open(folder / "job.log", "w") as log:
        subprocess.run([sys.executable, "-B", "-m", "pytest", "--junitxml=results.xml"], cwd=folder, stdout=log)
    return folder / "job.log", folder / "results.xml"


def counts(heisen):
    """Failures by the clusters, by the stored failures, by the tests' days and by their results."""
    (totals,) = heisen.sql("SELECT (SELECT count(*) FROM failure_details), (SELECT total(failed) FROM test_history),"
                           " (SELECT total(failed) FROM test_results)")
    return sum(cluster["failures"] for cluster in heisen.json("list")["clusters"]), *totals


def junit(test, text):
    suite, _, name = test.rpartition(".")
    failure = f"<failure><![CDATA[{text}]]></failure>"
    return f'<testsuite><testcase classname="{suite}" name="{name}">{failure}</testcase></testsuite>'


def archive(path, **members):
    with tarfile.open(path, "w") as packed:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            packed.addfile(member, io.BytesIO(text.encode()))
    return path


@pytest.mark.parametrize("origin", [JOB, []], ids=["in CI", "by hand"])
@pytest.mark.parametrize("step", [1, -1], ids=["log first", "results first"])
def test_either_order_counts_once_and_each_reply_stays(heisen, files, origin, step):
    replies = [heisen.json("ingest", *origin, file) for file in files[::step]]
    assert [len(reply["failures"]) for reply in replies] == [3, 3]
    assert [heisen.json("ingest", *origin, file) for file in files[::step]] == replies
    assert counts(heisen) == (3, 3, 3, 3)
    assert sum(cluster["impact"] for cluster in heisen.json("list")["clusters"]) == pytest.approx(3, rel=0.1)
    assert {cluster["ci_rate"]["hits"] for cluster in heisen.json("list")["clusters"]} == {1}


@pytest.mark.parametrize("step", [1, -1])
def test_an_archive_counts_once_too(heisen, files, step):
    heisen.run("ingest", archive(heisen.home / "job.tar", **{file.name: file.read_text() for file in files[::step]}))
    assert counts(heisen) == (3, 3, 3, 3)


@pytest.mark.parametrize("other", [["--attempt", "2"], ["--job", "other"], ["--run", "8"], ["--arch", "arm"],
                                   ["--commit", "b" * 40]], ids=lambda words: words[0])
def test_the_files_of_another_job_count(heisen, files, other):
    heisen.run("ingest", *JOB, "--arch", "x86", files[0])
    heisen.run("ingest", *JOB, "--arch", "x86", *other, files[1])
    assert counts(heisen) == (6, 6, 6, 6)


@pytest.mark.parametrize("seed", range(4))
def test_shards_of_one_job_each_count_in_any_order(heisen, seed):
    rng, files, failed = random.Random(seed), [], 0
    for shard in range(3):
        tests = rng.sample(["TestPop", "TestPush", "TestPeek"], rng.randint(1, 3))
        failed += len(tests)
        told = {test: f"--- FAIL: {test} (0.00s)\n    q_test.go:9: {test} got 1, want 0\n" for test in tests}
        files += [(f"{shard}.log", "".join(told.values()))]
        files += [(f"{shard}-{test}.xml", junit(f"example.org/q.{test}", told[test])) for test in tests]
    rng.shuffle(files)
    for name, text in files:
        (heisen.home / name).write_text(text)
    heisen.run("ingest", *JOB, *(name for name, _ in files))
    assert counts(heisen) == (failed,) * 4
    assert all(test.startswith("example.org/q.") for (test,) in heisen.sql("SELECT test FROM test_history"))


@pytest.mark.parametrize("step", [1, -1])
def test_the_failure_has_what_each_file_knows_best(heisen, step):
    log = f"export DOTNET_GCStress=0xC\n{FAILURE}\n"
    for text in [log, junit("queue.pop", FAILURE)][::step]:
        cluster = heisen.ingest(text, *JOB)
    evidence = heisen.json("show", cluster)["evidence"]
    assert (evidence["test"], evidence["stress"]) == ("queue.pop", ["DOTNET_GCStress=0xC"])
    assert counts(heisen) == (1, 1, 1, 1)
    assert heisen.sql("SELECT unhunted_failure_id FROM clusters") == [(evidence["id"],)]


@pytest.mark.parametrize("step", [1, -1])
def test_a_result_file_that_says_less_than_the_log_takes_its_signature(heisen, step):
    told = [(FAILURE, "--test", "queue.pop"), (junit("queue.pop", ""),)]
    clusters = [heisen.ingest(*words, *JOB) for words in told[::step]][::step]
    assert [cluster["id"] for cluster in heisen.json("list")["clusters"]] == clusters[:1]
    assert counts(heisen) == (1, 1, 1, 1)


def test_what_only_the_log_shows_counts(heisen):
    heisen.ingest(junit("queue.pop", FAILURE), *JOB)
    heisen.ingest(OTHER_FAILURE, *JOB)
    assert counts(heisen) == (2, 2, 1, 1)


@pytest.mark.parametrize("step", [1, -1])
def test_a_stream_of_events_beside_junit_repeats_neither_failures_nor_passes(heisen, step):
    output = "--- FAIL: TestPop (0.00s)\n    q_test.go:9: got 1, want 0\n"
    events = [{"Action": "output", "Test": "TestPop", "Output": output}, {"Action": "fail", "Test": "TestPop"},
              {"Action": "pass", "Test": "TestPush"}]
    stream = "".join(json.dumps(event | {"Package": "q"}) + "\n" for event in events)
    passed = '<testcase classname="q" name="TestPush"/>'
    results = junit("q.TestPop", output).replace("<testsuite>", f"<testsuite>{passed}")
    for text in [stream, results][::step]:
        heisen.ingest(text, *JOB)
    assert counts(heisen) == (1, 1, 1, 1)
    assert heisen.sql("SELECT test, passed FROM test_history ORDER BY 1") == [("q.TestPop", 0), ("q.TestPush", 1)]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("verdict, test, count", [
    ("1/2 Test #1: queue ......***Failed    0.00 sec", "queue.queue", 1),
    ("1/2 queue FAIL            0.01s   exit status 1", "shop.queue", 1),
    ("1/2 Test #1: other ......***Failed    0.00 sec", "queue.queue", 2)])
def test_a_bare_verdict_on_a_program_is_that_programs_failure_in_the_result_file(heisen, order, verdict, test, count):
    (heisen.home / "job.log").write_text(verdict + "\n")
    (heisen.home / "results.xml").write_text(junit(test, FAILURE))
    for name in ["job.log", "results.xml"][::order]:
        heisen.run("ingest", *JOB, heisen.home / name)
    assert counts(heisen)[:2] == (count, count)
    assert "q->size" in heisen.run("list").stdout


def test_a_program_that_ctest_names_is_the_failure_in_its_own_xml(heisen):
    (heisen.home / "till.xml").write_text(
        '<testsuite name="Till"><testcase classname="Till" name="Sums"><failure>/w/till_test.cc:9\n'
        'Expected equality of these values:\n  paid\n  due</failure></testcase></testsuite>')
    (heisen.home / "ctest.log").write_text("1/2 Test #1: till_test ........***Failed    0.01 sec\n"
                                           "2/2 Test #2: cart_test ........***Failed    0.01 sec\n")
    heisen.run("ingest", "--job", "unit", "--run", 1, "ctest.log", "till.xml")
    names = heisen.sql("SELECT name FROM failures JOIN tests t ON t.id = test_id ORDER BY name")
    assert names == [("Till.Sums",), ("cart_test",)]
