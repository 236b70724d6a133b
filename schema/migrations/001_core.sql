-- Times are Unix seconds, unless a name ends in _ms. Columns said to be JSON hold its text.

-- One row: what the daemon was last started with, for commands that work on its database.
CREATE TABLE daemon (config_path TEXT) STRICT;
INSERT INTO daemon VALUES (NULL);

CREATE TABLE projects (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    reports INTEGER NOT NULL DEFAULT 0 -- ever stored
) STRICT;

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sha256 TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL CHECK (role IN ('report', 'worker', 'read', 'admin')),
    project TEXT, -- NULL for all
    name TEXT,
    created_at INTEGER NOT NULL DEFAULT (unixepoch()),
    revoked_at INTEGER
) STRICT;

CREATE TABLE reports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    identity TEXT NOT NULL UNIQUE, -- digest of the origin and the bytes
    file TEXT,
    commit_id TEXT,
    branch TEXT,
    job TEXT,
    run TEXT,
    attempt INTEGER NOT NULL,
    platform TEXT,
    url TEXT,
    pull_request INTEGER NOT NULL,
    backfill INTEGER NOT NULL,
    tests INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    created_at INTEGER NOT NULL, -- when CI ran it, if known
    received_at INTEGER NOT NULL -- retention counts from here, so that backfilled history stays as long as any
) STRICT;

-- daemon/clusters/test_ids.h says which test a name stands for.
CREATE TABLE tests (
    id INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES projects,
    name TEXT NOT NULL,
    plain_name TEXT, -- as a result file spells it, if that differs
    key TEXT AS (coalesce(plain_name, name)),
    last_word TEXT, -- of key, once the test has passed
    has_failed INTEGER NOT NULL DEFAULT 0, -- in a report; retention forgets the others
    UNIQUE (project_id, key)
) STRICT;
CREATE INDEX tests_by_last_word ON tests (project_id, last_word) WHERE last_word IS NOT NULL;

-- A report's results for the 64 tests whose ids start at 64 * block. With a row for each test, a report would rewrite
-- a page of the file for each. A backfill sends the newest run first, so ids do not give the order of time.
CREATE TABLE result_blocks (
    block INTEGER NOT NULL,
    created_at INTEGER NOT NULL, -- the report's
    report_id INTEGER NOT NULL,
    ran INTEGER NOT NULL, -- a bit for each test
    exceptions TEXT, -- JSON: by bit, [passed, failed] of the tests that did not simply pass once
    PRIMARY KEY (block, created_at, report_id)
) STRICT, WITHOUT ROWID;

-- A test that passed on a retry has one of each.
CREATE VIEW test_results AS
SELECT t.id AS test_id, report_id, created_at,
       iif(exceptions IS NULL, 1, coalesce(exceptions ->> printf('$.%d[0]', t.id % 64), 1)) AS passed,
       iif(exceptions IS NULL, 0, coalesce(exceptions ->> printf('$.%d[1]', t.id % 64), 0)) AS failed
FROM tests t CROSS JOIN result_blocks ON block = t.id / 64 AND ran >> t.id % 64 & 1;

CREATE TABLE clusters (
    id TEXT PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES projects,
    merged_into TEXT REFERENCES clusters, -- always a cluster that is not itself merged
    current_id TEXT GENERATED ALWAYS AS (coalesce(merged_into, id)),
    muted INTEGER NOT NULL DEFAULT 0,
    unhunted_failure_id INTEGER, -- the newest failure that may deserve an automatic hunt
    created_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT, WITHOUT ROWID;
CREATE INDEX clusters_by_current_id ON clusters (current_id);
CREATE INDEX clusters_unhunted ON clusters (project_id) WHERE unhunted_failure_id IS NOT NULL;

CREATE TABLE signatures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    key TEXT NOT NULL,
    home_id TEXT NOT NULL REFERENCES clusters, -- where it would be if nothing were merged
    cluster_id TEXT NOT NULL REFERENCES clusters, -- the current_id of its home
    kind TEXT NOT NULL,
    line TEXT NOT NULL,
    fields TEXT NOT NULL, -- JSON
    files TEXT NOT NULL, -- JSON
    infrastructure INTEGER NOT NULL,
    weak INTEGER NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0, -- in reports
    rerun_failures INTEGER NOT NULL DEFAULT 0,
    first_seen INTEGER NOT NULL,
    last_seen INTEGER, -- by CI or a night; NULL if only hunts have met it
    last_hunted INTEGER, -- by a hunt, which says nothing of whether it still happens
    impact REAL NOT NULL DEFAULT 0, -- daemon/clusters/tallies.h
    main_test_id INTEGER, -- the test that it has failed most often
    UNIQUE (project_id, key)
) STRICT;
-- Holds all that ranking the clusters reads.
CREATE INDEX signatures_by_cluster ON signatures (cluster_id, project_id, failures, rerun_failures, first_seen, last_seen,
                                                  last_hunted, impact);
CREATE INDEX signatures_by_home ON signatures (home_id);

