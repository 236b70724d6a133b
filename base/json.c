#include "base/json.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

const char *json_get_text(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

int64_t json_get_int(const json_t *object, const char *key, int64_t fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

double json_get_real(const json_t *object, const char *key, double fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

bool json_get_bool(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_true(value) || json_integer_value(value) != 0;
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    char *valid = g_utf8_make_valid(text, -1);
    json_t *value = json_string_nocheck(valid);
    g_free(valid);
    return value;
}

json_t *json_from_strv(const char *const *strings)
{
    json_t *array = json_array();
    for (; strings && *strings; strings++)
        json_array_append_new(array, json_text(*strings));
    return array;
}

char **json_to_strv(const json_t *array)
{
    char **strings = g_new0(char *, json_array_size(array) + 1);
    size_t count = 0;
    JSON_EACH (item, array)
        if (json_is_string(item))
            strings[count++] = g_strdup(json_string_value(item));
    return strings;
}

bool json_has_text(const json_t *array, const char *text)
{
    JSON_EACH (item, array)
        if (g_strcmp0(json_string_value(item), text) == 0)
            return true;
    return false;
}

char *json_canonical(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
}

char *json_digest(const json_t *value)
{
    char *text = json_canonical(value);
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    g_free(text);
    return g_strdup_printf("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

char *json_plain_text(const json_t *value)
{
    return json_is_string(value) ? g_strdup(json_string_value(value)) : json_canonical(value);
}

json_t *json_rewrite(const json_t *value, void (*rewrite)(GString *text, const void *context),
                     const void *context)
{
    if (json_is_string(value)) {
        GString *text = g_string_new_len(json_string_value(value), (gssize)json_string_length(value));
        rewrite(text, context);
        json_t *result = json_stringn_nocheck(text->str, text->len);
        g_string_free(text, TRUE);
        return result;
    }
    json_t *copy = json_copy((json_t *)value), *member;
    const char *key;
    json_object_foreach ((json_t *)value, key, member)
        json_object_set_new(copy, key, json_rewrite(member, rewrite, context));
    JSON_EACH (item, value)
        json_array_set_new(copy, item_index, json_rewrite(item, rewrite, context));
    return copy;
}
