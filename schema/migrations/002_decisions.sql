-- A decision is an event; these are the rows that it changed, as they were, so that it can be undone.
CREATE TABLE decisions (
    event_id INTEGER PRIMARY KEY REFERENCES events,
    clusters TEXT NOT NULL, -- JSON: [{id, merged_into, muted}]
    signatures TEXT NOT NULL, -- JSON: [{id, home_id}]
    undone_by INTEGER REFERENCES events,
    final INTEGER NOT NULL DEFAULT 0 -- new rules have since joined signatures of its clusters
) STRICT;