CREATE TABLE evidence (
    id INTEGER PRIMARY KEY,
    line TEXT NOT NULL, -- the signature as this failure words it
    job TEXT, -- as the scanner was told
    collected INTEGER NOT NULL DEFAULT 0, -- from a file that a rerun left, not from its output
    excerpt BLOB NOT NULL -- zstd
) STRICT;

CREATE TABLE failures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    signature_id INTEGER NOT NULL REFERENCES signatures,
    evidence_id INTEGER NOT NULL, -- the reruns of one job share theirs
    report_id INTEGER REFERENCES reports,
    observation_id INTEGER REFERENCES observations,
    run INTEGER, -- which of the observation's failed runs
    test_id INTEGER,
    platform TEXT,
    arch TEXT,
    stress TEXT NOT NULL, -- JSON
    on_branch INTEGER NOT NULL DEFAULT 1, -- in CI or a night; not in a pull request, nor in a hunt, which seeks it
    created_at INTEGER NOT NULL,
    CHECK ((report_id IS NULL) <> (observation_id IS NULL))
) STRICT;
CREATE INDEX failures_by_signature ON failures (signature_id, created_at);
CREATE INDEX failures_by_report ON failures (report_id, test_id) WHERE report_id IS NOT NULL;
CREATE INDEX failures_by_observation ON failures (observation_id) WHERE observation_id IS NOT NULL;

CREATE TABLE hunts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    cluster_id TEXT REFERENCES clusters, -- NULL until the hunted failure is known
    goal TEXT NOT NULL CHECK (goal IN ('reproduce', 'culprit', 'fix', 'verify')),
    origin TEXT NOT NULL CHECK (origin IN ('local', 'person', 'automatic', 'nightly')),
    identity TEXT, -- equal for local hunts that ask the same thing
    platform TEXT NOT NULL,
    emulated INTEGER, -- NULL until a worker fits
    spec TEXT NOT NULL, -- JSON: daemon/hunts/hunts.h
    commands TEXT NOT NULL, -- digest of how the test is built and run; hunts that agree on it share observations
    seed INTEGER NOT NULL,
    budget_seconds REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'finished', 'cancelled', 'failed')),
    revision INTEGER NOT NULL DEFAULT 0, -- rises whenever there is reason to plan again
    served_ms INTEGER NOT NULL, -- when a worker last took one of its jobs
    note TEXT, -- why it waits, or why it failed
    phase TEXT,
    belief TEXT, -- JSON: progress, or the answer
    verdict TEXT,
    culprit TEXT,
    confidence REAL,
    only_in_parallel INTEGER NOT NULL DEFAULT 0, -- the test failed only beside heisen's other runs
    runs INTEGER NOT NULL DEFAULT 0,
    builds INTEGER NOT NULL DEFAULT 0,
    seconds REAL NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL DEFAULT (unixepoch()),
    ended_at INTEGER
) STRICT;
CREATE INDEX hunts_by_cluster ON hunts (cluster_id, goal, state, verdict, ended_at);
CREATE INDEX hunts_by_identity ON hunts (identity) WHERE identity IS NOT NULL;
CREATE INDEX hunts_in_parallel ON hunts (cluster_id) WHERE only_in_parallel;
CREATE INDEX hunts_running ON hunts (project_id) WHERE state = 'running';

CREATE TABLE observations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hunt_id INTEGER NOT NULL REFERENCES hunts,
    job_id INTEGER NOT NULL UNIQUE,
    commands TEXT NOT NULL, -- the hunt's
    commit_id TEXT, -- NULL for a working tree
    platform TEXT NOT NULL,
    emulated INTEGER NOT NULL,
    worker TEXT NOT NULL,
    host TEXT NOT NULL,
    concurrency INTEGER NOT NULL,
    phase TEXT NOT NULL,
    scenario TEXT,
    stress TEXT NOT NULL, -- JSON: the settings
    probe TEXT NOT NULL, -- JSON: daemon/scheduler/probe.h
    status TEXT NOT NULL CHECK (status IN ('ran', 'untestable', 'absent')),
    message TEXT,
    runs INTEGER NOT NULL,
    passes INTEGER NOT NULL,
    matches INTEGER, -- failed runs with the text that the hunt looks for; NULL if it looks for a cluster
    run_seconds REAL NOT NULL,
    setup_seconds REAL NOT NULL,
    built INTEGER NOT NULL,
    created_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;
CREATE INDEX observations_by_hunt ON observations (hunt_id);
CREATE INDEX observations_by_commands ON observations (commands);

-- Result files and crash dumps of failed reruns.
CREATE TABLE run_files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    observation_id INTEGER NOT NULL REFERENCES observations ON DELETE CASCADE,
    name TEXT NOT NULL,
    size INTEGER NOT NULL,
    content BLOB NOT NULL -- zstd
) STRICT;
CREATE INDEX run_files_by_observation ON run_files (observation_id);

