#include "daemon/common/remote/github_app.h"

#include <inttypes.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

#include "base/log.h"
#include "daemon/common/app/clock.h"

enum {
    /* A claim may last ten minutes by GitHub's clock, from which ours may differ either way. */
    CLAIM_BACKDATED_S = 60,
    CLAIM_LASTS_S = 8 * 60,
    TOKEN_KEPT_MS = 45 * 60 * 1000,
};

static GMutex kept_lock;
static json_t *kept; /* {token, until_ms} by name_of() */

static char *name_of(const struct github_app *app)
{
    char *needs = g_strjoinv(" ", (char **)app->needs);
    char *all = g_strjoin("\n", app->url, app->id, app->repository, needs, app->key, NULL);
    char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
    g_free(all);
    g_free(needs);
    return name;
}

/* With a NULL token, drops the one that is kept. */
static void keep(const struct github_app *app, const char *token)
{
    char *name = name_of(app);
    g_mutex_lock(&kept_lock);
    kept = kept ? kept : json_object();
    json_object_del(kept, name);
    const char *other;
    json_t *entry;
    void *next;
    json_object_foreach_safe (kept, next, other, entry) {
        if (json_get_int(entry, "until_ms", 0) <= clock_now_ms())
            json_object_del(kept, other);
    }
    json_int_t until_ms = clock_now_ms() + TOKEN_KEPT_MS;
    if (token)
        json_object_set_new(kept, name, json_pack("{s:s,s:I}", "token", token, "until_ms", until_ms));
    g_mutex_unlock(&kept_lock);
    g_free(name);
}

static char *find_kept(const struct github_app *app)
{
    char *name = name_of(app);
    g_mutex_lock(&kept_lock);
    const json_t *entry = json_object_get(kept, name);
    bool is_fresh = json_get_int(entry, "until_ms", 0) > clock_now_ms();
    char *token = is_fresh ? g_strdup(json_get_text(entry, "token", NULL)) : NULL;
    g_mutex_unlock(&kept_lock);
    g_free(name);
    return token;
}

static void append_base64url(GString *text, const void *bytes, size_t size)
{
    char *encoded = g_strdelimit(g_strdelimit(g_base64_encode(bytes, size), "+", '-'), "/", '_');
    g_string_append_len(text, encoded, (gssize)strcspn(encoded, "="));
    g_free(encoded);
}

static bool append_signature(GString *claim, const char *pem)
{
    BIO *input = BIO_new_mem_buf(pem, -1);
    /* The empty passphrase keeps OpenSSL from asking for one on the terminal. */
    EVP_PKEY *key = PEM_read_bio_PrivateKey(input, NULL, NULL, "");
    EVP_MD_CTX *signer = EVP_MD_CTX_new();
    size_t size = key && EVP_PKEY_is_a(key, "RSA") ? (size_t)EVP_PKEY_get_size(key) : 0;
    unsigned char *signature = g_malloc(size);
    bool is_signed =
        size && EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, key) == 1 &&
        EVP_DigestSign(signer, signature, &size, (const unsigned char *)claim->str, claim->len) == 1;
    if (is_signed)
        append_base64url(g_string_append_c(claim, '.'), signature, size);
    ERR_clear_error();
    g_free(signature);
    EVP_MD_CTX_free(signer);
    EVP_PKEY_free(key);
    BIO_free(input);
    return is_signed;
}

/* A JSON Web Token, or NULL if the key cannot sign one. */
static char *make_claim(const struct github_app *app)
{
    static const char header[] = "{\"alg\":\"RS256\",\"typ\":\"JWT\"}";
    json_int_t now = time(NULL);
    gint64 number;
    /* Older servers know no client ids, and want an App's id as a number. */
    json_t *issuer = g_ascii_string_to_signed(app->id, 10, 1, G_MAXINT64, &number, NULL)
                         ? json_integer(number)
                         : json_text(app->id);
    json_t *fields =
        json_pack("{s:I,s:I,s:o}", "iat", now - CLAIM_BACKDATED_S, "exp", now + CLAIM_LASTS_S, "iss", issuer);
    char *payload = json_dumps(fields, JSON_COMPACT);
    GString *claim = g_string_new(NULL);
    append_base64url(claim, header, strlen(header));
    append_base64url(g_string_append_c(claim, '.'), payload, strlen(payload));
    g_free(payload);
    json_decref(fields);
    return g_string_free(claim, !append_signature(claim, app->key));
}

static int ask_for_token(json_t **grant, const struct github_app *app, struct error *err)
{
    char *claim = make_claim(app);
    if (!claim)
        return error_set(err, ERR_INPUT, "its key is not an RSA private key in PEM, with no passphrase");
    json_t *installation = NULL;
    char *path = g_strdup_printf("/repos/%s/installation", app->repository);
    int rc = app->send(&installation, app->context, claim, "GET", path, err);
    if (rc < 0 && err->code == ERR_NOT_FOUND)
        error_prepend(err, "it is not installed on %s", app->repository);
    g_free(path);
    path =
        g_strdup_printf("/app/installations/%" PRId64 "/access_tokens", json_get_int(installation, "id", 0));
    if (rc == 0)
        rc = app->send(grant, app->context, claim, "POST", path, err);
    if (rc == 0 && !json_get_text(*grant, "token", NULL))
        rc = error_set(err, ERR_INPUT, "the reply has no token");
    json_decref(installation);
    g_free(path);
    g_free(claim);
    return rc;
}

static char *unmet_needs(const struct github_app *app, const json_t *granted)
{
    GString *unmet = g_string_new(NULL);
    for (const char *const *need = app->needs; *need; need++) {
        char *name = g_strndup(*need, strcspn(*need, ":"));
        const char *level = json_get_text(granted, name, NULL);
        if (!level || (g_str_has_suffix(*need, ":write") && g_str_equal(level, "read")))
            g_string_append_printf(unmet, "%s%s", unmet->len ? ", " : "", *need);
        g_free(name);
    }
    return g_string_free(unmet, !unmet->len);
}

static int sign_in(char **token, char **lacks, const struct github_app *app, struct error *err)
{
    json_t *grant = NULL;
    int rc = ask_for_token(&grant, app, err);
    if (rc == 0) {
        *token = g_strdup(json_get_text(grant, "token", NULL));
        *lacks = unmet_needs(app, json_object_get(grant, "permissions"));
        keep(app, *token);
    } else {
        /* Callers would take "not found" to mean the issue or the file that they asked for. */
        err->code = err->code == ERR_TRANSIENT ? ERR_TRANSIENT : ERR_UNAUTHENTICATED;
        error_prepend(err, "cannot sign in as the App %s", app->id);
    }
    json_decref(grant);
    return rc;
}

int github_app_token(char **out, const struct github_app *app, struct error *err)
{
    char *token = find_kept(app), *lacks = NULL;
    if (!token && sign_in(&token, &lacks, app, err) < 0)
        return -1;
    if (lacks)
        log_line(LOG_WARNING, "the App %s lacks permissions on %s: %s", app->id, app->repository, lacks);
    g_free(lacks);
    *out = token;
    return 0;
}

int github_app_renew(char **lacks, const struct github_app *app, struct error *err)
{
    char *token = NULL;
    int rc = sign_in(&token, lacks, app, err);
    g_free(token);
    return rc;
}

void github_app_forget(const struct github_app *app)
{
    keep(app, NULL);
}
