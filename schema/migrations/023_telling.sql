-- JSON: the labels, assignees and owners that it was given, and the culprit whose author was told.
ALTER TABLE issues ADD COLUMN routed TEXT;
-- How the tracker last listed it, as far as that shows new comments; and whether those have been read since.
ALTER TABLE issues ADD COLUMN comments_listed TEXT;
ALTER TABLE issues ADD COLUMN comments_unread INTEGER NOT NULL DEFAULT 0;
-- No comment up to this one is a command that still waits.
ALTER TABLE issues ADD COLUMN last_comment_id INTEGER NOT NULL DEFAULT 0;

CREATE TABLE webhooks (
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    event_id INTEGER NOT NULL, -- it needs no event up to this one
    not_before_ms INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0, -- in a row
    problem TEXT,
    PRIMARY KEY (project, name)
) STRICT, WITHOUT ROWID;
