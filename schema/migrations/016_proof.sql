-- Whether the observation's own hunt made its build, from clean. Only such runs count in a proof.
ALTER TABLE observations ADD COLUMN clean INTEGER NOT NULL DEFAULT 0;
