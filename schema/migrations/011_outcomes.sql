-- What became of the hunted test in a run that had other tests too. Like hits, it is worked out from today's clusters.

-- As outcomes_path() spells it. Where one path holds another, they are one test, or a test and a part of it.
ALTER TABLE tests ADD COLUMN path TEXT
AS ('.' || replace(replace(replace(replace(replace(key, ' ', '.'), '/', '.'), '#', '.'), '::', '.'), '()', '') || '.');
-- The path without the arguments of a parametrised test's case, as in test_a[1] or Counts(1).
ALTER TABLE tests ADD COLUMN function_path TEXT
AS (iif(path GLOB '*[^.][[(]*', substr(path, 1, instr(replace(path, '(', '['), '[') - 1) || '.', path));

-- core/report/outcomes.h. Most runs of a test command give the same few.
CREATE TABLE outcomes (
    id INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    ran INTEGER, -- NULL unless the harness came to its end, and each failure that it counted was read
    skipped INTEGER NOT NULL,
    tests TEXT NOT NULL -- JSON: by path, true if it passed and false if it was skipped
) STRICT;

CREATE TABLE run_outcomes (
    observation_id INTEGER NOT NULL REFERENCES observations ON DELETE CASCADE,
    run INTEGER NOT NULL, -- as in failures; 0 is the first run that passed
    outcomes_id INTEGER NOT NULL REFERENCES outcomes,
    matches INTEGER NOT NULL, -- it printed the text that the hunt looks for
    PRIMARY KEY (observation_id, run)
) STRICT, WITHOUT ROWID;

-- A hunt's first run of each kind. Runs are compared with these few, and not with every other.
CREATE TABLE run_examples (
    hunt_id INTEGER NOT NULL,
    kind TEXT NOT NULL, -- its commit, outcomes and failures
    observation_id INTEGER NOT NULL REFERENCES observations ON DELETE CASCADE,
    run INTEGER NOT NULL,
    PRIMARY KEY (hunt_id, kind)
) STRICT, WITHOUT ROWID;
CREATE INDEX run_examples_by_observation ON run_examples (observation_id);
INSERT OR IGNORE INTO run_examples
SELECT o.hunt_id, json_array(o.commit_id, f.signature_id), o.id, f.run
FROM observations o JOIN failures f ON f.observation_id = o.id;

CREATE INDEX hunts_by_commands ON hunts (commands);
DROP INDEX failures_by_observation;
CREATE INDEX failures_by_observation ON failures (observation_id, run) WHERE observation_id IS NOT NULL;

CREATE VIEW hunt_examples AS
SELECT h.id AS for_hunt, x.observation_id, x.run
FROM hunts h CROSS JOIN hunts peer ON peer.commands = h.commands CROSS JOIN run_examples x ON x.hunt_id = peer.id;

-- The tests in which a hunt's cluster has failed. If it has none, the whole command is the hunted test.
CREATE VIEW hunted_tests AS
SELECT h.id AS for_hunt, t.path, t.function_path FROM hunts h CROSS JOIN clusters c ON c.id = h.cluster_id
CROSS JOIN signatures s ON s.cluster_id = c.current_id
CROSS JOIN tallies y ON y.signature_id = s.id AND y.facet = 'test' CROSS JOIN tests t ON t.id = y.value;

-- The examples from commits at which the hunt's cluster has failed.
CREATE VIEW bad_examples AS
SELECT x.* FROM hunt_examples x CROSS JOIN observations o ON o.id = x.observation_id
WHERE EXISTS (SELECT 1 FROM hunts h CROSS JOIN clusters c ON c.id = h.cluster_id
              CROSS JOIN hunt_examples hit ON hit.for_hunt = h.id
              CROSS JOIN observations there ON there.id = hit.observation_id AND there.commit_id IS o.commit_id
              CROSS JOIN failures f ON f.observation_id = hit.observation_id AND f.run = hit.run
              CROSS JOIN signatures s ON s.id = f.signature_id WHERE h.id = x.for_hunt AND +s.cluster_id = c.current_id);

