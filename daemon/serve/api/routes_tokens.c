#include <inttypes.h>

#include "daemon/common/app/web_address.h"
#include "daemon/serve/api/access.h"
#include "daemon/serve/api/request.h"

static int create_token(json_t **reply, struct request *request, struct error *err)
{
    enum token_role role;
    int64_t id;
    if (role_parse(&role, request_text(request, "role"), err) < 0)
        return -1;
    char *token = token_create(&id, request->db, role, request->project, request_text(request, "name"));
    *reply = json_pack("{s:I,s:s,s:s,s:s?}", "id", (json_int_t)id, "token", token, "role", role_name(role),
                       "project", request->project);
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

static int create_link(json_t **reply, struct request *request, struct error *err)
{
    const char *role_text = request_text(request, "role");
    enum token_role role = ROLE_ADMIN;
    if (role_text && (role_parse(&role, role_text, err) < 0 || !role_allows(role, ROLE_READ)))
        return error_set(err, ERR_USAGE, "expected a role: read or admin");
    char *pages = web_address_of_pages(request->db, request->config);
    if (!pages)
        return error_set(err, ERR_CONFLICT, "no daemon has served this database yet: run `heisen serve`");
    char *link = sign_in_link_create(request->db, pages, role, request->project);
    *reply = json_pack("{s:o,s:i}", "url", json_text(link), "valid_seconds", SIGN_IN_LINK_LIFE_S);
    g_free(link);
    g_free(pages);
    return 0;
}

static int get_session(json_t **reply, struct request *request, struct error *err)
{
    *reply = json_pack("{s:s,s:s?,s:b}", "role", role_name(request->caller.role), "project",
                       request_scope(request), "signed_in", request->authenticated);
    return 0;
}

static void end_session(struct request *request)
{
    char *secret = access_cookie(request, request->config);
    if (secret)
        session_end(request->db, secret);
    g_free(secret);
}

/* The credential is in a header, which a form on another site cannot send. */
static int sign_in(json_t **reply, struct request *request, struct error *err)
{
    const char *credential = access_bearer(request);
    char *secret;
    if (!credential)
        return error_set(err, ERR_UNAUTHENTICATED, "this needs a token, or the code of a sign-in link");
    if (session_start(&secret, request->db, credential, err) < 0)
        return -1;
    end_session(request);
    access_set_cookie(request, secret);
    g_free(secret);
    return 0;
}

static int sign_out(json_t **reply, struct request *request, struct error *err)
{
    if (!request->authenticated)
        return error_set(err, ERR_UNAUTHENTICATED, "there is no session to end");
    end_session(request);
    access_set_cookie(request, NULL);
    return 0;
}

const struct route routes_tokens[] = {
    {"POST", "/api/v1/tokens", ROLE_ADMIN, ACCESS_WRITE, create_token, "role project name"},
    {"GET", "/api/v1/tokens", ROLE_ADMIN, ACCESS_READ, list_tokens},
    {"DELETE", "/api/v1/tokens/:id", ROLE_ADMIN, ACCESS_WRITE, revoke_token},
    {"POST", "/api/v1/sign-in-links", ROLE_ADMIN, ACCESS_WRITE, create_link, "role project"},
    {"GET", "/api/v1/session", ROLE_READ, ACCESS_OWN, get_session},
    {"POST", "/api/v1/session", ROLE_ANYONE, ACCESS_WRITE, sign_in},
    {"DELETE", "/api/v1/session", ROLE_READ, ACCESS_WRITE, sign_out},
    {0},
};
