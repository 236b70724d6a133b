#include "core/issue/known_matcher.h"

#include <pcre2.h>
#include <string.h>

enum {
    /* Like .NET's timeout: an expression that takes more steps than this does not match that line. */
    MAX_STEPS = 2000000,
    /* After so many such lines, the log is given up. .NET never backtracks, so its users write slow patterns. */
    MAX_OVERRUNS = 20,
    MAX_BACKTRACKING_KIB = 16 << 10,
    MAX_SUBTRACTIONS = 16,
};

struct known_matcher {
    char **parts;
    size_t count, found, overruns;
    pcre2_code **codes; /* NULL for substrings */
    pcre2_match_data *match;
    pcre2_match_context *limits;
};

/* Copies a character, or a backslash and the one after it. */
static const char *copy_one(GString *out, const char *at)
{
    int size = *at == '\\' && at[1] ? 2 : 1;
    g_string_append_len(out, at, size);
    return at + size;
}

/* Copies the class whose opening bracket is at `at`, and returns what follows it. */
static const char *copy_class(GString *out, const char *at, int depth)
{
    gssize start = (gssize)out->len;
    at = copy_one(out, at);
    if (*at == '^')
        at = copy_one(out, at);
    /* A closing bracket or a dash that comes first stands for itself. */
    for (const char *first = at; *at && (at == first || *at != ']');) {
        if (at == first || !g_str_has_prefix(at, "-[") || depth == MAX_SUBTRACTIONS) {
            at = copy_one(out, at);
            continue;
        }
        GString *guard = g_string_new("(?:(?!");
        at = copy_class(guard, at + 1, depth + 1);
        g_string_insert(out, start, g_string_append_c(guard, ')')->str);
        g_string_free(guard, TRUE);
        /* A subtraction must end its class. */
        g_string_append(out, *at == ']' ? "])" : "]");
        return at + (*at == ']');
    }
    return *at ? copy_one(out, at) : at;
}

/* A .NET expression in PCRE2's syntax. They differ in classes: only .NET reads [a-z-[aeiou]] as a subtraction. A
 * malformed expression stays so. Free with g_free(). */
static char *translate(const char *pattern)
{
    GString *out = g_string_new(NULL);
    for (const char *at = pattern; *at;)
        at = *at == '[' ? copy_class(out, at, 0) : copy_one(out, at);
    return g_string_free(out, FALSE);
}

static int compile(pcre2_code **out, const char *pattern, struct error *err)
{
    char *translated = translate(pattern);
    int code;
    size_t offset;
    *out = pcre2_compile((PCRE2_SPTR)translated, PCRE2_ZERO_TERMINATED,
                         PCRE2_CASELESS | PCRE2_DOTALL | PCRE2_UCP | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF |
                             PCRE2_ALT_BSUX | PCRE2_DUPNAMES,
                         &code, &offset, NULL);
    g_free(translated);
    if (*out) {
        pcre2_jit_compile(*out, PCRE2_JIT_COMPLETE);
        return 0;
    }
    PCRE2_UCHAR why[256];
    pcre2_get_error_message(code, why, sizeof why);
    return error_set(err, ERR_INPUT, "its ErrorPattern is wrong: %s", why);
}

int known_matcher_new(struct known_matcher **out, const json_t *rule, struct error *err)
{
    struct known_matcher *matcher = g_new0(struct known_matcher, 1);
    matcher->parts = json_to_strv(json_object_get(rule, "parts"));
    matcher->count = g_strv_length(matcher->parts);
    if (json_get_bool(rule, "regex")) {
        matcher->codes = g_new0(pcre2_code *, matcher->count);
        matcher->match = pcre2_match_data_create(1, NULL);
        matcher->limits = pcre2_match_context_create(NULL);
        pcre2_set_match_limit(matcher->limits, MAX_STEPS);
        pcre2_set_heap_limit(matcher->limits, MAX_BACKTRACKING_KIB);
    }
    for (size_t i = 0; matcher->codes && i < matcher->count; i++)
        if (compile(&matcher->codes[i], matcher->parts[i], err) < 0) {
            known_matcher_free(matcher);
            return -1;
        }
    *out = matcher;
    return 0;
}

void known_matcher_free(struct known_matcher *matcher)
{
    if (!matcher)
        return;
    for (size_t i = 0; matcher->codes && i < matcher->count; i++)
        pcre2_code_free(matcher->codes[i]);
    g_free(matcher->codes);
    pcre2_match_data_free(matcher->match);
    pcre2_match_context_free(matcher->limits);
    g_strfreev(matcher->parts);
    g_free(matcher);
}

void known_matcher_reset(struct known_matcher *matcher)
{
    matcher->found = matcher->overruns = 0;
}

static bool has_part(struct known_matcher *matcher, size_t part, const char *text, size_t size)
{
    if (!matcher->codes)
        return memmem(text, size, matcher->parts[part], strlen(matcher->parts[part]));
    if (matcher->overruns >= MAX_OVERRUNS)
        return false;
    int rc = pcre2_match(matcher->codes[part], (PCRE2_SPTR)text, size, 0, 0, matcher->match, matcher->limits);
    /* A repeated group, such as (.|\n)*, fills the compiled code's small stack. */
    if (rc == PCRE2_ERROR_JIT_STACKLIMIT)
        rc = pcre2_match(matcher->codes[part], (PCRE2_SPTR)text, size, 0, PCRE2_NO_JIT, matcher->match,
                         matcher->limits);
    matcher->overruns += rc < PCRE2_ERROR_NOMATCH;
    return rc >= 0;
}

bool known_matcher_line(struct known_matcher *matcher, const char *line, size_t size)
{
    if (matcher->found < matcher->count && has_part(matcher, matcher->found, line, size))
        matcher->found++;
    return matcher->found == matcher->count;
}

bool known_matches_log(struct known_matcher *matcher, const char *text)
{
    known_matcher_reset(matcher);
    while (*text) {
        size_t size = strcspn(text, "\r\n");
        if (known_matcher_line(matcher, text, size))
            return true;
        text += size;
        text += g_str_has_prefix(text, "\r\n") ? 2 : *text != '\0';
    }
    return false;
}

bool known_matches_result(struct known_matcher *matcher, const char *text)
{
    known_matcher_reset(matcher);
    return (matcher->count == 1 && has_part(matcher, 0, text, strlen(text))) ||
           known_matches_log(matcher, text);
}
