-- That of the failure's test, where its log names it apart from the test.
ALTER TABLE failures ADD COLUMN package TEXT;
-- As failure_digest_parts() gives them; NULL if the failure was stored before they were read.
ALTER TABLE failures ADD COLUMN parts TEXT;
