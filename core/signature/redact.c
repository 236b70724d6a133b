#include "core/signature/redact.h"

#include "core/signature/secret_finders.h"

enum { MAX_PASSES = 8 };

static int compare_spans(const void *a, const void *b)
{
    const char *first = ((const struct span *)a)->start, *second = ((const struct span *)b)->start;
    return (first > second) - (first < second);
}

/* A finder may have left its closing brace out. */
static bool is_placeholder(struct span span)
{
    if (!g_str_has_prefix(span.start, SECRET_PLACEHOLDER))
        return false;
    const char *name = span.start + strlen(SECRET_PLACEHOLDER), *end = name + strspn(name, ALNUM "_");
    return *end == '}' && span.end <= end + 1;
}

GArray *redact_find(const char *text)
{
    GArray *secrets = g_array_new(FALSE, FALSE, sizeof(struct span));
    find_shaped_secrets(secrets, text);
    find_assigned_secrets(secrets, text);
    find_secret_arguments(secrets, text);
    g_array_sort(secrets, compare_spans);

    struct span *all = (struct span *)secrets->data;
    guint kept = 0;
    for (guint i = 0; i < secrets->len; i++)
        if (kept && all[i].start <= all[kept - 1].end)
            all[kept - 1].end = MAX(all[kept - 1].end, all[i].end);
        else if (!is_placeholder(all[i]))
            all[kept++] = all[i];
    return g_array_set_size(secrets, kept);
}

static char *redact_once(const char *text)
{
    GArray *secrets = redact_find(text);
    GString *clean = g_string_new(NULL);
    for (guint i = 0; i < secrets->len; i++) {
        struct span secret = g_array_index(secrets, struct span, i);
        g_string_append(g_string_append_len(clean, text, secret.start - text), SECRET_MASK);
        text = secret.end;
    }
    g_array_free(secrets, TRUE);
    return g_string_free(g_string_append(clean, text), FALSE);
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
    return g_strdup(SECRET_MASK);
}

static bool mask_value(GString *text, const char *value)
{
    size_t size = strlen(value);
    const char *done = text->str, *end = text->str + text->len;
    GString *clean = NULL;
    for (const char *at; (at = memmem(done, end - done, value, size)); done = at + size) {
        clean = clean ? clean : g_string_sized_new(text->len);
        g_string_append(g_string_append_len(clean, done, at - done), SECRET_MASK);
    }
    if (!clean)
        return false;
    g_string_append_len(clean, done, end - done);
    g_string_append_len(g_string_truncate(text, 0), clean->str, (gssize)clean->len);
    g_string_free(clean, TRUE);
    return true;
}

bool redact_known(GString *text, char *const *known)
{
    bool any = false;
    for (; known && *known; known++)
        any |= mask_value(text, *known);
    return any;
}

char *redact_with_known(const char *text, char *const *known)
{
    char *clean = redact_secrets(text);
    if (!known || !*known)
        return clean;
    GString *rest = g_string_new(clean);
    g_free(clean);
    clean = redact_known(rest, known) ? redact_secrets(rest->str) : g_strdup(rest->str);
    g_string_free(rest, TRUE);
    return clean;
}
