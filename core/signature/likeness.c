#include "core/signature/likeness.h"

#include <glib.h>
#include <string.h>

#include "core/signature/overlap.h"

enum { MAX_TOKENS = 256 };
static const double LEAST_FIELD_SHARE = 0.5, LEAST_MEAN_SHARE = 0.4;

static bool is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (guchar)byte >= 0x80;
}

static bool is_name(const char *token)
{
    return is_name_byte(*token) && !overlap_is_value(token);
}

/* Names, numbers and single signs. Quotes, brackets and commas are left out, since formatters change them. */
static GPtrArray *tokens_of(const json_t *field)
{
    GPtrArray *tokens = g_ptr_array_new_with_free_func(g_free);
    char *text = !field                  ? g_strdup("")
                 : json_is_string(field) ? g_strdup(json_string_value(field))
                                         : json_canonical(field);
    for (const char *at = text; *at && tokens->len < MAX_TOKENS;) {
        size_t size = 1;
        while (is_name_byte(*at) && is_name_byte(at[size]))
            size++;
        if (!g_ascii_isspace(*at) && !strchr("\"'`()[]{},;\\", *at))
            g_ptr_array_add(tokens, g_strndup(at, size));
        at += size;
    }
    g_free(text);
    return tokens;
}

/* Splits names at underscores and capitals, since a renamed one often keeps a part. Signs that only join names go. */
static GPtrArray *words_of(const GPtrArray *tokens)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < tokens->len; i++) {
        for (const char *at = tokens->pdata[i]; *at;) {
            size_t size = 1;
            while (*at != '_' && at[size] && at[size] != '_' &&
                   !(g_ascii_isupper(at[size]) && g_ascii_islower(at[size - 1])))
                size++;
            if (!strchr("_.:/", *at))
                g_ptr_array_add(words, g_ascii_strdown(at, (gssize)size));
            at += size;
        }
    }
    return words;
}

static bool has_text(GPtrArray *texts, const char *text)
{
    return g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL);
}

/* The share of their words that two fields have in common. */
static double common_share(const GPtrArray *one, const GPtrArray *other)
{
    GPtrArray *first = words_of(one), *second = words_of(other);
    guint total = first->len + second->len, common = 0;
    for (guint i = 0, at; i < first->len; i++)
        if (g_ptr_array_find_with_equal_func(second, first->pdata[i], g_str_equal, &at)) {
            g_ptr_array_remove_index_fast(second, at);
            common += 2;
        }
    g_ptr_array_unref(second);
    g_ptr_array_unref(first);
    return total ? (double)common / total : 1;
}

static bool differ_only_in_names(const GPtrArray *one, const GPtrArray *other)
{
    for (guint i = 0; one->len == other->len && i < one->len; i++)
        if (!g_str_equal(one->pdata[i], other->pdata[i]) &&
            !(is_name(one->pdata[i]) && is_name(other->pdata[i])))
            return false;
    return one->len == other->len;
}

/* A signature quotes one line of a statement, so a new line break adds to its text or takes from it. */
static bool is_part_of(const GPtrArray *part, const GPtrArray *whole)
{
    guint found = 0;
    for (guint i = 0; i < whole->len && found < part->len; i++)
        found += g_str_equal(whole->pdata[i], part->pdata[found]);
    return found == part->len;
}

/* An object with the keys of both. */
static json_t *all_fields(const json_t *one, const json_t *other)
{
    json_t *all = json_object();
    json_object_update(all, (json_t *)one);
    json_object_update(all, (json_t *)other);
    return all;
}

bool likeness_is_close(const json_t *one, const json_t *other)
{
    json_t *all = all_fields(one, other), *unused;
    const char *key;
    bool alike = true;
    double sum = 0;
    json_object_foreach (all, key, unused) {
        GPtrArray *first = tokens_of(json_object_get(one, key)),
                  *second = tokens_of(json_object_get(other, key));
        double share = common_share(first, second);
        alike &= share >= LEAST_FIELD_SHARE || differ_only_in_names(first, second) ||
                 is_part_of(first, second) || is_part_of(second, first);
        sum += share;
        g_ptr_array_unref(second);
        g_ptr_array_unref(first);
    }
    alike &= sum > 0 && sum >= LEAST_MEAN_SHARE * (double)json_object_size(all);
    json_decref(all);
    return alike;
}

/* Adds the names among tokens that are not among `except`, which may be NULL. */
static void add_names(GPtrArray *names, const GPtrArray *tokens, GPtrArray *except)
{
    for (guint i = 0; i < tokens->len; i++) {
        const char *token = tokens->pdata[i];
        if (is_name(token) && !(except && has_text(except, token)) && !has_text(names, token))
            g_ptr_array_add(names, g_strdup(token));
    }
}

static char **to_strv(GPtrArray *names)
{
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

struct rewording rewording_of(const json_t *old, const json_t *new)
{
    GPtrArray *lost = g_ptr_array_new(), *gained = g_ptr_array_new();
    json_t *all = all_fields(old, new), *unused;
    const char *key;
    bool only_names = true;
    json_object_foreach (all, key, unused) {
        const json_t *was = json_object_get(old, key), *is = json_object_get(new, key);
        if (json_equal(was, is))
            continue;
        GPtrArray *before = tokens_of(was), *after = tokens_of(is);
        /* If only signs or the order changed, the names that stayed show where. */
        bool same_names = true;
        for (guint i = 0; i < before->len + after->len; i++) {
            const char *token = i < before->len ? before->pdata[i] : after->pdata[i - before->len];
            same_names &= !is_name(token) || has_text(i < before->len ? after : before, token);
        }
        add_names(lost, before, same_names ? NULL : after);
        add_names(gained, after, same_names ? NULL : before);
        only_names &= !same_names && differ_only_in_names(before, after) && !g_str_equal(key, "type") &&
                      !g_str_equal(key, "signal");
        g_ptr_array_unref(after);
        g_ptr_array_unref(before);
    }
    json_decref(all);
    bool is_slight = only_names && lost->len == 1 && gained->len == 1;
    return (struct rewording){to_strv(lost), to_strv(gained), is_slight};
}

void rewording_clear(struct rewording *rewording)
{
    g_strfreev(rewording->lost);
    g_strfreev(rewording->gained);
}

bool likeness_has_name(const char *text, size_t size, const char *name)
{
    size_t length = strlen(name);
    const char *end = text + size;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), name, length)); at++)
        if ((at == text || !is_name_byte(at[-1])) && (at + length == end || !is_name_byte(at[length])))
            return true;
    return false;
}
