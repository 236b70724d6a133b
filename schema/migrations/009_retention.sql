-- Reports whose details may be gone, so that one which is sent again still counts once.
CREATE TABLE expired_reports (
    identity TEXT PRIMARY KEY,
    report_id INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- One row: the last id that each stage of daemon/retention/prune.c has dealt with.
CREATE TABLE retention (
    expired_report_id INTEGER NOT NULL,
    expired_until INTEGER NOT NULL, -- no report up to that one ran later
    thinned_failure_id INTEGER NOT NULL,
    cleared_report_id INTEGER NOT NULL, -- no test's results are left up to this report
    clearing_block INTEGER NOT NULL -- where that goes on for later ones
) STRICT;
INSERT INTO retention VALUES (0, 0, 0, 0, 0);
