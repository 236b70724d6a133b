#include "core/signature/failure.h"

#include <glib.h>
#include <string.h>

/* macOS stores an accent apart from its letter. */
static void compose_accents(GString *text, const void *unused)
{
    char *composed = g_str_is_ascii(text->str) ? NULL : g_utf8_normalize(text->str, -1, G_NORMALIZE_NFC);
    if (composed)
        g_string_assign(text, composed);
    g_free(composed);
}

char *failure_key(const char *kind, json_t *fields)
{
    json_t *identity = json_pack("[so]", kind, json_rewrite(fields, compose_accents, NULL));
    char *key = json_digest(identity);
    json_decref(identity);
    return key;
}

void failure_free(void *failure)
{
    struct failure *f = failure;
    if (!f)
        return;
    g_free(f->test);
    g_free(f->package);
    g_free(f->rule);
    g_free(f->kind);
    g_free(f->key);
    g_free(f->line);
    json_decref(f->fields);
    json_decref(f->files);
    json_decref(f->parts);
    json_decref(f->stress);
    g_free(f->excerpt);
    g_free(f);
}

int failure_compare(const void *a, const void *b)
{
    const struct failure *first = a, *second = b;
    int order = g_strcmp0(first->key, second->key);
    order = order ? order : g_strcmp0(first->test, second->test);
    return order ? order : g_strcmp0(first->package, second->package);
}

char *failure_shown_excerpt(const char *excerpt)
{
    static const char ending[] = "\nheisen: the run failed";
    char *shown = g_strchomp(g_strdup(excerpt));
    if (!g_str_has_suffix(shown, ending)) {
        g_free(shown);
        return g_strdup(excerpt);
    }
    shown[strlen(shown) - strlen(ending)] = '\0';
    return g_strchomp(shown);
}

void failure_add_part(struct failure *failure, const char *part)
{
    enum { MAX_PARTS = 50 };
    if (!failure->parts)
        failure->parts = json_array();
    part = json_array_size(failure->parts) < MAX_PARTS ? part : "and many more";
    if (*part && !json_has_text(failure->parts, part))
        json_array_append_new(failure->parts, json_text(part));
}

void failure_take_parts(struct failure *failure, const struct failure *other)
{
    JSON_EACH (part, other->parts)
        failure_add_part(failure, json_string_value(part));
}

char *failure_digest_parts(const json_t *parts)
{
    GString *digests = g_string_new(NULL);
    JSON_EACH (part, parts) {
        char *digest = json_digest(part);
        g_string_append_printf(digests, "%.8s ", digest);
        g_free(digest);
    }
    return g_string_free(digests, FALSE);
}
