/* Shorthand over jansson. Getters lend, accept a NULL object, and give the fallback for a missing or mistyped
 * key. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Declares item and runs the statement that follows for each element. array may be NULL, and is evaluated
 * often. */
#define JSON_EACH(item, array)                                                   \
    for (size_t item##_index = 0, item##_more = 1; item##_more; item##_more = 0) \
        for (json_t * item; ((item) = json_array_get(array, item##_index)); item##_index++) /* NOLINT */

const char *json_get_text(const json_t *object, const char *key, const char *fallback);
int64_t json_get_int(const json_t *object, const char *key, int64_t fallback);
double json_get_real(const json_t *object, const char *key, double fallback);
/* True for true and for a non-zero integer, which is how SQLite spells it. */
bool json_get_bool(const json_t *object, const char *key);

/* Any bytes as a JSON string, with invalid UTF-8 replaced; null for NULL. */
json_t *json_text(const char *text);
/* A NULL-terminated vector as an array; NULL gives an empty one. */
json_t *json_from_strv(const char *const *strings);
/* The strings of an array. Free with g_strfreev(). */
char **json_to_strv(const json_t *array);
bool json_has_text(const json_t *array, const char *text);
/* Compact, with sorted keys, so equal values give equal text. Free with g_free(). */
char *json_canonical(const json_t *value);
/* A string as it is, and any other value as JSON. Free with g_free(). */
char *json_plain_text(const json_t *value);
/* 32 hex digits that identify the value; not for secrets. Free with g_free(). */
char *json_digest(const json_t *value);
/* A copy in which rewrite has changed each string but the keys. NULL for NULL. */
json_t *json_rewrite(const json_t *value, void (*rewrite)(GString *text, const void *context),
                     const void *context);