-- A job's row goes when its result is counted.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hunt_id INTEGER NOT NULL REFERENCES hunts,
    kind TEXT NOT NULL CHECK (kind IN ('run', 'build')),
    commit_id TEXT,
    build_key TEXT NOT NULL,
    needs TEXT NOT NULL, -- JSON: daemon/scheduler/fleet.h
    -- Its needs, less those that differ from project to project and from host to host. Few are distinct.
    shape TEXT GENERATED ALWAYS AS (json_remove(needs, '$.project', '$.host', '$.other_than')),
    probe TEXT NOT NULL, -- JSON
    fetches INTEGER NOT NULL, -- waits for the outputs of a build job
    preferred_host TEXT, -- has the job to itself until shared_ms
    shared_ms INTEGER NOT NULL,
    faults INTEGER NOT NULL DEFAULT 0,
    lease TEXT, -- NULL while it waits
    expires_ms INTEGER,
    message TEXT NOT NULL -- JSON: docs/worker-protocol.md
) STRICT;
CREATE INDEX jobs_by_hunt ON jobs (hunt_id);
CREATE INDEX jobs_by_lease ON jobs (lease);

-- Lapsed leases stay, so that a late result still counts if it is the first.
CREATE TABLE leases (
    secret TEXT PRIMARY KEY,
    job_id INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    worker TEXT NOT NULL,
    host TEXT NOT NULL,
    slot INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX leases_by_job ON leases (job_id);
CREATE INDEX leases_by_worker ON leases (worker, slot);

CREATE TABLE workers (
    name TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    slots INTEGER NOT NULL,
    offer TEXT NOT NULL, -- JSON: daemon/scheduler/fleet.h
    builds_digest TEXT,
    seen_ms INTEGER NOT NULL,
    faults INTEGER NOT NULL DEFAULT 0, -- in a row
    fault TEXT,
    rest_until_ms INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;

CREATE TABLE worker_builds (
    build_key TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    worker TEXT NOT NULL REFERENCES workers ON DELETE CASCADE,
    PRIMARY KEY (build_key, commit_id, worker)
) STRICT, WITHOUT ROWID;
CREATE INDEX worker_builds_by_worker ON worker_builds (worker);

-- Packed build outputs; the files are beside the database.
CREATE TABLE outputs (
    build_key TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    project_id INTEGER NOT NULL REFERENCES projects,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    used_at INTEGER NOT NULL DEFAULT (unixepoch()),
    PRIMARY KEY (build_key, commit_id)
) STRICT;

-- The fleet's machine time. day counts from 1970 in UTC.
CREATE TABLE spending (
    project_id INTEGER NOT NULL REFERENCES projects,
    day INTEGER NOT NULL,
    seconds REAL NOT NULL,
    PRIMARY KEY (project_id, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    cluster_id TEXT REFERENCES clusters,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL, -- JSON
    created_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;
CREATE INDEX events_by_cluster ON events (cluster_id);

-- The observations that each hunt (for_hunt) goes by: its own, and those of hunts with the same commands. Why another
-- could not build or find the test may since have been mended; and until a hunt knows its failure, it cannot tell
-- another's hits from the rest. Hits are never stored: they follow from today's clusters.
CREATE VIEW hunt_evidence AS
SELECT h.id AS for_hunt, o.*, c.current_id AS cluster_id,
       coalesce(o.matches, (SELECT count(DISTINCT f.run) FROM failures f JOIN signatures s ON s.id = f.signature_id
                            WHERE f.observation_id = o.id AND +s.cluster_id = c.current_id)) AS hits
FROM hunts h JOIN observations o ON o.commands = h.commands LEFT JOIN clusters c ON c.id = h.cluster_id
WHERE o.hunt_id = h.id OR (o.status = 'ran' AND (h.cluster_id IS NOT NULL OR o.matches IS NOT NULL)
                           AND o.created_at <= coalesce(h.ended_at, o.created_at));

-- Only fixed-size batches, run after their scenario was chosen, give a rate without bias. Those whose runs collided
-- measured heisen and not the test; a night does not check for that, and goes by the cluster's other hunts.
CREATE VIEW observation_hits AS
SELECT e.*, e.phase = 'measure' AND (probe ->> '$.variant.apart' IS TRUE OR NOT EXISTS
       (SELECT 1 FROM hunts WHERE only_in_parallel AND cluster_id = h.cluster_id AND (id = h.id OR h.origin = 'nightly')))
       AS unbiased
FROM hunt_evidence e JOIN hunts h ON h.id = e.hunt_id WHERE for_hunt = hunt_id;

CREATE VIEW rerun_rates AS
SELECT cluster_id, hunt_id, commit_id, platform, emulated, scenario, stress,
       json_remove(probe -> 'variant', '$.seed') AS variant, sum(hits) AS hits, sum(passes) AS passes, sum(runs - hits - passes) AS others,
       sum(run_seconds) AS seconds, max(created_at) AS measured_at
FROM observation_hits WHERE unbiased AND status = 'ran' AND runs > 0
GROUP BY cluster_id, hunt_id, commit_id, platform, emulated, variant;
