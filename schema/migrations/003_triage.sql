-- The ledger of issues, whose life daemon/triage/ledger.h describes. cluster_issues gives a cluster's own.
CREATE TABLE issues (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster_id TEXT NOT NULL REFERENCES clusters, -- may since have been merged
    tracker TEXT NOT NULL, -- the repository's address in the tracker's API
    origin TEXT NOT NULL CHECK (origin IN ('filed', 'linked', 'known')),
    state TEXT NOT NULL CHECK (state IN ('pending', 'open', 'fixed', 'duplicate', 'not-planned', 'gone')),
    number INTEGER, -- NULL while pending
    url TEXT,
    sent_at INTEGER, -- when a request to create it last left, unless that was surely refused
    written TEXT, -- digest of the part of the body that heisen last wrote
    written_at INTEGER NOT NULL DEFAULT 0,
    reviewed TEXT, -- what the cluster stood at when it was last looked at
    kept_id INTEGER REFERENCES issues, -- the issue that was kept in its place when their clusters merged
    closed_at INTEGER,
    fix_commit TEXT, -- a commit that has the fix
    verify_hunt_id INTEGER REFERENCES hunts,
    verified_at INTEGER, -- when reruns confirmed the fix; NULL again if the failure comes back
    judged_failure_id INTEGER NOT NULL DEFAULT 0, -- no failure up to this one speaks against the fix
    created_at INTEGER NOT NULL DEFAULT (unixepoch()),
    UNIQUE (tracker, number)
) STRICT;
CREATE INDEX issues_by_cluster ON issues (cluster_id);

-- At most one row for each of today's clusters.
CREATE VIEW cluster_issues AS
SELECT c.current_id AS cluster_id, i.id, i.number, i.url, i.state, i.origin, i.closed_at, i.fix_commit, i.verified_at,
       i.created_at
FROM clusters c JOIN issues i ON i.cluster_id = c.id
WHERE i.id = (SELECT rival.id FROM clusters alias JOIN issues rival ON rival.cluster_id = alias.id
              WHERE alias.current_id = c.current_id
              ORDER BY rival.state = 'gone', rival.state = 'duplicate', rival.state = 'pending', rival.state <> 'open',
                       rival.origin = 'filed', rival.cluster_id <> alias.current_id, rival.id LIMIT 1);

-- Comments, each recorded before it is sent.
CREATE TABLE issue_news (
    id INTEGER PRIMARY KEY,
    issue_id INTEGER NOT NULL REFERENCES issues ON DELETE CASCADE,
    key TEXT NOT NULL, -- what it tells, so that nothing is told twice
    text TEXT, -- NULL once it is on the tracker
    action TEXT CHECK (action IN ('reopen', 'close')), -- to do first; NULL once it is done
    sent_at INTEGER,
    UNIQUE (issue_id, key)
) STRICT;
CREATE INDEX issue_news_unsent ON issue_news (issue_id) WHERE text IS NOT NULL;

-- Where each project stands with its tracker.
CREATE TABLE trackers (
    project_id INTEGER NOT NULL REFERENCES projects,
    tracker TEXT NOT NULL,
    followed_until TEXT, -- the tracker's own time of the latest change that was read
    not_before_ms INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0, -- in a row
    problem TEXT,
    PRIMARY KEY (project_id, tracker)
) STRICT, WITHOUT ROWID;

-- The open .NET Known Issues that were imported.
CREATE TABLE known_issues (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    number INTEGER NOT NULL,
    url TEXT NOT NULL,
    rule TEXT NOT NULL, -- JSON: core/issue/known.h
    applied INTEGER NOT NULL DEFAULT 0, -- to the failures that were stored before it came
    UNIQUE (project_id, number)
) STRICT;

CREATE TABLE known_matches (
    known_issue_id INTEGER NOT NULL REFERENCES known_issues ON DELETE CASCADE,
    signature_id INTEGER NOT NULL REFERENCES signatures ON DELETE CASCADE,
    settled INTEGER NOT NULL DEFAULT 0, -- acted on once, so that what people undo stays undone
    PRIMARY KEY (known_issue_id, signature_id)
) STRICT, WITHOUT ROWID;
