-- A failure that several files of one job tell of is stored once: daemon/intake/reports/repeats.h.
ALTER TABLE failures ADD COLUMN sources INTEGER NOT NULL DEFAULT 0; -- bits of enum failure_source
ALTER TABLE failures ADD COLUMN job_key TEXT; -- equal for the uploads of one job
CREATE INDEX failures_by_job ON failures (job_key, sources, created_at) WHERE job_key IS NOT NULL;
ALTER TABLE reports ADD COLUMN repeated INTEGER NOT NULL DEFAULT 0; -- failed tests that another report counts
ALTER TABLE reports ADD COLUMN job_key TEXT;
ALTER TABLE reports ADD COLUMN result_sources INTEGER NOT NULL DEFAULT 0; -- its kinds of file that list passes
CREATE INDEX reports_by_job ON reports (job_key, result_sources, created_at) WHERE job_key IS NOT NULL AND result_sources > 0;

-- Such a failure as each report told it, for the reply to one that is sent again.
CREATE TABLE told_failures (
    report_id INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
    failure_id INTEGER NOT NULL, -- the row that it had in failures
    signature_id INTEGER NOT NULL,
    test TEXT,
    line TEXT NOT NULL,
    arch TEXT,
    stress TEXT NOT NULL, -- JSON
    PRIMARY KEY (report_id, failure_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX told_failures_by_signature ON told_failures (signature_id);

-- For an id that is no signature's home any more: the home of the signature that it stood for.
ALTER TABLE clusters ADD COLUMN heir_id TEXT REFERENCES clusters;
CREATE INDEX clusters_by_heir ON clusters (heir_id) WHERE heir_id IS NOT NULL;

-- The revision for want of which the hunt failed: the project's branches did not have it.
ALTER TABLE hunts ADD COLUMN missing_revision TEXT;
CREATE INDEX hunts_by_missing_revision ON hunts (missing_revision, project_id) WHERE missing_revision IS NOT NULL;

-- A night's failures count with CI's, and no longer with those of hunts: daemon/clusters/tallies.c.
CREATE TEMP TABLE night_tallies AS
SELECT f.signature_id, column1 AS facet, CASE column1 WHEN 'arch' THEN f.arch WHEN 'day' THEN f.created_at / 86400
       WHEN 'test' THEN f.test_id WHEN 'scenario' THEN json_array(f.arch, json(f.stress)) ELSE 'nightly' END AS value,
       count(*) AS failures
FROM failures f CROSS JOIN (VALUES ('arch'), ('day'), ('origin'), ('scenario'), ('test'))
WHERE f.observation_id IS NOT NULL AND f.on_branch AND value IS NOT NULL GROUP BY 1, 2, 3;

INSERT INTO tallies SELECT signature_id, facet, value, failures, 0 FROM night_tallies WHERE true
ON CONFLICT DO UPDATE SET failures = failures + excluded.failures,
                          rerun_failures = max(rerun_failures - excluded.failures, 0);

UPDATE signatures SET failures = signatures.failures + n.failures, rerun_failures = rerun_failures - n.failures,
       impact = (SELECT max(last) * ln(2) / 7 + ln(sum(failures * exp((day - last) * ln(2) / 7)))
                 FROM (SELECT value AS day, t.failures, max(value) OVER () AS last FROM tallies t
                       WHERE t.signature_id = signatures.id AND t.facet = 'day'))
FROM night_tallies n WHERE n.signature_id = signatures.id AND n.facet = 'origin';

DROP TABLE night_tallies;

-- An issue that was closed as fixed counts, unless its reruns are under way, or found a test that fails or does not run.
-- A night is a rerun too, so what it has met is still reproduced.
DROP VIEW cluster_marks;
CREATE VIEW cluster_marks (cluster_id, precedence, state) AS
SELECT id, 1, 'muted' FROM clusters WHERE muted AND merged_into IS NULL
UNION ALL
SELECT cluster_id, 2, 'fixed' FROM cluster_issues kept WHERE state = 'fixed'
AND NOT EXISTS (SELECT 1 FROM issues i JOIN hunts h ON h.id = i.verify_hunt_id
                WHERE i.id = kept.id AND (h.state = 'running' OR h.verdict IN ('not-fixed', 'untestable')))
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
SELECT cluster_id, 5, 'reproduced' FROM signatures s
WHERE rerun_failures > 0 OR EXISTS (SELECT 1 FROM tallies WHERE signature_id = s.id AND facet = 'origin' AND value = 'nightly');
