-- The slots of the workers that make each offer, so that planning costs the same in a fleet of any size.
CREATE TABLE offers (
    offer TEXT PRIMARY KEY,
    slots INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX workers_by_offer ON workers (offer, faults, host);
CREATE INDEX workers_by_host ON workers (host);

CREATE TRIGGER worker_came AFTER INSERT ON workers BEGIN
    INSERT INTO offers VALUES (new.offer, new.slots) ON CONFLICT DO UPDATE SET slots = slots + new.slots;
    UPDATE pool_workers SET offer = new.offer WHERE name = new.name;
END;

CREATE TRIGGER worker_changed AFTER UPDATE OF offer, slots ON workers BEGIN
    UPDATE offers SET slots = slots - old.slots WHERE offer = old.offer;
    INSERT INTO offers VALUES (new.offer, new.slots) ON CONFLICT DO UPDATE SET slots = slots + new.slots;
    DELETE FROM offers WHERE slots = 0;
END;

CREATE TRIGGER worker_left AFTER DELETE ON workers BEGIN
    UPDATE offers SET slots = slots - old.slots WHERE offer = old.offer;
    DELETE FROM offers WHERE slots = 0;
END;

-- What follows keeps the cost of a lease from growing with the number of jobs.

CREATE INDEX jobs_waiting ON jobs (shape, hunt_id) WHERE lease IS NULL;
CREATE INDEX jobs_waiting_by_build ON jobs (build_key, commit_id, hunt_id) WHERE lease IS NULL;
CREATE INDEX jobs_waiting_by_host ON jobs (preferred_host) WHERE lease IS NULL AND preferred_host IS NOT NULL;
CREATE INDEX jobs_kept ON jobs (shared_ms, preferred_host) WHERE lease IS NULL;
CREATE INDEX hunts_in_turn ON hunts (project_id, origin, served_ms, revision, state) WHERE state = 'running';

CREATE TABLE leased_jobs (
    project_id INTEGER PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    jobs INTEGER NOT NULL
) STRICT;

CREATE TRIGGER job_leased_or_freed AFTER UPDATE OF lease ON jobs WHEN (old.lease IS NULL) <> (new.lease IS NULL) BEGIN
    INSERT INTO leased_jobs SELECT project_id, iif(new.lease IS NULL, -1, 1) FROM hunts WHERE id = new.hunt_id
    ON CONFLICT DO UPDATE SET jobs = jobs + excluded.jobs;
END;

CREATE TRIGGER leased_job_ended AFTER DELETE ON jobs WHEN old.lease IS NOT NULL BEGIN
    UPDATE leased_jobs SET jobs = jobs - 1 WHERE project_id = (SELECT project_id FROM hunts WHERE id = old.hunt_id);
END;

-- What each configured pool can start, by platform. Only a daemon fills it.
CREATE TABLE pools (
    name TEXT NOT NULL,
    platform TEXT NOT NULL,
    offer TEXT NOT NULL, -- JSON: daemon/scheduler/fleet.h
    most_workers INTEGER NOT NULL,
    slots INTEGER NOT NULL, -- of each worker
    digest TEXT NOT NULL, -- of its settings; new ones deserve a fresh start
    failures INTEGER NOT NULL DEFAULT 0, -- in a row
    problem TEXT,
    retry_ms INTEGER NOT NULL DEFAULT 0, -- it backs off until then
    PRIMARY KEY (name, platform)
) STRICT, WITHOUT ROWID;

-- Workers that pools have started: daemon/pools/roster.h.
CREATE TABLE pool_workers (
    name TEXT PRIMARY KEY,
    pool TEXT NOT NULL,
    platform TEXT NOT NULL,
    slots INTEGER NOT NULL,
    token_id INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('starting', 'expected', 'working', 'stopping')),
    offer TEXT, -- JSON: what it arrived with
    stop TEXT, -- kept here, since its pool may leave the configuration
    variables TEXT NOT NULL, -- JSON: for its commands
    stop_failures INTEGER NOT NULL DEFAULT 0,
    due_ms INTEGER NOT NULL -- when it must have arrived; or, once stopping, when to try that next
) STRICT;
CREATE INDEX pool_workers_by_pool ON pool_workers (pool, platform);
