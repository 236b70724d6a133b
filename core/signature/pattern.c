#include "core/signature/pattern.h"

#include <stdatomic.h>
#include <string.h>

enum { MAX_GROUPS = 256, MAX_BACKTRACKS = 500000, MAX_HEAP_KIB = 8 << 10 };

struct pattern {
    char *source;
    _Atomic(pcre2_code *) code;
};

struct pattern *pattern_new(const char *source)
{
    struct pattern *pattern = g_new0(struct pattern, 1);
    pattern->source = g_strdup(source);
    return pattern;
}

void pattern_free(void *pattern)
{
    struct pattern *p = pattern;
    pcre2_code_free(p->code);
    g_free(p->source);
    g_free(p);
}

static pcre2_code *compile(const char *source, struct error *err)
{
    int cause;
    size_t offset;
    pcre2_code *code = pcre2_compile(
        (PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
        PCRE2_MULTILINE | PCRE2_DUPNAMES | PCRE2_NO_AUTO_CAPTURE | PCRE2_NEVER_UTF, &cause, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR why[128];
        pcre2_get_error_message(cause, why, sizeof why);
        error_format(err, ERR_INPUT, "%s at offset %zu of '%s'", (const char *)why, offset, source);
        return NULL;
    }
    uint32_t groups;
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &groups);
    if (groups < MAX_GROUPS)
        return code;
    pcre2_code_free(code);
    error_format(err, ERR_INPUT, "more than %d named groups in '%s'", MAX_GROUPS - 1, source);
    return NULL;
}

int pattern_check(const struct pattern *pattern, struct error *err)
{
    pcre2_code *code = compile(pattern->source, err);
    int rc = code ? 0 : -1;
    pcre2_code_free(code);
    return rc;
}

static const pcre2_code *compiled(struct pattern *pattern)
{
    pcre2_code *earlier = atomic_load(&pattern->code);
    if (earlier)
        return earlier;
    struct error err;
    pcre2_code *code = compile(pattern->source, &err);
    if (!code)
        g_error("%s", err.message);
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    if (atomic_compare_exchange_strong(&pattern->code, &earlier, code))
        return code;
    pcre2_code_free(code);
    return earlier;
}

void match_init(struct match *match)
{
    *match = (struct match){pcre2_match_data_create(MAX_GROUPS, NULL), pcre2_match_context_create(NULL)};
    g_assert(match->data && match->limits);
    pcre2_set_match_limit(match->limits, MAX_BACKTRACKS);
    pcre2_set_heap_limit(match->limits, MAX_HEAP_KIB);
}

void match_clear(struct match *match)
{
    pcre2_match_data_free(match->data);
    pcre2_match_context_free(match->limits);
}

bool pattern_search(struct match *match, struct pattern *pattern, const char *text, size_t size, size_t from)
{
    if (!pattern || from > size)
        return false;
    const pcre2_code *code = compiled(pattern);
    int rc = pcre2_match(code, (PCRE2_SPTR)text, size, from, 0, match->data, match->limits);
    if (rc == PCRE2_ERROR_JIT_STACKLIMIT)
        rc = pcre2_match(code, (PCRE2_SPTR)text, size, from, PCRE2_NO_JIT, match->data, match->limits);
    if (rc <= 0)
        return false;
    const size_t *offsets = pcre2_get_ovector_pointer(match->data);
    match->code = code;
    match->text = text;
    match->start = offsets[0];
    match->end = offsets[1];
    return true;
}

bool pattern_matches(struct match *match, struct pattern *pattern, const char *text)
{
    return pattern_search(match, pattern, text, strlen(text), 0);
}

size_t match_resume(const struct match *match)
{
    return match->end + (match->end == match->start);
}

char *pattern_replace(struct match *match, struct pattern *pattern, const char *text, const char *replacement)
{
    size_t size = strlen(text), copied = 0;
    GString *result = g_string_sized_new(size);
    for (size_t from = 0; pattern_search(match, pattern, text, size, from); from = match_resume(match)) {
        g_string_append_len(result, text + copied, (gssize)(match->start - copied));
        g_string_append(result, replacement);
        copied = match->end;
    }
    g_string_append(result, text + copied);
    return g_string_free(result, FALSE);
}

bool match_next_group(struct group *out, const struct match *match, unsigned *cursor)
{
    uint32_t count, entry_bytes;
    PCRE2_SPTR table;
    pcre2_pattern_info(match->code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(match->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_bytes);
    pcre2_pattern_info(match->code, PCRE2_INFO_NAMETABLE, &table);
    const size_t *offsets = pcre2_get_ovector_pointer(match->data);
    while (*cursor < count) {
        /* An entry is the group's number in two bytes, then its name. */
        PCRE2_SPTR entry = table + (size_t)(*cursor)++ * entry_bytes;
        size_t number = (size_t)entry[0] << 8 | entry[1];
        if (offsets[2 * number] != PCRE2_UNSET) {
            *out = (struct group){(const char *)entry + 2, offsets[2 * number], offsets[2 * number + 1]};
            return true;
        }
    }
    return false;
}

bool match_group(struct group *out, const struct match *match, const char *name)
{
    for (unsigned cursor = 0; match_next_group(out, match, &cursor);)
        if (strcmp(out->name, name) == 0)
            return true;
    return false;
}

char *match_text(const struct match *match, const char *name)
{
    struct group group;
    if (!match_group(&group, match, name) || group.start == group.end)
        return NULL;
    return g_utf8_make_valid(match->text + group.start, (gssize)(group.end - group.start));
}
