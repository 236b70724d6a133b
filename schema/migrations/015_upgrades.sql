-- The reader of logs for which the stored signatures were last queued: daemon/upkeep/upgrade.h.
ALTER TABLE daemon ADD COLUMN reader TEXT;

-- NULL unless an earlier reader made the signature: daemon/clusters/signatures.h.
ALTER TABLE signatures ADD COLUMN upgrade TEXT CHECK (upgrade IN ('due', 'skipped', 'done'));
CREATE INDEX signatures_by_upgrade ON signatures (upgrade, project_id) WHERE upgrade IS NOT NULL;

CREATE INDEX decisions_undoable ON decisions (event_id) WHERE undone_by IS NULL AND NOT final;
CREATE INDEX known_matches_by_signature ON known_matches (signature_id);
