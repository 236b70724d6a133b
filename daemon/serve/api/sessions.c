#include "daemon/serve/api/sessions.h"

#include "base/random.h"

enum { SECRET_RANDOM_BYTES = 24 };

char *sign_in_link_create(struct db *db, const char *url, enum token_role role, const char *project)
{
    char *code = random_hex(SECRET_RANDOM_BYTES);
    char *hash = token_hash(code);
    db_exec(db, "INSERT INTO sign_in_links VALUES (?, ?, ?, unixepoch() + ?)", hash, role_name(role), project,
            SIGN_IN_LINK_LIFE_S);
    /* Browsers send a fragment to nobody, so it reaches no proxy's log. */
    char *link = g_strconcat(url, "/sign-in#", code, NULL);
    g_free(hash);
    g_free(code);
    return link;
}

/* The hash of a new token that nobody holds, by which the session is listed and revoked; NULL if there is no
 * such link. Free with g_free(). */
static char *redeem_link(struct db *db, const char *code_hash)
{
    struct db_result *link =
        db_query(db, "SELECT role, project FROM sign_in_links WHERE sha256 = ?", code_hash);
    const char *role_text, *project;
    enum token_role role;
    struct error unused;
    char *hash = NULL;
    if (db_next(link, &role_text, &project) && role_parse(&role, role_text, &unused) == 0) {
        int64_t id;
        char *token = token_create(&id, db, role, project, "browser session");
        hash = token_hash(token);
        g_free(token);
        db_exec(db, "DELETE FROM sign_in_links WHERE sha256 = ?", code_hash);
    }
    db_result_free(link);
    return hash;
}

static int check_reader(struct db *db, const char *hash, struct error *err)
{
    struct caller caller;
    if (token_caller(&caller, db, hash, err) < 0)
        return error_set(err, ERR_UNAUTHENTICATED,
                         "that link or token is unknown, used up, expired or revoked");
    if (!role_allows(caller.role, ROLE_READ))
        return error_set(err, ERR_FORBIDDEN,
                         "the pages need a token with the role 'read' or 'admin', not '%s'",
                         role_name(caller.role));
    return 0;
}

int session_start(char **secret, struct db *db, const char *credential, struct error *err)
{
    db_exec(db, "DELETE FROM sign_in_links WHERE expires_at <= unixepoch()");
    db_exec(db, "DELETE FROM sessions WHERE expires_at <= unixepoch()");
    char *given = token_hash(credential);
    char *made = redeem_link(db, given);
    const char *token = made ? made : given;
    int rc = check_reader(db, token, err);
    if (rc == 0) {
        *secret = random_hex(SECRET_RANDOM_BYTES);
        char *hash = token_hash(*secret);
        db_exec(db, "INSERT INTO sessions VALUES (?, ?, ?, unixepoch() + ?)", hash, token, made != NULL,
                SESSION_LIFE_S);
        g_free(hash);
    }
    g_free(made);
    g_free(given);
    return rc;
}

int session_caller(struct caller *out, struct db *db, const char *secret, struct error *err)
{
    char *hash = token_hash(secret);
    char *token =
        db_text(db, "SELECT token_sha256 FROM sessions WHERE sha256 = ? AND expires_at > unixepoch()", hash);
    int rc = token_caller(out, db, token, err);
    g_free(token);
    g_free(hash);
    return rc < 0 ? error_set(err, ERR_UNAUTHENTICATED, "the session has ended; sign in again") : 0;
}

void session_end(struct db *db, const char *secret)
{
    char *hash = token_hash(secret);
    db_exec(db, "DELETE FROM sessions WHERE sha256 = ?", hash);
    g_free(hash);
}
