-- A row while stored text may hold secrets that its release did not recognise: daemon/upkeep/scrub.h.
CREATE TABLE scrubbing (stage TEXT NOT NULL CHECK (stage IN ('rows', 'file'))) STRICT;
INSERT INTO scrubbing SELECT 'rows' WHERE EXISTS (SELECT 1 FROM projects);

-- Issues whose text on the tracker may hold them too.
CREATE TABLE unscrubbed_issues (issue_id INTEGER PRIMARY KEY REFERENCES issues ON DELETE CASCADE) STRICT;
INSERT INTO unscrubbed_issues SELECT id FROM issues WHERE state <> 'gone';
