-- That of the failure's test, where its log names it apart from the test.
ALTER TABLE failures ADD COLUMN package TEXT;
