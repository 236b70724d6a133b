#include <inttypes.h>

#include "daemon/serve/api/request.h"

static int create_token(json_t **reply, struct request *request, struct error *err)
{
    enum token_role role;
    const char *project;
    int64_t id;
    if (role_parse(&role, request_text(request, "role"), err) < 0 ||
        request_project(&project, request, err) < 0)
        return -1;
    char *token = token_create(&id, request->db, role, project, request_text(request, "name"));
    *reply = json_pack("{s:I,s:s,s:s,s:s?}", "id", (json_int_t)id, "token", token, "role", role_name(role),
                       "project", project);
    g_free(token);
    return 0;
}

static int list_tokens(json_t **reply, struct request *request, struct error *err)
{
    *reply = json_pack("{s:o}", "tokens",
                       db_rows(request->db,
                               "SELECT id, role, project, name, created_at, revoked_at FROM tokens"
                               " WHERE ?1 IS NULL OR project = ?1 ORDER BY id",
                               request_scope(request)));
    return 0;
}

static int revoke_token(json_t **reply, struct request *request, struct error *err)
{
    int64_t id = 0;
    if (request_int(&id, request, "id", 1, INT64_MAX, err) < 0)
        return -1;
    if (!db_int(request->db, "SELECT 1 FROM tokens WHERE id = ?1 AND (?2 IS NULL OR project = ?2)", id,
                request_scope(request)))
        return error_set(err, ERR_NOT_FOUND, "there is no token %" PRId64, id);
    token_revoke(request->db, id);
    return 0;
}

const struct route routes_tokens[] = {
    {"POST", "/api/v1/tokens", ROLE_ADMIN, ACCESS_WRITE, create_token, "role project name"},
    {"GET", "/api/v1/tokens", ROLE_ADMIN, ACCESS_READ, list_tokens},
    {"DELETE", "/api/v1/tokens/:id", ROLE_ADMIN, ACCESS_WRITE, revoke_token},
    {0},
};
