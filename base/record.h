/* Converts a struct to and from a JSON object, by one table of its members. The compiler checks each name and type:
 *
 *   static const struct field lease_fields[] = {
 *       FIELD(struct lease, id),
 *       FIELD(struct lease, secret, .key = "lease"),
 *       FIELD(struct lease, note, .if_zero = ZERO_OMITTED),
 *       FIELD_ENUM(struct lease, state, state_names),
 *       {0},
 *   };
 *
 * A member can be bool, int, int64_t, double, const char *, a json_t * that is taken as it is, an enum or another
 * record. A decoded struct borrows its text and JSON, so whoever keeps it keeps the object too. */
#pragma once

#include <glib.h>
#include <stddef.h>

#include "base/json.h"

struct field {
    const char *member;
    size_t offset;
    enum {
        FIELD_BOOL,
        FIELD_INT,
        FIELD_INT64,
        FIELD_REAL,
        FIELD_TEXT,
        FIELD_JSON,
        FIELD_NAMED,
        FIELD_NESTED
    } type;
    const char *key; /* if it differs from the member's name */
    /* How false, 0, NULL or an empty record is written. By default, only NULL becomes null. */
    enum { ZERO_KEPT, ZERO_NULL, ZERO_OMITTED } if_zero;
    const char *const *names;
    const struct field *fields;
};

/* clang-format off */
#define FIELD(record, name, ...) {#name, offsetof(record, name), _Generic(((record *)0)->name, bool: FIELD_BOOL, \
    int: FIELD_INT, int64_t: FIELD_INT64, double: FIELD_REAL, const char *: FIELD_TEXT, json_t *: FIELD_JSON, \
    const json_t *: FIELD_JSON), __VA_ARGS__}
/* The names are in the enum's order, and end with NULL. */
#define FIELD_ENUM(record, name, enum_names, ...) {#name, offsetof(record, name), FIELD_NAMED, .names = (enum_names), __VA_ARGS__}
#define FIELD_RECORD(record, name, its_fields, ...) {#name, offsetof(record, name), FIELD_NESTED, .fields = (its_fields), __VA_ARGS__}
/* clang-format on */

/* A member whose key is missing, null or of another type keeps its value, so set defaults first. object may be NULL. */
void record_decode(void *record, const struct field *fields, const json_t *object);
json_t *record_encode(const void *record, const struct field *fields);
/* An array of records of that size, each zeroed first. array may be NULL. */
GArray *record_decode_all(size_t size, const struct field *fields, const json_t *array);

/* The index of name among names, which end with NULL; -1 if it is not there, or is NULL. */
int enum_parse(const char *const *names, const char *name);

/* Declares item, a pointer to each element of a GArray in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ARRAY_EACH(type, item, array)                                                                 \
    for (type *item = (type *)(void *)(array)->data, *item##_end = item ? item + (array)->len : NULL; \
         item != item##_end; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
