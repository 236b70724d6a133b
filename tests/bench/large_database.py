"""A database with half a year of a large project's history.

heisen itself creates the signatures. The rest is written in bulk, roll-ups included, as ingest would have left it.
Clusters follow Zipf's law, the hottest of them fail all over the suite, and one test is in every report.
"""

import itertools
import json
import random
import shutil
import sqlite3
import time
from contextlib import closing

from support.programs import Heisen

CLUSTERS, FAILURES, TESTS, REPORTS, TESTS_PER_REPORT = 20_000, 1_000_000, 20_000, 200_000, 50
SUITES = TESTS // TESTS_PER_REPORT
DAYS, WIDE_CLUSTERS, HUNTS, OBSERVATIONS_PER_HUNT = 180, 5, 4_000, 40
NIGHTS, CELLS = 30, 500
PLATFORMS = ["linux-x86-64", "linux-arm64", "linux-arm", "windows-x86-64", "windows-x86"]
WORDS = ("socket queue buffer thread timer parser cache stream handle frame heap lock index table token route block "
         "node range scope value entry state event").split()


def words(number, separator):
    return separator.join(WORDS[number // len(WORDS) ** place % len(WORDS)] for place in range(4))


def test_name(number):
    return f"Product.{words(number, '.').title()}Tests.HandlesCase{number}"


def failure_text(number):
    name = words(number, "_")
    return (f"starting the {name} check\nsuite: src/{WORDS[number % len(WORDS)]}.c:41: {name}_update: "
            f"Assertion `{name}->count <= {name}->capacity' failed.\n")


def junit(failing, passing=()):
    """failing maps a test's number to its cluster's."""
    cases = [f'<testcase name="{test_name(test)}"><failure><![CDATA[{failure_text(cluster)}]]></failure></testcase>'
             for test, cluster in failing.items()] + [f'<testcase name="{test_name(test)}"/>' for test in passing]
    return f'<?xml version="1.0"?><testsuite>{"".join(cases)}</testsuite>'


def add_reports(db, rng):
    start = int(time.time()) - DAYS * 86400
    for table in ("failures", "result_blocks", "reports", "tallies", "test_days", "hit_days", "place_tallies",
                  "failed_reports"):
        db.execute(f"DELETE FROM {table}")
    db.executemany(
        "INSERT INTO reports (id, project_id, identity, file, commit_id, branch, job, run, attempt, platform, url,"
        " pull_request, backfill, tests, failed, skipped, created_at, received_at)"
        " VALUES (?, 1, ?, 'results.xml', ?, ?, 'test', ?, 1, ?, ?, ?, 0, ?, 0, 0, ?, unixepoch())",
        ((n, f"{rng.getrandbits(128):032x}", f"{n // 40:040x}", f"topic-{n // 40}" if n // 40 % 5 == 0 else "main",
          str(n // 40), rng.choice(PLATFORMS), f"https://ci.example/runs/{n // 40}", n // 40 % 5 == 0, TESTS_PER_REPORT,
          start + n * DAYS * 86400 // REPORTS) for n in range(1, REPORTS + 1)))
    db.execute(f"UPDATE projects SET reports = {REPORTS}")


def add_failures(db, rng):
    weights = list(itertools.accumulate(1 / rank for rank in range(1, CLUSTERS + 1)))
    every = range(1, CLUSTERS + 1)
    signatures = [*every, *rng.choices(every, cum_weights=weights, k=FAILURES - CLUSTERS)]

    def place(signature):
        test = rng.randrange(2, TESTS + 1) if signature <= WIDE_CLUSTERS and rng.random() < 0.5 else signature
        suite = rng.randrange(SUITES) if test == 1 else (test - 1) // TESTS_PER_REPORT
        stress = [f"JIT_STRESS={rng.randrange(8)}"] if rng.random() < 0.3 else []
        return signature, test, rng.randrange(REPORTS // SUITES) * SUITES + suite + 1, json.dumps(stress)

    db.execute("CREATE TEMP TABLE planned (signature, test, report, stress)")
    db.executemany("INSERT INTO planned VALUES (?, ?, ?, ?)", sorted(map(place, signatures), key=lambda row: row[2]))
    db.executescript(f"""
        INSERT INTO evidence SELECT {CLUSTERS} + p.rowid, line, job, 0, excerpt FROM planned p CROSS JOIN evidence e
        ON e.id = signature;
        INSERT INTO failures (signature_id, evidence_id, report_id, test_id, platform, arch, stress, created_at)
        SELECT signature, {CLUSTERS} + p.rowid, report, test, platform, substr(platform, instr(platform, '-') + 1),
               stress, created_at FROM planned p CROSS JOIN reports r ON r.id = report;""")


def add_results(db):
    """Each report runs one suite, in turn, and test 1."""
    db.executescript(f"""
        CREATE TEMP TABLE suites AS SELECT suite, t.id / 64 AS block, sum(1 << t.id % 64) AS ran
        FROM (SELECT id - 1 AS suite FROM reports WHERE id <= {SUITES}) JOIN tests t
        ON t.id = 1 OR t.id BETWEEN suite * {TESTS_PER_REPORT} + 1 AND (suite + 1) * {TESTS_PER_REPORT} GROUP BY 1, 2;
        INSERT INTO result_blocks SELECT block, r.created_at, r.id, ran, NULL
        FROM reports r JOIN suites ON suite = (r.id - 1) % {SUITES} ORDER BY 1, 2, 3;
        UPDATE result_blocks SET exceptions = failed FROM (
            SELECT test / 64 AS b, report, json_group_object(CAST(test % 64 AS TEXT), json('[0,1]')) AS failed
            FROM (SELECT DISTINCT test, report FROM planned) GROUP BY 1, 2)
        WHERE block = b AND created_at = (SELECT created_at FROM reports WHERE id = report) AND report_id = report;""")


def add_roll_ups(db):
    facets = {"arch": "arch", "branch": "branch", "day": "r.created_at / 86400", "test": "test_id",
              "scenario": "json_array(arch, json(stress))"}
    for facet, value in facets.items():
        db.execute(f"""INSERT INTO tallies SELECT signature_id, '{facet}', {value}, count(*), 0
                       FROM failures f NOT INDEXED JOIN reports r ON r.id = report_id GROUP BY 1, 3""")
    db.executescript("""
        INSERT INTO test_days SELECT r.created_at / 86400, test_id, platform, branch, sum(passed), sum(t.failed)
        FROM test_results t CROSS JOIN reports r ON r.id = report_id WHERE NOT pull_request GROUP BY 1, 2, 3, 4;
        INSERT INTO hit_days SELECT r.created_at / 86400, test_id, r.platform, branch, signature_id, count(*)
        FROM failures JOIN reports r ON r.id = report_id WHERE NOT pull_request GROUP BY 1, 2, 3, 4, 5;
        INSERT INTO place_tallies
        SELECT place, arch, signature_id, sum(n), 0, max(last_seen), json_group_object(CAST(day AS TEXT), n)
        FROM (SELECT iif(column1, branch, '') AS place, arch, signature_id, r.created_at / 86400 AS day, count(*) AS n,
                     max(r.created_at) AS last_seen
              FROM failures NOT INDEXED JOIN reports r ON r.id = report_id CROSS JOIN (VALUES (0), (1))
              GROUP BY 1, 2, 3, 4) GROUP BY 1, 2, 3;
        INSERT INTO failing_branches VALUES (1, 'main', unixepoch() / 86400);
        INSERT INTO failed_reports SELECT * FROM fresh_failed_reports WHERE signatures IS NOT NULL;
        UPDATE tests SET has_failed = 1;
        UPDATE signatures SET (failures, first_seen, last_seen, impact) = (
            SELECT count(*), min(created_at), max(created_at),
                   (ln(sum(pow(2, (created_at / 86400 - unixepoch() / 86400) / 7.0))) + unixepoch() / 86400 * ln(2) / 7)
            FROM failures WHERE signature_id = signatures.id);""")


def add_hunts(db):
    """The hottest clusters have each had a hunt, and have an issue."""
    db.execute(f"""
        INSERT INTO hunts (id, project_id, cluster_id, goal, origin, platform, emulated, spec, commands, seed,
                           budget_seconds, state, served_ms, belief, verdict, culprit, confidence, seconds, ended_at)
        SELECT id, 1, cluster_id, 'culprit', 'automatic', 'linux-arm', 0,
               json_object('new', printf('%040x', 0), 'profile', hex(zeroblob(3000))), id, id, 3600, 'finished', 0,
               json_object('distribution', hex(zeroblob(500))), iif(id % 2, 'culprit', 'no-change'),
               iif(id % 2, printf('%040x', id), NULL), 0.98, 2600, last_seen FROM signatures WHERE id <= {HUNTS}""")
    db.executescript(f"""
        WITH RECURSIVE steps (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM steps WHERE n + 1 < {OBSERVATIONS_PER_HUNT})
        INSERT INTO observations (hunt_id, job_id, commands, commit_id, platform, emulated, worker, host, concurrency,
                                  phase, stress, probe, status, runs, passes, run_seconds, setup_seconds, built)
        SELECT id, id * {OBSERVATIONS_PER_HUNT} + n, commands, printf('%040x', iif(n < 8, 0, n)), platform, 0,
               'worker', 'host', 4, iif(n < 8, 'measure', 'bisect'), '[]', '{{"variant":{{"seed":1}}}}',
               'ran', 20, 20 - n % 2, 60, 5, 0
        FROM hunts CROSS JOIN steps;
        INSERT INTO failures (signature_id, evidence_id, observation_id, run, platform, stress, created_at, on_branch)
        SELECT hunt_id, hunt_id, id, 1, platform, '[]', created_at, 0 FROM observations WHERE passes < runs;
        UPDATE signatures SET rerun_failures = {OBSERVATIONS_PER_HUNT // 2} WHERE id <= {HUNTS};
        INSERT INTO issues (cluster_id, tracker, origin, state, number, url, created_at)
        SELECT cluster_id, 'tracker', 'filed', iif(id % 3, 'open', 'fixed'), id, 'https://git.example/issues/' || id,
               unixepoch() - 2 * 86400 FROM hunts;""")


def add_nights(db):
    """Every twentieth cell meets a failure."""
    db.executescript(f"""
        INSERT INTO nights (id, project_id, commit_id, branch, state, deadline_ms, created_at, ended_at)
        SELECT id, 1, printf('%040x', id), 'main', 'finished', 0, unixepoch() - ({NIGHTS} - id) * 86400 - 7200,
               unixepoch() - ({NIGHTS} - id) * 86400 - 3600 FROM tests WHERE id <= {NIGHTS};
        INSERT INTO night_cells (id, night_id, test, platform, scenario, last_finished, hunt_id)
        SELECT (n.id - 1) * {CELLS} + t.id, n.id, 'test' || (t.id / 10), 'linux-arm', 'scenario' || (t.id % 10), 0,
               {HUNTS} + (n.id - 1) * {CELLS} + t.id FROM nights n CROSS JOIN tests t WHERE t.id <= {CELLS};
        INSERT INTO hunts (id, project_id, goal, origin, platform, emulated, spec, commands, seed, budget_seconds,
                           state, served_ms, verdict, runs, seconds, created_at, ended_at)
        SELECT hunt_id, 1, 'reproduce', 'nightly', platform, 0, json_object('profile', hex(zeroblob(300))), hunt_id, 1,
               3600, 'finished', 0, 'not-reproduced', 20, 60, created_at, ended_at
        FROM night_cells JOIN nights n ON n.id = night_id;
        INSERT INTO observations (hunt_id, job_id, commands, platform, emulated, worker, host, concurrency, phase,
                                  stress, probe, status, runs, passes, run_seconds, setup_seconds, built, created_at)
        SELECT id, -id, commands, platform, 0, 'worker', 'host', 4, 'measure', '[]', '{{"variant":{{"seed":1}}}}',
               'ran', 20, 20 - (id % 20 = 0), 60, 5, 0, created_at FROM hunts WHERE origin = 'nightly';
        INSERT INTO failures (signature_id, evidence_id, observation_id, run, platform, stress, created_at)
        SELECT 1 + hunt_id % {CELLS} / 20, 1, id, 1, platform, '[]', created_at FROM observations
        WHERE job_id < 0 AND passes < runs;""")


def generate(heisen, seed=1):
    """Signature n, from 1, fails test n most often."""
    for first in range(1, CLUSTERS + 1, 500):
        heisen.run("ingest", "--backfill", "-", input=junit({n: n for n in range(first, first + 500)}))
    rng = random.Random(seed)
    with closing(sqlite3.connect(heisen.db)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -400000")
        assert db.execute("SELECT count(*) FROM signatures").fetchone() == (CLUSTERS,)
        add_reports(db, rng)
        add_failures(db, rng)
        add_results(db)
        add_roll_ups(db)
        add_hunts(db)
        add_nights(db)
        db.execute("PRAGMA journal_mode = WAL")


def cached(folder):
    """The heisen command on such a database, which the folder keeps for an hour."""
    folder.mkdir(parents=True, exist_ok=True)
    heisen, finished = Heisen(folder.resolve()), folder / "finished"
    # Queries ask about the last days, so an older one would be too easy.
    if not finished.exists() or time.time() - finished.stat().st_mtime > 3600:
        for path in folder.glob("heisen.db*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        generate(heisen)
        finished.touch()
    return heisen
