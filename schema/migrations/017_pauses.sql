-- JSON: the pauses that held a thread in the first failed run, with their functions and source lines.
ALTER TABLE observations ADD COLUMN held TEXT;
-- The place of a pause that the job gave, and that held no thread in any run.
ALTER TABLE observations ADD COLUMN unreached TEXT;
-- Failed runs that only missed the test's own deadline, for being held.
ALTER TABLE observations ADD COLUMN overdue INTEGER NOT NULL DEFAULT 0;
