/* Credentials that their own form gives away. The vendors' prefixes were checked against the rules of gitleaks. */
#include <limits.h>

#include "core/signature/secret_finders.h"

#define HEX DIGITS "abcdefABCDEF"
#define BASE64 ALNUM "+/="

enum { MIN_KEY_LINE_BYTES = 60, LEAST_TELLING_PREFIX_BYTES = 4 };

static const struct shape {
    const char *prefixes; /* divided by spaces */
    const char *alphabet;
    size_t min_bytes; /* after the prefix */
} shapes[] = {
    {"ghp_ gho_ ghu_ ghr_", ALNUM, 30}, /* GitHub */
    {"ghs_", BASE64URL ".", 30},
    {"github_pat_", ALNUM "_", 30},
    {"glpat- glcbt- glrt- gldt- glptt- glft- glffct- glimt- glagent- gloas- glsoat- GR1348941", BASE64URL ".",
     20},                                      /* GitLab */
    {"AKIA ASIA ABIA ACCA", UPPER DIGITS, 16}, /* AWS */
    {"ABSK bedrock-api-key-", BASE64, 60},
    {"AIza", BASE64URL, 35}, /* Google */
    {"GOCSPX- ya29.", BASE64URL ".", 24},
    {"LTAI", ALNUM, 20},                          /* Alibaba */
    {"doo_v1_ dop_v1_ dor_v1_ dapi", HEX, 32},    /* DigitalOcean, Databricks */
    {"HRKU- fo1_ tk-us- sha256~", BASE64URL, 36}, /* Heroku, Fly.io, Scalingo, OpenShift */
    {"fm1a_ fm1r_ fm2_", BASE64, 100},
    {"hvs. hvb. .atlasv1.", BASE64URL "=", 24}, /* HashiCorp */
    {"pul- sgp_ rubygems_ sntryu_ shippo_live_ shippo_test_", HEX "_", 40},
    {"xox", ALNUM "-", 20}, /* Slack */
    {"xapp-", ALNUM "-", 30},
    {"hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/", ALNUM "/", 20},
    {".webhook.office.com/webhookb2/ discord.com/api/webhooks/", BASE64URL "/@", 40},
    {"npm_ pnu_ lin_api_ ntn_ rdme_ CLOJARS_ pplx- dp.pt. EZAK EZTK", ALNUM, 36},
    {"ATATT3 ATCTT3", BASE64URL "=", 100}, /* Atlassian */
    {"gsk_ xai-", ALNUM, 48},              /* Groq, xAI */
    {"pypi-AgE", BASE64URL, 30},
    {"dckr_pat_ dckr_oat_", BASE64URL, 24},                              /* Docker Hub */
    {"AKCp cmVmd", ALNUM, 59},                                           /* Artifactory */
    {"sk-proj- sk-svcacct- sk-admin- sk-ant- sk-or-v1-", BASE64URL, 20}, /* OpenAI, Anthropic, OpenRouter */
    {"sk- hf_ api_org_ p8e- ico-", ALNUM, 32},
    {"sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_", ALNUM, 16}, /* Stripe */
    {"shpat_ shpca_ shppa_ shpss_ SK", HEX, 32},                                 /* Shopify, Twilio */
    {"sq0atp- sq0csp- duffel_live_ duffel_test_ fio-u- FLWSECK- FLWSECK_TEST-", BASE64URL, 22},
    {"SG. xkeysib- dt0c01.", BASE64URL ".", 64},                  /* SendGrid, Brevo, Dynatrace */
    {"EAAM EAAC", ALNUM, 100},                                    /* Facebook */
    {"glc_ glsa_ sntrys_ ops_eyJ", BASE64 "_", 32},               /* Grafana, Sentry, 1Password */
    {"pscale_tkn_ pscale_oauth_ pscale_pw_", BASE64URL ".=", 32}, /* PlanetScale */
    {"PMAK- s-s4t2ud- s-s4t2af-", HEX "-", 59},
    {"sm_aat_ sm_pat_ sm_sat_", ALNUM, 16},
    {"AGE-SECRET-KEY-1 API-", UPPER DIGITS, 26}, /* age, Octopus */
    {"hsn_", DIGITS "abcdef", 16},
    {"eyJ ZXlKaGJHY2lPaU", BASE64URL ".", 30}, /* a JWT, and one in Base64 */
};

struct prefix {
    const char *text;
    size_t size;
    const struct shape *shape;
    const struct prefix *next; /* with the same first byte */
};

/* Lets one pass over the text look for all the shapes. */
struct prefix_index {
    const struct prefix *by_first[UCHAR_MAX + 1];
    bool begins[UCHAR_MAX + 1][UCHAR_MAX + 1]; /* by the first two bytes */
};

