#include "daemon/serve/api/access.h"

#include <string.h>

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

static int session_caller(struct caller *out, struct db *db, const char *secret, struct error *err)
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

#define BEARER "Bearer "
/* Another site's page can add a header only with CORS permission, which the daemon never gives. */
#define PAGE_HEADER "X-Heisen-Page"

const char *access_bearer(const struct request *request)
{
    const char *header = request_header(request, "Authorization");
    return header && g_ascii_strncasecmp(header, BEARER, strlen(BEARER)) == 0 ? header + strlen(BEARER)
                                                                              : NULL;
}

/* The Host header, parsed; NULL if it is absent or malformed. */
static GUri *asked_host(const struct request *request)
{
    char *text = g_strconcat("http://", request_header(request, "Host"), NULL);
    GUri *uri = g_uri_parse(text, G_URI_FLAGS_NONE, NULL);
    g_free(text);
    return uri;
}

static bool is_secure(const struct config *config)
{
    return config->tls.certificate || config->behind_tls_proxy;
}

/* The name ends with its "=". Cookies ignore ports, so daemons on one host need different names. The prefix keeps a
 * neighbouring domain from planting one. */
static char *cookie_name(const struct request *request, const struct config *config)
{
    GUri *host = asked_host(request);
    int port = host ? MAX(g_uri_get_port(host), 0) : 0;
    g_clear_pointer(&host, g_uri_unref);
    return g_strdup_printf("%sheisen-%d=", is_secure(config) ? "__Host-" : "", port);
}

char *access_cookie(const struct request *request, const struct config *config)
{
    const char *header = request_header(request, "Cookie");
    if (!header)
        return NULL;
    char *name = cookie_name(request, config), *secret = NULL;
    char **cookies = g_strsplit(header, ";", -1);
    for (char **cookie = cookies; *cookie && !secret; cookie++)
        if (g_str_has_prefix(g_strstrip(*cookie), name))
            secret = g_strdup(*cookie + strlen(name));
    g_strfreev(cookies);
    g_free(name);
    return secret;
}

void access_set_cookie(struct request *request, const char *secret)
{
    char *name = cookie_name(request, request->config);
    char *cookie =
        g_strdup_printf("%s%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Strict%s", name, secret ? secret : "",
                        secret ? SESSION_LIFE_S : 0, is_secure(request->config) ? "; Secure" : "");
    response_set_header(&request->response, "Set-Cookie", cookie);
    g_free(cookie);
    g_free(name);
}

/* Any site can point a name of its own at the daemon's address, and then read it through a visitor's browser.
 * It cannot make the browser ask for one of these. */
static bool asks_for_own_name(const struct request *request, const struct web_config *web)
{
    GUri *asked = asked_host(request);
    GUri *own = g_uri_parse(web->url ? web->url : "", G_URI_FLAGS_NONE, NULL);
    const char *name = asked ? g_uri_get_host(asked) : "";
    bool ours = g_hostname_is_ip_address(name) || g_ascii_strcasecmp(name, "localhost") == 0 ||
                (own && g_ascii_strcasecmp(name, g_uri_get_host(own)) == 0);
    g_clear_pointer(&own, g_uri_unref);
    g_clear_pointer(&asked, g_uri_unref);
    return ours;
}

static int identify_session(struct request *request, const char *secret, struct error *err)
{
    /* SameSite lets through what other ports and neighbouring domains send. */
    if (strcmp(request->method, "GET") != 0 && !request_header(request, PAGE_HEADER))
        return error_set(err, ERR_FORBIDDEN,
                         "a session's cookie counts here only with the header " PAGE_HEADER);
    struct db *db = store_read(request->app->store);
    return store_end(request->app->store, db, session_caller(&request->caller, db, secret, err), err);
}

/* Lets a request that was refused with err read all the same, if reading is open. */
static int allow_open_reading(struct request *request, const struct config *config, struct error *err)
{
    if (err->code != ERR_UNAUTHENTICATED || !config->web.open_reading)
        return -1;
    if (!asks_for_own_name(request, &config->web))
        return error_set(err, ERR_UNAUTHENTICATED,
                         "reading is open only at the address that 'web.url' gives");
    request->caller = (struct caller){.role = ROLE_READ};
    return 0;
}

int access_identify(struct request *request, enum token_role needed, struct error *err)
{
    struct config *config = app_config(request->app);
    const char *token = access_bearer(request);
    char *secret = token ? NULL : access_cookie(request, config);
    int rc = secret ? identify_session(request, secret, err)
                    : token_authenticate(&request->caller, request->app->store, token, err);
    request->authenticated = rc == 0;
    if (rc < 0 && !token && needed == ROLE_READ)
        rc = allow_open_reading(request, config, err);
    g_free(secret);
    config_unref(config);
    return rc;
}
