-- The branch that had the night's commit. NULL for nights from before this was kept.
ALTER TABLE nights ADD COLUMN branch TEXT;
CREATE INDEX failures_in_nights ON failures (signature_id, observation_id) WHERE observation_id IS NOT NULL AND on_branch;
-- The hunt whose request also started this one, to measure on another platform.
ALTER TABLE hunts ADD COLUMN started_with INTEGER;
CREATE INDEX hunts_started_with ON hunts (started_with) WHERE started_with IS NOT NULL;
-- The part of seconds that nights took.
ALTER TABLE spending ADD COLUMN night_seconds REAL NOT NULL DEFAULT 0;

-- A signature's failures by where they were, so that a filtered list can count and rank by them. Each failure is in the
-- row of its branch, if it has one, and in that of the branch ''. An unknown arch is ''.
CREATE TABLE place_tallies (
    branch TEXT NOT NULL,
    arch TEXT NOT NULL,
    signature_id INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    rerun_failures INTEGER NOT NULL,
    last_seen INTEGER NOT NULL, -- 0 if only hunts have met it
    days TEXT NOT NULL, -- JSON: failures by day. With a row for each day, a filter would read ten times as many
    PRIMARY KEY (branch, arch, signature_id)
) STRICT, WITHOUT ROWID;
INSERT INTO place_tallies
SELECT branch, arch, signature_id, sum(seen), sum(hunted), max(last_seen),
       json_group_object(CAST(day AS TEXT), seen) FILTER (WHERE seen)
FROM (SELECT iif(column1, r.branch, '') AS branch, coalesce(f.arch, '') AS arch, f.signature_id, f.created_at / 86400 AS day,
             sum(r.id IS NOT NULL OR f.on_branch) AS seen, sum(r.id IS NULL AND NOT f.on_branch) AS hunted,
             max(iif(r.id IS NOT NULL OR f.on_branch, f.created_at, 0)) AS last_seen
      FROM failures f NOT INDEXED LEFT JOIN reports r ON r.id = f.report_id CROSS JOIN (VALUES (0), (1))
      WHERE NOT column1 OR r.branch <> '' GROUP BY 1, 2, 3, 4)
GROUP BY 1, 2, 3;

-- The two sides of CI rates gain the report's branch, or ''. Earlier rows get one where their day had only one.
CREATE TEMP TABLE day_branches (project_id, day, branch, PRIMARY KEY (project_id, day)) WITHOUT ROWID;
INSERT INTO day_branches SELECT project_id, created_at / 86400, min(branch) FROM reports WHERE NOT pull_request
GROUP BY 1, 2 HAVING count(DISTINCT coalesce(branch, '')) = 1;
DROP VIEW test_history;
ALTER TABLE test_days RENAME TO old_test_days;
ALTER TABLE hit_days RENAME TO old_hit_days;

CREATE TABLE test_days (
    day INTEGER NOT NULL,
    test_id INTEGER NOT NULL,
    platform TEXT NOT NULL,
    branch TEXT NOT NULL,
    passed INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    PRIMARY KEY (day, test_id, platform, branch)
) STRICT, WITHOUT ROWID;
INSERT INTO test_days SELECT d.day, test_id, platform, coalesce(branch, ''), passed, failed FROM old_test_days d
CROSS JOIN tests t ON t.id = test_id LEFT JOIN day_branches b ON b.project_id = t.project_id AND b.day = d.day;
DROP TABLE old_test_days;

CREATE TABLE hit_days (
    day INTEGER NOT NULL,
    test_id INTEGER NOT NULL,
    platform TEXT NOT NULL,
    branch TEXT NOT NULL,
    signature_id INTEGER NOT NULL,
    hits INTEGER NOT NULL,
    PRIMARY KEY (day, test_id, platform, branch, signature_id)
) STRICT, WITHOUT ROWID;
INSERT INTO hit_days SELECT d.day, test_id, platform, coalesce(branch, ''), signature_id, hits FROM old_hit_days d
CROSS JOIN tests t ON t.id = test_id LEFT JOIN day_branches b ON b.project_id = t.project_id AND b.day = d.day;
DROP TABLE old_hit_days;
DROP TABLE day_branches;

CREATE VIEW test_history AS
SELECT p.name AS project, t.name AS test, nullif(d.platform, '') AS platform, date(d.day * 86400, 'unixepoch') AS day,
       sum(d.passed) AS passed, sum(d.failed) AS failed
FROM test_days d JOIN tests t ON t.id = d.test_id JOIN projects p ON p.id = t.project_id
GROUP BY d.day, d.test_id, d.platform;

-- Where something has failed, other than in a pull request.
CREATE TABLE failing_branches (
    project_id INTEGER NOT NULL REFERENCES projects,
    name TEXT NOT NULL,
    last_day INTEGER NOT NULL,
    PRIMARY KEY (project_id, name)
) STRICT, WITHOUT ROWID;
INSERT INTO failing_branches SELECT project_id, branch, max(created_at) / 86400 FROM reports r
WHERE NOT pull_request AND branch <> '' AND EXISTS (SELECT 1 FROM failures WHERE report_id = r.id) GROUP BY 1, 2;

-- What the costs of flakes are worked out from: daemon/clusters/failed_reports.h. The reports of one job lie together.
CREATE TABLE failed_reports (
    day INTEGER NOT NULL,
    project_id INTEGER NOT NULL,
    job TEXT NOT NULL, -- its run and name. A report that names no run is a job of its own
    attempt INTEGER NOT NULL,
    platform TEXT NOT NULL,
    report_id INTEGER NOT NULL,
    pull_request TEXT, -- equal for the reports of one
    retried INTEGER NOT NULL, -- a later attempt at the job has reported
    signatures TEXT, -- ids, with commas between them; negated where the test passed on a retry
    PRIMARY KEY (day, project_id, job, attempt, platform, report_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX reports_of_retries ON reports (project_id, run, job, attempt) WHERE attempt > 1;

CREATE VIEW fresh_failed_reports AS
SELECT r.created_at / 86400 AS day, r.project_id, iif(r.run IS NULL, CAST(r.id AS TEXT), json_array(r.run, r.job)) AS job,
       r.attempt, coalesce(r.platform, '') AS platform, r.id AS report_id,
       iif(r.pull_request, r.project_id || ' ' || coalesce(r.branch, r.commit_id, r.run, r.id), NULL) AS pull_request,
       EXISTS (SELECT 1 FROM reports later WHERE later.project_id = r.project_id AND later.run = r.run
               AND later.job IS r.job AND later.attempt > 1 AND later.attempt > r.attempt) AS retried,
       (SELECT group_concat(DISTINCT iif(EXISTS (SELECT 1 FROM test_results t WHERE t.test_id = f.test_id
                                                 AND t.created_at = r.created_at AND t.report_id = r.id AND t.passed),
                                         -f.signature_id, f.signature_id))
        FROM failures f WHERE f.report_id = r.id) AS signatures
FROM reports r;
INSERT INTO failed_reports SELECT * FROM fresh_failed_reports
WHERE day >= unixepoch() / 86400 - 360 AND report_id IN (SELECT report_id FROM failures WHERE report_id IS NOT NULL);

-- Signatures that were joined to others, and that failed_reports may still name.
CREATE TABLE joined_signatures (id INTEGER PRIMARY KEY, into_id INTEGER NOT NULL) STRICT;
CREATE INDEX joined_signatures_by_into ON joined_signatures (into_id);

CREATE INDEX hunts_by_cost ON hunts (ended_at, project_id, cluster_id, seconds, origin)
WHERE origin IN ('person', 'automatic');
