CREATE TABLE quarantines (
    id INTEGER PRIMARY KEY REFERENCES events, -- the event that began it
    project_id INTEGER NOT NULL REFERENCES projects,
    cluster_id TEXT REFERENCES clusters, -- may since have been merged; NULL if it is of a test
    test_id INTEGER, -- for a cluster, the test that it had failed most often
    last_failure_id INTEGER NOT NULL, -- it excuses what had been seen up to this one
    reason TEXT NOT NULL,
    decided_by TEXT NOT NULL,
    automatic INTEGER NOT NULL,
    created_at INTEGER NOT NULL DEFAULT (unixepoch()),
    expires_at INTEGER NOT NULL,
    ended_at INTEGER,
    CHECK (cluster_id IS NOT NULL OR test_id IS NOT NULL)
) STRICT;
CREATE INDEX quarantines_by_cluster ON quarantines (cluster_id);
CREATE INDEX quarantines_by_test ON quarantines (test_id);
CREATE INDEX quarantines_unended ON quarantines (project_id) WHERE ended_at IS NULL;
