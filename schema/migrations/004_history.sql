-- Roll-ups, which keep queries quick and outlive the failures and results that they count; then the views of
-- docs/sql.md. A day counts from 1970 in UTC. Roll-ups go by signature, so merging and splitting leave them alone.

-- How many of a signature's failures had each value of each facet: daemon/clusters/tallies.c. Compare a value with
-- +column: the plus drops the column's affinity, which would rule out every index here.
CREATE TABLE tallies (
    signature_id INTEGER NOT NULL,
    facet TEXT NOT NULL,
    value ANY NOT NULL,
    failures INTEGER NOT NULL,
    rerun_failures INTEGER NOT NULL,
    PRIMARY KEY (signature_id, facet, value)
) STRICT, WITHOUT ROWID;
-- A filter finds its signatures here. A row's count changes far more often than a row is added.
CREATE INDEX tallies_by_value ON tallies (facet, value) WHERE facet = 'arch' OR facet = 'branch' OR facet = 'test';

-- The two sides of CI rates, without pull requests. The platform is the report's, or '' if it is unknown. The day
-- comes first so that a report changes few pages; readers name each day that they want.
CREATE TABLE test_days (
    day INTEGER NOT NULL,
    test_id INTEGER NOT NULL,
    platform TEXT NOT NULL,
    passed INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    PRIMARY KEY (day, test_id, platform)
) STRICT, WITHOUT ROWID;

CREATE TABLE hit_days (
    day INTEGER NOT NULL,
    test_id INTEGER NOT NULL,
    platform TEXT NOT NULL,
    signature_id INTEGER NOT NULL,
    hits INTEGER NOT NULL,
    PRIMARY KEY (day, test_id, platform, signature_id)
) STRICT, WITHOUT ROWID;

-- The words of each signature's first failure. The rowid is the signature's id.
CREATE VIRTUAL TABLE signature_words USING fts5 (text, content = '', columnsize = 0);

CREATE INDEX clusters_muted ON clusters (id) WHERE muted;
CREATE INDEX hunts_by_state ON hunts (state, project_id);

-- Each reason for a cluster to be more than 'seen'. The one with the least precedence gives its state.
CREATE VIEW cluster_marks (cluster_id, precedence, state) AS
SELECT id, 1, 'muted' FROM clusters WHERE muted AND merged_into IS NULL
UNION ALL
SELECT cluster_id, 2, 'fixed' FROM cluster_issues WHERE state = 'fixed'
UNION ALL
SELECT c.current_id, 2, 'fixed' FROM hunts h JOIN clusters c ON c.id = h.cluster_id WHERE h.verdict = 'fixed'
AND NOT EXISTS (SELECT 1 FROM signatures WHERE cluster_id = c.current_id AND last_seen > h.ended_at)
AND NOT EXISTS (SELECT 1 FROM clusters alias JOIN hunts later ON later.cluster_id = alias.id
                WHERE alias.current_id = c.current_id AND later.verdict = 'not-fixed' AND later.id > h.id)
UNION ALL
SELECT c.current_id, 3, 'hunting' FROM hunts h JOIN clusters c ON c.id = h.cluster_id WHERE h.state = 'running'
UNION ALL
SELECT c.current_id, 4, 'blamed' FROM hunts h JOIN clusters c ON c.id = h.cluster_id
WHERE h.goal = 'culprit' AND h.verdict = 'culprit'
UNION ALL
SELECT cluster_id, 5, 'reproduced' FROM signatures WHERE rerun_failures > 0;

-- Apart from the state, which SQLite would work out for all clusters in a join.
CREATE VIEW cluster_totals AS
SELECT c.id, p.name AS project,
       (SELECT line FROM signatures WHERE cluster_id = c.id ORDER BY failures DESC, line) AS signature,
       min(s.kind) AS kind, sum(s.failures) AS failures, sum(s.rerun_failures) AS rerun_failures,
       min(s.first_seen) AS first_seen, coalesce(max(s.last_seen), max(s.last_hunted), min(s.first_seen)) AS last_seen,
       c.muted, min(s.infrastructure) AS infrastructure,
       (SELECT t.name FROM signatures JOIN tests t ON t.id = main_test_id WHERE cluster_id = c.id
        ORDER BY failures DESC, line) AS test
FROM clusters c JOIN signatures s ON s.cluster_id = c.id JOIN projects p ON p.id = c.project_id
GROUP BY c.id;

CREATE VIEW cluster_overview AS
SELECT t.*, coalesce(state, 'seen') AS state FROM cluster_totals t
LEFT JOIN (SELECT cluster_id, min(precedence), state FROM cluster_marks GROUP BY 1) ON cluster_id = t.id
WHERE failures + rerun_failures > 0;

CREATE VIEW project_totals AS
SELECT project_id, count(*) AS clusters, sum(failures) AS failures, sum(rerun_failures) AS rerun_failures,
       max(last_seen) AS last_seen
FROM (SELECT project_id, sum(failures) AS failures, sum(rerun_failures) AS rerun_failures, max(last_seen) AS last_seen
      FROM signatures WHERE failures + rerun_failures > 0 GROUP BY cluster_id)
GROUP BY project_id;

CREATE VIEW cluster_days AS
SELECT s.cluster_id, date(t.value * 86400, 'unixepoch') AS day, sum(t.failures) AS failures
FROM signatures s CROSS JOIN tallies t ON t.signature_id = s.id AND t.facet = 'day' GROUP BY 1, 2;

CREATE VIEW failure_details AS
SELECT f.id, s.cluster_id, p.name AS project, e.line AS signature, t.name AS test, f.platform, f.arch, f.stress,
       coalesce(r.commit_id, o.commit_id) AS commit_id, r.branch, r.job, r.run, r.attempt, r.url, r.file,
       coalesce(r.pull_request, 0) AS pull_request, o.hunt_id, f.created_at, f.evidence_id
FROM failures f JOIN signatures s ON s.id = f.signature_id JOIN projects p ON p.id = s.project_id
JOIN evidence e ON e.id = f.evidence_id LEFT JOIN reports r ON r.id = f.report_id
LEFT JOIN observations o ON o.id = f.observation_id LEFT JOIN tests t ON t.id = f.test_id;

CREATE VIEW test_history AS
SELECT p.name AS project, t.name AS test, nullif(d.platform, '') AS platform, date(d.day * 86400, 'unixepoch') AS day,
       d.passed, d.failed
FROM test_days d JOIN tests t ON t.id = d.test_id JOIN projects p ON p.id = t.project_id;
