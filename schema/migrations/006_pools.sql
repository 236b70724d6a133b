-- The slots of the workers that make each offer, so that planning costs the same in a fleet of any size.
CREATE TABLE offers (
    offer TEXT PRIMARY KEY,
    slots INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO offers SELECT offer, sum(slots) FROM workers GROUP BY offer;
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
