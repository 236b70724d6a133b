-- From the names of companions, toolchains and the like to the versions that the run had.
ALTER TABLE reports ADD COLUMN versions TEXT;