static void *index_prefixes(void *memory)
{
    struct prefix_index *index = memory;
    for (const struct shape *shape = shapes; shape < shapes + G_N_ELEMENTS(shapes); shape++)
        for (const char *at = shape->prefixes; *at; at += *at == ' ') {
            struct prefix *prefix = g_new(struct prefix, 1);
            *prefix = (struct prefix){at, strcspn(at, " "), shape, index->by_first[(guchar)*at]};
            index->by_first[(guchar)*at] = prefix;
            index->begins[(guchar)at[0]][(guchar)at[1]] = true;
            at += prefix->size;
        }
    return index;
}

/* As in "highs_and_lows" or "keyJson". Colour codes end in 'm', and an escaped line break in 'n'. */
static bool is_inside_word(const char *text, const char *at)
{
    return at > text && g_ascii_isalpha(at[-1]) && !is_one_of(at[-1], "mn");
}

/* The end of the token that starts there, or NULL. */
static const char *token_end(const struct prefix *prefix, const char *text, const char *at)
{
    const struct shape *shape = prefix->shape;
    if (strncmp(at, prefix->text, prefix->size) != 0)
        return NULL;
    /* Only a shape that a name can have needs to stand alone. */
    if ((strchr(shape->alphabet, '-') || prefix->size < LEAST_TELLING_PREFIX_BYTES) && *at != '.' &&
        is_inside_word(text, at))
        return NULL;
    size_t size = strspn(at + prefix->size, shape->alphabet);
    return size >= shape->min_bytes ? at + prefix->size + size : NULL;
}

static void find_tokens(GArray *secrets, const char *text)
{
    static struct prefix_index memory;
    static GOnce once = G_ONCE_INIT;
    const struct prefix_index *index = g_once(&once, index_prefixes, &memory);
    for (const char *at = text; *at; at++) {
        if (!index->begins[(guchar)at[0]][(guchar)at[1]])
            continue;
        const char *end = at;
        for (const struct prefix *prefix = index->by_first[(guchar)*at]; prefix; prefix = prefix->next) {
            const char *found = token_end(prefix, text, at);
            end = found ? MAX(end, found) : end;
        }
        if (end > at) {
            mark(secrets, at, end - (end[-1] == '.'));
            at = end - 1;
        }
    }
}

/* The client secrets of Microsoft Entra have their mark after three characters and a digit. */
static void find_entra_secrets(GArray *secrets, const char *text)
{
    enum { BYTES_BEFORE = 4, MIN_BYTES = 33 };
    for (const char *at = text; (at = strstr(at, "Q~"));) {
        size_t size = strspn(at, BASE64URL "~.");
        if (size >= MIN_BYTES && at - text >= BYTES_BEFORE && g_ascii_isdigit(at[-1]) &&
            strspn(at - BYTES_BEFORE, BASE64URL "~.") > size)
            mark(secrets, at - BYTES_BEFORE, at + size);
        at += size;
    }
}

/* A Telegram bot's token is its number, a colon and the secret. */
static void find_telegram_tokens(GArray *secrets, const char *text)
{
    enum { MIN_DIGITS = 5, MIN_BYTES = 34, MAX_BYTES = 36 };
    for (const char *at = text; (at = strstr(at, ":A"));) {
        bool after_number = at - text >= MIN_DIGITS && strspn(at - MIN_DIGITS, DIGITS) == MIN_DIGITS;
        struct span secret = {at + 1, at + 1 + strspn(at + 1, BASE64URL)};
        if (after_number && secret.end - secret.start >= MIN_BYTES && secret.end - secret.start <= MAX_BYTES)
            mark(secrets, secret.start, secret.end);
        at = secret.end;
    }
}

/* What follows the "-----BEGIN " or "-----END " line at marker; NULL unless it is a private key's. */
static const char *after_key_marker(const char *marker)
{
    static const char dashes[] = "-----", label[] = "PRIVATE KEY";
    const char *name = marker + strlen(dashes), *end = name + strspn(name, UPPER DIGITS " ");
    return memmem(name, end - name, label, strlen(label)) && g_str_has_prefix(end, dashes)
               ? end + strlen(dashes)
               : NULL;
}

static void find_private_keys(GArray *secrets, const char *text)
{
    for (const char *at = text; (at = strstr(at, "-----BEGIN "));) {
        const char *body = after_key_marker(at++);
        if (!body)
            continue;
        at = strstr(body, "-----END ");
        if (!at) /* cut short; its lines may bear a CI's prefix, so there is no telling where it stops */
            at = strchr(body, '\0');
        mark(secrets, body, at);
    }
}

