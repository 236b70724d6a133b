-- A fault may be the project's doing, so the worker rests only from that project's jobs.
CREATE TABLE worker_rests (
    worker TEXT NOT NULL REFERENCES workers ON DELETE CASCADE,
    project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    faults INTEGER NOT NULL, -- in a row
    until_ms INTEGER NOT NULL,
    PRIMARY KEY (worker, project_id)
) STRICT, WITHOUT ROWID;
ALTER TABLE workers DROP COLUMN rest_until_ms;

-- The job was untestable because the runtime refused one of its stress settings.
ALTER TABLE observations ADD COLUMN refused INTEGER NOT NULL DEFAULT 0;
