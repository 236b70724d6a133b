-- One row once a daemon has started: where its pages were last served.
CREATE TABLE pages (id INTEGER PRIMARY KEY CHECK (id = 1), url TEXT NOT NULL) STRICT;

CREATE TABLE sign_in_links (
    sha256 TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    project TEXT, -- NULL for all
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A session may do what its token may.
CREATE TABLE sessions (
    sha256 TEXT PRIMARY KEY,
    token_sha256 TEXT NOT NULL REFERENCES tokens (sha256),
    owns_token INTEGER NOT NULL, -- the token was made for it, when a link was used
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX sessions_by_expiry ON sessions (expires_at);

CREATE TRIGGER session_ends AFTER DELETE ON sessions WHEN old.owns_token BEGIN
    UPDATE tokens SET revoked_at = coalesce(revoked_at, unixepoch()) WHERE sha256 = old.token_sha256;
END;