/* An excerpt can begin in the middle of a key. Each of its lines but the last is long. */
static void find_key_endings(GArray *secrets, const char *text)
{
    for (const char *at = text, *done = text; (at = strstr(at, "-----END ")); done = at++) {
        if (!after_key_marker(at) || at == text || !g_ascii_isspace(at[-1]))
            continue;
        struct span line = {at, at};
        for (bool is_last = true; (line.end = memrchr(done, '\n', line.start - done)); is_last = false) {
            line.end -= line.end > done && line.end[-1] == '\r';
            for (line.start = line.end; line.start > done && is_one_of(line.start[-1], ALNUM "+/=");)
                line.start--;
            if (!is_last && line.end - line.start < MIN_KEY_LINE_BYTES)
                break;
            mark(secrets, line.start, line.end);
        }
    }
}

/* Whether an "@" in what may be a path comes before a host, and not in a package's scope, version or digest. */
static bool leads_to_host(const char *at)
{
    const char *host = at + 1;
    size_t size = strspn(host, ALNUM ".-"), dots = 0;
    for (size_t i = 0; i < size; i++)
        dots += host[i] == '.';
    bool version = g_ascii_isdigit(host[strspn(host, "v")]) && dots != 3;
    return at[-1] != '/' && (size || *host == '[') && !version && !g_str_has_prefix(host, "sha256:");
}

/* The "@" after a password that holds a slash, or NULL. Digits after the colon may as well be a port. */
static const char *end_past_slash(struct span authority)
{
    const char *colon = memchr(authority.start, ':', authority.end - authority.start);
    if (!colon || *authority.end != '/' || *authority.start == '[' || is_one_of(colon[1], "${%#:"))
        return NULL;
    const char *at = authority.end;
    while (at - authority.end < MAX_LOOKAHEAD_BYTES && !strchr("@ \t\r\n\"'<>", *at))
        at++;
    bool port = is_small_number((struct span){colon + 1, authority.end});
    return *at == '@' && (!port || (leads_to_host(at) && !memchr(colon, '?', at - colon))) ? at : NULL;
}

/* Go's MySQL driver takes user:password@tcp(host), and Oracle's takes jdbc:oracle:thin:user/password@host. */
static void find_connection_passwords(GArray *secrets, const char *text)
{
    for (const char *at = text, *done = text; (at = strchr(at, '@')); at++) {
        if (!g_str_has_prefix(at, "@tcp(") && !g_str_has_prefix(at, "@unix("))
            continue;
        const char *start = at;
        while (start > done && !is_one_of(start[-1], " \t\n\"'"))
            start--;
        const char *colon = memchr(start, ':', at - start);
        if (colon && g_str_has_prefix(colon, "://"))
            colon = memchr(colon + 1, ':', at - colon - 1);
        if (colon)
            mark(secrets, colon + 1, at);
        done = at;
    }
    for (const char *at = text; (at = strstr(at, "oracle:thin:"));) {
        const char *start = at + strlen("oracle:thin:");
        at = start + strcspn(start, "@ \t\r\n");
        const char *slash = memchr(start, '/', at - start);
        if (slash && *at == '@')
            mark(secrets, slash + 1, at);
    }
}

static void find_url_passwords(GArray *secrets, const char *text)
{
    for (const char *at = text; (at = strstr(at, "://"));) {
        const char *start = at + strlen("://");
        at = start + strcspn(start, "/ \t\r\n\"<>");
        const char *end = memrchr(start, '@', at - start);
        end = end ? end : end_past_slash((struct span){start, at});
        const char *colon = end ? memchr(start, ':', end - start) : NULL;
        if (end && looks_random((struct span){start, colon ? colon : end}))
            mark(secrets, start, colon ? colon : end);
        if (colon)
            mark(secrets, colon + 1, end);
        at = MAX(start, at - 1);
    }
}

static bool is_basic_credential(struct span value)
{
    char *encoded = g_strndup(value.start, value.end - value.start);
    size_t size;
    char *decoded = (char *)g_base64_decode(encoded, &size);
    bool is_pair = size && memchr(decoded, ':', size) && g_utf8_validate_len(decoded, size, NULL);
    g_free(decoded);
    g_free(encoded);
    return is_pair;
}

static void find_scheme(GArray *secrets, const char *text, const char *scheme, bool (*is_secret)(struct span))
{
    for (const char *at = text; (at = strstr(at, scheme));) {
        at += strlen(scheme);
        struct span value = {at, at + strspn(at, BASE64URL ".~+/=")};
        if (is_secret(value))
            mark(secrets, value.start, value.end);
    }
}

void find_shaped_secrets(GArray *secrets, const char *text)
{
    find_tokens(secrets, text);
    find_entra_secrets(secrets, text);
    find_telegram_tokens(secrets, text);
    find_connection_passwords(secrets, text);
    find_private_keys(secrets, text);
    find_key_endings(secrets, text);
    find_url_passwords(secrets, text);
    find_scheme(secrets, text, "earer ", looks_random);
    find_scheme(secrets, text, "asic ", is_basic_credential);
}
