#include "daemon/intake/sources/webhook.h"

#include <openssl/crypto.h>
#include <string.h>

#include "base/log.h"

static char *signature_of(FILE *body, const char *secret)
{
    GHmac *hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret));
    guchar block[BUFSIZ];
    rewind(body);
    for (size_t size; (size = fread(block, 1, sizeof block, body)) > 0;)
        g_hmac_update(hmac, block, (gssize)size);
    char *signature = g_strconcat("sha256=", g_hmac_get_string(hmac), NULL);
    g_hmac_unref(hmac);
    return signature;
}

bool webhook_is_signed(const struct source *source, FILE *body, const char *signature)
{
    char *secret = NULL;
    struct error err;
    if (!body || !signature)
        return false;
    if (remote_secret(&secret, &source->settings->webhook_secret, "webhook_secret", source->config->folder,
                      &err) < 0)
        log_line(LOG_WARNING, "source %s: %s", source->name, err.message);
    char *expected = secret ? signature_of(body, secret) : NULL;
    bool same = expected && strlen(signature) == strlen(expected) &&
                CRYPTO_memcmp(signature, expected, strlen(expected)) == 0;
    g_free(expected);
    g_free(secret);
    return same;
}
