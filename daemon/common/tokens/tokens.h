/* Who may call what. Only a token's hash is stored. */
#pragma once

#include "daemon/common/store/store.h"

enum token_role {
    ROLE_ANYONE,
    ROLE_REPORT,
    ROLE_WORKER,
    ROLE_READ,
    ROLE_ADMIN,
    ROLE_UPLOAD, /* only asked for by routes: any token, which open reading is not */
};

enum { PROJECT_MAX_NAME_BYTES = 64 };

struct caller {
    enum token_role role;
    char project[PROJECT_MAX_NAME_BYTES + 1]; /* empty for all */
    int64_t local_hunt;                       /* a worker inside heisen that serves this hunt alone; or 0 */
};

const char *role_name(enum token_role role);
int role_parse(enum token_role *out, const char *name, struct error *err);
bool role_allows(enum token_role held, enum token_role needed);

/* Free the token with g_free(). project and name may be NULL. */
char *token_create(int64_t *id, struct db *db, enum token_role role, const char *project, const char *name);
void token_revoke(struct db *db, int64_t id);
/* Deletes those whose names match the glob, and that were revoked more than age_s ago. */
void tokens_delete_revoked(struct db *db, const char *glob, int64_t age_s);
/* A secret is too random to guess, so a fast hash with no salt is enough. Free with g_free(). */
char *token_hash(const char *token);
int token_caller(struct caller *out, struct db *db, const char *hash, struct error *err);
/* token may be NULL, which is ERR_UNAUTHENTICATED like any wrong one. */
int token_authenticate(struct caller *out, struct store *store, const char *token, struct error *err);
