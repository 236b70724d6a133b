-- What git last said of whether a branch has a fix. It can all be worked out again.
CREATE TABLE branch_fixes (
    project_id INTEGER NOT NULL REFERENCES projects,
    fix_commit TEXT NOT NULL,
    branch TEXT NOT NULL,
    tip TEXT NOT NULL,
    found_commit TEXT, -- the fix or its cherry-pick; NULL if the tip has neither
    checked_at INTEGER NOT NULL,
    PRIMARY KEY (project_id, fix_commit, branch)
) STRICT, WITHOUT ROWID;
CREATE INDEX hunts_that_verified ON hunts (project_id, cluster_id, verdict) WHERE verdict = 'fixed';
