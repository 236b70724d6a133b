CREATE TABLE nights (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    revision TEXT, -- as asked for; NULL for the first branch
    commit_id TEXT, -- NULL until the repository is fetched
    state TEXT NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'finished', 'failed')),
    note TEXT,
    deadline_ms INTEGER NOT NULL,
    retry_ms INTEGER NOT NULL DEFAULT 0, -- after a fetch has failed, it waits until then
    created_at INTEGER NOT NULL DEFAULT (unixepoch()),
    ended_at INTEGER
) STRICT;
CREATE INDEX nights_running ON nights (project_id) WHERE state = 'running';

-- One test under one scenario on one platform. An empty test is the project's whole test command.
CREATE TABLE night_cells (
    id INTEGER PRIMARY KEY,
    night_id INTEGER NOT NULL REFERENCES nights ON DELETE CASCADE,
    test TEXT NOT NULL,
    platform TEXT NOT NULL,
    scenario TEXT NOT NULL,
    last_finished INTEGER NOT NULL, -- the last night on which such a cell ran to its end; the lowest go first
    hunt_id INTEGER REFERENCES hunts, -- NULL until it starts
    note TEXT -- why it cannot start
) STRICT;
CREATE INDEX night_cells_by_night ON night_cells (night_id);
CREATE INDEX night_cells_by_hunt ON night_cells (hunt_id);
CREATE INDEX night_cells_waiting ON night_cells (night_id, platform, last_finished) WHERE hunt_id IS NULL AND note IS NULL;
CREATE INDEX night_cells_alike ON night_cells (test, platform, scenario, night_id);

-- For the digest.
CREATE INDEX hunts_of_nights ON hunts (created_at, project_id, runs, origin) WHERE origin = 'nightly';
CREATE INDEX hunts_on_request ON hunts (coalesce(ended_at, 1e18)) WHERE origin IN ('person', 'automatic');
CREATE INDEX failures_on_branches ON failures (created_at, signature_id, on_branch) WHERE on_branch;
CREATE INDEX reports_on_branches ON reports (project_id, created_at, pull_request) WHERE NOT pull_request;