-- What each failure of a rerun is to a hunt. 'own' is the hunted test's, in another form. Another case of the same
-- function may be the hunted one with new arguments, so it is a neighbour only if it was seen at a bad commit too.
CREATE VIEW hunt_failures AS
SELECT h.id AS for_hunt, o.id AS observation_id, o.commit_id, f.run, f.signature_id, f.test_id,
       CASE WHEN iif(o.matches IS NULL, s.cluster_id = c.current_id,
                     (SELECT matches FROM run_outcomes WHERE observation_id = o.id AND run = f.run)) THEN 'hit'
            WHEN (SELECT NOT max(instr(path, t.path) OR instr(t.path, path)) FROM hunted_tests WHERE for_hunt = h.id)
                 AND t.id IS NOT NULL AND t.name IS NOT h.spec ->> 'test_name'
                 AND (NOT EXISTS (SELECT 1 FROM hunted_tests WHERE for_hunt = h.id AND function_path = t.function_path)
                      OR EXISTS (SELECT 1 FROM bad_examples x WHERE x.for_hunt = h.id AND (
                          EXISTS (SELECT 1 FROM failures
                                  WHERE observation_id = x.observation_id AND run = x.run AND +test_id = t.id)
                          OR EXISTS (SELECT 1 FROM run_outcomes r CROSS JOIN outcomes u ON u.id = r.outcomes_id
                                     CROSS JOIN json_each(u.tests) j
                                     WHERE r.observation_id = x.observation_id AND r.run = x.run AND j.key = t.path))))
                 THEN 'neighbour'
            WHEN s.infrastructure THEN 'infrastructure' ELSE 'own' END AS relation
FROM hunts h LEFT JOIN clusters c ON c.id = h.cluster_id CROSS JOIN observations o ON o.commands = h.commands
CROSS JOIN failures f ON f.observation_id = o.id CROSS JOIN signatures s ON s.id = f.signature_id
LEFT JOIN tests t ON t.id = f.test_id;

-- passed is 1 or 0 if the run names the hunted test as passed or skipped, and otherwise NULL.
CREATE VIEW hunt_outcomes AS
SELECT h.id AS for_hunt, o.id AS observation_id, o.commit_id, r.run, u.ran, u.skipped, u.tests <> '{}' AS has_names,
       (SELECT max(j.value) FROM hunted_tests t CROSS JOIN json_each(u.tests) j WHERE t.for_hunt = h.id
        AND (substr(j.key, -length(t.path)) = t.path OR substr(t.path, -length(j.key)) = j.key)) AS passed
FROM hunts h CROSS JOIN observations o ON o.commands = h.commands CROSS JOIN run_outcomes r ON r.observation_id = o.id
CROSS JOIN outcomes u ON u.id = r.outcomes_id;

-- Runs in which only neighbours failed, and the hunted test passed. Either the run says so, or it ran as many tests as
-- one that the hunted test is known to have been part of, and skipped no more.
CREATE VIEW neighbour_passes AS
SELECT for_hunt, observation_id, run FROM hunt_outcomes e
WHERE run > 0 AND (SELECT min(relation = 'neighbour') FROM hunt_failures
                   WHERE for_hunt = e.for_hunt AND observation_id = e.observation_id AND run = e.run)
AND coalesce(passed, ran IS NOT NULL AND EXISTS (
    SELECT 1 FROM hunt_examples CROSS JOIN hunt_outcomes known USING (for_hunt, observation_id, run)
    WHERE for_hunt = e.for_hunt AND ran <= e.ran AND skipped >= e.skipped
    AND iif(run = 0, commit_id IS e.commit_id, EXISTS (
        SELECT 1 FROM hunt_failures WHERE for_hunt = e.for_hunt AND observation_id = known.observation_id
        AND run = known.run AND relation = 'hit'))));

-- As before, but passes are those of the hunted test, and not only of the whole command.
DROP VIEW hunt_evidence;
CREATE VIEW hunt_evidence AS
SELECT h.id AS for_hunt, o.id, o.hunt_id, o.job_id, o.commands, o.commit_id, o.platform, o.emulated, o.worker, o.host,
       o.concurrency, o.phase, o.scenario, o.stress, o.probe, o.status, o.message, o.runs,
       o.passes + iif(o.passes = o.runs, 0,
                      (SELECT count(*) FROM neighbour_passes WHERE for_hunt = h.id AND observation_id = o.id)) AS passes,
       o.matches, o.run_seconds, o.setup_seconds, o.built, o.created_at, c.current_id AS cluster_id,
       coalesce(o.matches, (SELECT count(DISTINCT f.run) FROM failures f JOIN signatures s ON s.id = f.signature_id
                            WHERE f.observation_id = o.id AND +s.cluster_id = c.current_id)) AS hits
FROM hunts h JOIN observations o ON o.commands = h.commands LEFT JOIN clusters c ON c.id = h.cluster_id
WHERE o.hunt_id = h.id OR (o.status = 'ran' AND (h.cluster_id IS NOT NULL OR o.matches IS NOT NULL)
                           AND o.created_at <= coalesce(h.ended_at, o.created_at));
