-- A CI service that a project polls, and its place: see daemon/sources/poller.c.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES projects,
    name TEXT NOT NULL, -- where it is
    configured_at INTEGER NOT NULL, -- what finished earlier is backfill
    since INTEGER NOT NULL, -- what finished earlier is not wanted
    listed_at INTEGER,
    swept_at INTEGER NOT NULL,
    deep_swept_at INTEGER NOT NULL,
    sweep_from INTEGER, -- with sweep_to, what is left of the sweep in progress
    sweep_to INTEGER,
    due_at INTEGER NOT NULL DEFAULT 0,
    asked INTEGER NOT NULL DEFAULT 0, -- polls that people wait for
    busy INTEGER NOT NULL DEFAULT 0, -- its last turn ended with work left
    backoffs TEXT NOT NULL DEFAULT '[]', -- JSON
    error TEXT,
    UNIQUE (project_id, name)
) STRICT;

-- A finished run. A rerun changes its version, and it waits to be read again.
CREATE TABLE source_runs (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources,
    key TEXT NOT NULL,
    version INTEGER NOT NULL, -- 0 once it is old, if files were skipped
    finished_at INTEGER NOT NULL,
    run TEXT NOT NULL, -- JSON: daemon/sources/adapter.h; empty once the run is old
    waiting INTEGER NOT NULL DEFAULT 1,
    tries INTEGER NOT NULL DEFAULT 0, -- that failed
    retry_at INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    UNIQUE (source_id, key)
) STRICT;
CREATE INDEX source_runs_waiting ON source_runs (source_id, tries, finished_at DESC) WHERE waiting;
CREATE INDEX source_runs_detailed ON source_runs (source_id, finished_at) WHERE run <> '{}';

-- What has been done with each log and result file of a run.
CREATE TABLE source_files (
    run_id INTEGER NOT NULL REFERENCES source_runs,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    is_log INTEGER NOT NULL,
    failed_job TEXT, -- the key of the job that it belongs to, if that is known and it failed
    attempt INTEGER NOT NULL,
    report_id INTEGER,
    skipped TEXT, -- why there is no report
    PRIMARY KEY (run_id, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX source_files_skipped ON source_files (run_id) WHERE skipped IS NOT NULL;
