#include "daemon/common/tokens/tokens.h"

#include "base/random.h"

enum { TOKEN_RANDOM_BYTES = 24 };

static const char *const role_names[] = {
    [ROLE_ANYONE] = "anyone", [ROLE_REPORT] = "report", [ROLE_WORKER] = "worker",
    [ROLE_READ] = "read",     [ROLE_ADMIN] = "admin",   [ROLE_UPLOAD] = "any token",
};

const char *role_name(enum token_role role)
{
    return role_names[role];
}

int role_parse(enum token_role *out, const char *name, struct error *err)
{
    for (enum token_role role = ROLE_REPORT; role <= ROLE_ADMIN; role++)
        if (g_strcmp0(name, role_names[role]) == 0) {
            *out = role;
            return 0;
        }
    return error_set(err, ERR_USAGE, "expected a role: report, worker, read or admin");
}

bool role_allows(enum token_role held, enum token_role needed)
{
    if (needed == ROLE_UPLOAD)
        return held != ROLE_ANYONE;
    return needed == ROLE_ANYONE || held == needed || held == ROLE_ADMIN;
}

char *token_hash(const char *token)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
}

char *token_create(int64_t *id, struct db *db, enum token_role role, const char *project, const char *name)
{
    char *secret = random_hex(TOKEN_RANDOM_BYTES);
    char *token = g_strconcat("hsn_", secret, NULL);
    char *hash = token_hash(token);
    *id = db_insert(db, "INSERT INTO tokens (sha256, role, project, name) VALUES (?, ?, ?, ?)", hash,
                    role_name(role), project, name);
    g_free(hash);
    g_free(secret);
    return token;
}

void token_revoke(struct db *db, int64_t id)
{
    db_exec(db, "UPDATE tokens SET revoked_at = coalesce(revoked_at, unixepoch()) WHERE id = ?", id);
}

void tokens_delete_revoked(struct db *db, const char *glob, int64_t age_s)
{
    db_exec(db, "DELETE FROM tokens WHERE revoked_at < unixepoch() - ? AND name GLOB ?", age_s, glob);
}

int token_caller(struct caller *out, struct db *db, const char *hash, struct error *err)
{
    json_t *row =
        db_row(db, "SELECT role, project FROM tokens WHERE sha256 = ? AND revoked_at IS NULL", hash);
    struct caller caller = {0};
    int rc = row ? role_parse(&caller.role, json_get_text(row, "role", NULL), err)
                 : error_set(err, ERR_UNAUTHENTICATED, "the token is unknown or revoked");
    g_strlcpy(caller.project, json_get_text(row, "project", ""), sizeof caller.project);
    json_decref(row);
    if (rc == 0)
        *out = caller;
    return rc;
}

int token_authenticate(struct caller *out, struct store *store, const char *token, struct error *err)
{
    if (!token)
        return error_set(
            err, ERR_UNAUTHENTICATED,
            "this needs a token, as in HEISEN_TOKEN; `heisen token create` on the daemon's database makes one");
    char *hash = token_hash(token);
    struct db *db = store_read(store);
    int rc = store_end(store, db, token_caller(out, db, hash, err), err);
    g_free(hash);
    return rc;
}
