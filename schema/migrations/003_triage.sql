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
    heard TEXT, -- digest of how the tracker last showed it
    written TEXT, -- the part of the body that heisen last wrote
    reviewed_at INTEGER NOT NULL DEFAULT 0, -- when that was last compared with the cluster, which then had
    reviewed_failures INTEGER NOT NULL DEFAULT 0, -- so many failures
    reviewed_event_id INTEGER NOT NULL DEFAULT 0, -- and this latest event
    problem TEXT, -- why the tracker last refused something about it
    retry_at INTEGER NOT NULL DEFAULT 0,
    kept_id INTEGER REFERENCES issues ON DELETE SET NULL, -- the issue that it gave way to
    decision_id INTEGER, -- the merge that closing it as a duplicate caused
    closed_at INTEGER,
    closing_commit TEXT, -- what closed it, if the tracker says
    fix_commit TEXT, -- a commit that has the fix
    verify_hunt_id INTEGER REFERENCES hunts,
    verified_at INTEGER, -- when reruns confirmed the fix; NULL again if the failure comes back
    judged_failure_id INTEGER NOT NULL DEFAULT 0, -- no failure up to this one speaks against the fix
    created_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;
CREATE INDEX issues_by_number ON issues (number);
CREATE INDEX issues_by_cluster ON issues (cluster_id);

-- At most one row for each of today's clusters.
CREATE VIEW cluster_issues AS
SELECT c.current_id AS cluster_id, i.id, i.number, i.url, i.state, i.origin, i.closed_at, i.fix_commit, i.verified_at,
       i.created_at
FROM clusters c JOIN issues i ON i.cluster_id = c.id
WHERE i.id = (SELECT rival.id FROM clusters alias JOIN issues rival ON rival.cluster_id = alias.id
              WHERE alias.current_id = c.current_id
              ORDER BY rival.state = 'gone', rival.state = 'duplicate', rival.state = 'pending', rival.state <> 'open',
                       rival.kept_id IS NOT NULL, rival.origin = 'filed', rival.cluster_id <> alias.current_id, rival.id LIMIT 1);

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
    followed_until INTEGER NOT NULL, -- the tracker's own time of the latest change that was read
    imported INTEGER NOT NULL DEFAULT 0, -- its Known Issues were, and so are kept up to date
    surveyed TEXT, -- digest of how things stood when there was last nothing to file
    not_before_ms INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0, -- in a row
    problem TEXT,
    PRIMARY KEY (project_id, tracker)
) STRICT, WITHOUT ROWID;

-- The open .NET Known Issues that were imported.
CREATE TABLE known_issues (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    tracker TEXT NOT NULL,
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

-- To tell whether nearly everything failed in a run.
CREATE INDEX reports_by_run ON reports (project_id, run) WHERE run IS NOT NULL;
