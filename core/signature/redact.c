/* Each finder marks spans of the original text, so their order does not matter. They search with the C
 * library's vectorised routines, and look a bounded way past a candidate that they may still reject. */
#include "core/signature/redact.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define ALNUM UPPER "abcdefghijklmnopqrstuvwxyz" DIGITS
#define BASE64URL ALNUM "-_"

enum { MAX_NAME_BYTES = 80, MAX_LOOKAHEAD_BYTES = 256, MIN_RANDOM_BYTES = 12, MIN_WORDLESS_BYTES = 32 };
enum { MIN_KEY_LINE_BYTES = 60, MAX_PASSES = 8 };

/* What GitHub Actions and Azure Pipelines put, so that masked and unmasked logs agree. */
static const char mask[] = "***";

struct span {
    const char *start, *end;
};

static void mark(GArray *secrets, const char *start, const char *end)
{
    struct span span = {start, end};
    if (start < end)
        g_array_append_val(secrets, span);
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool span_ends_with(struct span span, const char *suffix)
{
    size_t size = strlen(suffix);
    return (size_t)(span.end - span.start) >= size && g_ascii_tolower(span.end[-1]) == suffix[size - 1] &&
           g_ascii_strncasecmp(span.end - size, suffix, size) == 0;
}

static bool span_ends_with_any(struct span span, const char *const *suffixes)
{
    while (*suffixes && !span_ends_with(span, *suffixes))
        suffixes++;
    return *suffixes;
}

static bool span_is_any(struct span span, const char *const *words)
{
    for (; *words; words++)
        if ((size_t)(span.end - span.start) == strlen(*words) && span_ends_with(span, *words))
            return true;
    return false;
}

static bool span_has(struct span span, gboolean (*is_wanted)(gunichar))
{
    while (span.start < span.end && !is_wanted((guchar)*span.start))
        span.start++;
    return span.start < span.end;
}

/* Unlike a word, a number, an address or an expression. */
static bool looks_random(struct span value)
{
    size_t size = value.end - value.start;
    if (size < MIN_RANDOM_BYTES || g_str_has_prefix(value.start, "0x"))
        return false;
    for (const char *c = value.start; c < value.end; c++)
        if (!g_ascii_isalnum(*c) && !is_one_of(*c, "-_.+/=%~:|"))
            return false;
    return span_has(value, g_unichar_isalpha) &&
           (span_has(value, g_unichar_isdigit) || size >= MIN_WORDLESS_BYTES);
}

/* As in "highs_and_lows" or "keyJson". Colour codes end in 'm', and an escaped line break in 'n'. */
static bool is_inside_word(const char *text, const char *at)
{
    return at > text && g_ascii_isalpha(at[-1]) && !is_one_of(at[-1], "mn");
}

static void find_tokens(GArray *secrets, const char *text)
{
    static const struct {
        const char *prefix, *alphabet;
        size_t min_bytes;
    } shapes[] = {
        {"ghp_", ALNUM, 30},           {"gho_", ALNUM, 30},
        {"ghu_", ALNUM, 30},           {"ghr_", ALNUM, 30},
        {"ghs_", BASE64URL ".", 30},   {"github_pat_", ALNUM "_", 30},
        {"glpat-", BASE64URL ".", 20}, {"glcbt-", BASE64URL ".", 20},
        {"glrt-", BASE64URL ".", 20},  {"gldt-", BASE64URL, 20},
        {"glptt-", BASE64URL, 20},     {"AKIA", UPPER DIGITS, 16},
        {"ASIA", UPPER DIGITS, 16},    {"xox", ALNUM "-", 20},
        {"xapp-", ALNUM "-", 30},      {"hooks.slack.com/services/", ALNUM "/", 20},
        {"npm_", ALNUM, 36},           {"pypi-AgE", BASE64URL, 30},
        {"AIza", BASE64URL, 35},       {"sk_live_", ALNUM, 20},
        {"hsn_", DIGITS "abcdef", 16}, {"eyJ", BASE64URL ".", 30},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        for (const char *start, *end = text; (start = strstr(end, shapes[i].prefix));) {
            const char *body = end = start + strlen(shapes[i].prefix);
            /* Only a shape that a name can have needs to stand alone. */
            if (strchr(shapes[i].alphabet, '-') && is_inside_word(text, start))
                continue;
            end += strspn(body, shapes[i].alphabet);
            if ((size_t)(end - body) >= shapes[i].min_bytes)
                mark(secrets, start, end - (end[-1] == '.'));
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

static void find_url_passwords(GArray *secrets, const char *text)
{
    for (const char *at = text; (at = strstr(at, "://"));) {
        const char *start = at + strlen("://");
        at = start + strcspn(start, "/ \t\r\n\"<>");
        const char *end = memrchr(start, '@', at - start);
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

enum secrecy { PUBLIC, SECRET_IF_RANDOM, SECRET, SECRET_LINE, SECRET_LINE_IF_PAIRS };

/* "token" alone is as often a parser's or a metadata table's. */
static enum secrecy secrecy_of(struct span name, bool in_query)
{
    static const char *const harmless[] = {"publickeytoken", "cancellationtoken", NULL};
    static const char *const parameters[] = {"sig", "signature", "x-amz-signature",  "x-amz-credential",
                                             "jwt", "token",     "x-goog-signature", "x-goog-credential",
                                             NULL};
    static const char *const certain[] = {"password",
                                          "passwd",
                                          "passphrase",
                                          "_pwd",
                                          "storepass",
                                          "secret",
                                          "apikey",
                                          "api_key",
                                          "api-key",
                                          "accesskey",
                                          "access_key",
                                          "access-key",
                                          "secretkey",
                                          "secret_key",
                                          "secret-key",
                                          "privatekey",
                                          "private_key",
                                          "private-key",
                                          "accountkey",
                                          "authtoken",
                                          "auth_token",
                                          "auth-token",
                                          "apitoken",
                                          "api_token",
                                          "api-token",
                                          "accesstoken",
                                          "access_token",
                                          "access-token",
                                          "refresh_token",
                                          "private-token",
                                          "private_token",
                                          "job-token",
                                          "security-token",
                                          "secret_key_base",
                                          NULL};
    static const char *const likely[] = {"token", "auth", "credential", "credentials", "_pass", "_pat", NULL};
    if (span_ends_with_any(name, certain) || (in_query && span_is_any(name, parameters)) ||
        (name.end - name.start == 3 && strncmp(name.start + 1, "wd", 2) == 0 && span_ends_with(name, "pwd")))
        return SECRET;
    if (span_ends_with(name, "authorization"))
        return SECRET_LINE;
    if (span_ends_with(name, "cookie")) /* allocators have them too */
        return SECRET_LINE_IF_PAIRS;
    if (!span_ends_with_any(name, likely) || span_ends_with_any(name, harmless))
        return PUBLIC;
    bool is_variable = *name.end == '=' && !span_has(name, g_unichar_islower);
    return is_variable || (g_str_has_prefix(name.start, "--") && span_ends_with(name, "token"))
               ? SECRET
               : SECRET_IF_RANDOM;
}

struct value {
    struct span span;
    const char *stops; /* the characters that end it */
    bool quoted;
};

static const char *value_end(const struct value *value, size_t max_bytes)
{
    const char *end = value->span.start;
    for (; *end && !strchr(value->stops, *end) && (size_t)(end - value->span.start) < max_bytes; end++)
        if (*end == '\\' && value->quoted && is_one_of(end[1], "\\\"'"))
            end++;
    while (!value->quoted && end > value->span.start && is_one_of(end[-1], ",;)]}\\"))
        end--;
    return end;
}

static struct value value_at(const char *start, const char *unquoted_stops)
{
    struct value value = {.span.start = start, .stops = unquoted_stops};
    bool escaped = start[0] == '\\' && start[1] == '"'; /* JSON inside JSON */
    if (escaped || is_one_of(*start, "\"'")) {
        value.stops = escaped ? "\\\n" : *start == '"' ? "\"\n" : "'\n";
        value.span.start += 1 + escaped;
        value.quoted = true;
    }
    value.span.end = value_end(&value, MAX_LOOKAHEAD_BYTES);
    return value;
}

/* loose: set off by a space, as the rest of a sentence or of a line of source code would be too. */
static bool is_secret_value(const struct value *value, enum secrecy secrecy, bool loose)
{
    static const char *const blanks[] = {"null",   "none",   "nil", "true", "false", "undefined", "ok",
                                         "failed", "passed", "yes", "no",   "(null", NULL};
    struct span span = value->span;
    if (span.start == span.end || span_is_any(span, blanks))
        return false;
    if (secrecy == SECRET_IF_RANDOM)
        return looks_random(span);
    if (secrecy == SECRET_LINE_IF_PAIRS)
        return memchr(span.start, '=', span.end - span.start);
    if (value->quoted || !loose)
        return true;
    if (is_one_of(*span.start, "-{[") || memchr(span.start, '(', span.end - span.start))
        return false;
    return *span.end != ' ' || span_has(span, g_unichar_isdigit);
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

/* Returns where to search on. */
static const char *mark_value(GArray *secrets, struct value value, enum secrecy secrecy, bool loose)
{
    if (!is_secret_value(&value, secrecy, loose))
        return value.span.start;
    const char *end = value_end(&value, SIZE_MAX);
    mark(secrets, value.span.start, end);
    return end;
}

static bool is_name_char(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '-';
}

static struct span name_before(const char *text, const char *end)
{
    while (end > text && is_one_of(end[-1], " \t\"'\\"))
        end--;
    const char *start = end;
    while (start > text && end - start < MAX_NAME_BYTES && is_name_char(start[-1]))
        start--;
    return (struct span){start, end};
}

static void find_assignments(GArray *secrets, const char *text)
{
    for (const char *at = text; (at = strpbrk(at, "=:"));) {
        const char *sign = at;
        at += strspn(at, "=:");
        if (at - sign > 1) /* a comparison or a scope */
            continue;
        struct span name = name_before(text, sign);
        /* Most names are ruled out by their last letter. */
        if (name.start == name.end || !is_one_of(g_ascii_tolower(name.end[-1]), "deghlnsty"))
            continue;
        char before = name.start > text ? name.start[-1] : '\n';
        bool in_query = *sign == '=' && is_one_of(before, "?&;");
        enum secrecy secrecy = secrecy_of(name, in_query);
        if (secrecy == PUBLIC)
            continue;
        at += *at == '>';
        const char *start = skip_blanks(at);
        if (secrecy >= SECRET_LINE)
            at = mark_value(secrets, value_at(start, "\r\n\"'"), secrecy, false);
        else if (start == at || *sign == ':' || name.end != sign)
            at = mark_value(secrets, value_at(start, in_query ? " \t\r\n\"'&;<" : " \t\r\n\"'"), secrecy,
                            start != at);
    }
}

static void find_flags(GArray *secrets, const char *text)
{
    for (const char *at = text; (at = strstr(at, "--"));) {
        struct span name = {at, at + strspn(at, BASE64URL)};
        at = name.end;
        enum secrecy secrecy = *at == ' ' ? secrecy_of(name, false) : PUBLIC;
        if (secrecy != PUBLIC && *skip_blanks(at) != '-')
            at = mark_value(secrets, value_at(skip_blanks(at), " \t\r\n\"'"), secrecy, false);
    }
}

static int compare_spans(const void *a, const void *b)
{
    const char *first = ((const struct span *)a)->start, *second = ((const struct span *)b)->start;
    return (first > second) - (first < second);
}

static char *redact_once(const char *text)
{
    GArray *secrets = g_array_new(FALSE, FALSE, sizeof(struct span));
    find_tokens(secrets, text);
    find_private_keys(secrets, text);
    find_key_endings(secrets, text);
    find_url_passwords(secrets, text);
    find_scheme(secrets, text, "earer ", looks_random);
    find_scheme(secrets, text, "asic ", is_basic_credential);
    find_assignments(secrets, text);
    find_flags(secrets, text);
    g_array_sort(secrets, compare_spans);

    GString *clean = g_string_new(NULL);
    const char *done = text;
    for (size_t i = 0; i < secrets->len; i++) {
        struct span secret = g_array_index(secrets, struct span, i);
        if (i == 0 || secret.start > done)
            g_string_append(g_string_append_len(clean, done, secret.start - done), mask);
        done = MAX(done, secret.end);
    }
    g_array_free(secrets, TRUE);
    return g_string_free(g_string_append(clean, done), FALSE);
}

/* A mask can change how the text around it reads, so this goes on until nothing changes. Real text settles at
 * once. Text that does not is masked whole, since there is no telling what it still holds. */
char *redact_secrets(const char *text)
{
    char *earlier = NULL;
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        char *clean = redact_once(text);
        bool settled = strcmp(clean, text) == 0;
        g_free(earlier);
        if (settled)
            return clean;
        text = earlier = clean;
    }
    g_free(earlier);
    return g_strdup(mask);
}
