#include "daemon/serve/api/access.h"

#include <string.h>

#include "daemon/serve/api/sessions.h"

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
