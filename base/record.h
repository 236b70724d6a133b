/* Converts a struct to and from a JSON object, by one table of its members. The compiler checks each name and type:
 *
 *   static const struct field lease_fields[] =
 *       FIELDS(struct lease, id, worker, KEYED(secret, "lease"), OPTIONAL(note), ENUM(state, state_names));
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
/* A table of up to 64 members. Each is a bare name, or one of the five forms below. */
#define FIELDS(record, ...) {FIELD_SCAN(FIELD_EACH(record, __VA_ARGS__)) {0}}
#define KEYED(name, json_key) (name, FIELD_TYPE, .key = (json_key))
#define OPTIONAL(name) (name, FIELD_TYPE, .if_zero = ZERO_OMITTED)
#define NULLABLE(name) (name, FIELD_TYPE, .if_zero = ZERO_NULL)
/* The names are in the enum's order, and end with NULL. ENUM and NESTED also take .key and .if_zero. */
#define ENUM(name, enum_names, ...) (name, FIELD_TYPE_NAMED, .names = (enum_names), __VA_ARGS__)
#define NESTED(name, its_fields, ...) (name, FIELD_TYPE_NESTED, .fields = (its_fields), __VA_ARGS__)

/* The rest implements FIELDS. A macro cannot recurse, so FIELD_EACH leaves its next call for FIELD_SCAN to expand. */
#define FIELD_EACH(record, item, ...) FIELD_ITEM(record, item), __VA_OPT__(FIELD_NEXT FIELD_CALL(record, __VA_ARGS__))
#define FIELD_NEXT() FIELD_EACH
#define FIELD_CALL(...) ()(__VA_ARGS__)
#define FIELD_SCAN(...) FIELD_SCAN16(FIELD_SCAN16(FIELD_SCAN16(FIELD_SCAN16(__VA_ARGS__))))
#define FIELD_SCAN16(...) FIELD_SCAN4(FIELD_SCAN4(FIELD_SCAN4(__VA_ARGS__)))
#define FIELD_SCAN4(...) FIELD_LIST(FIELD_LIST(FIELD_LIST(FIELD_LIST(__VA_ARGS__))))
#define FIELD_LIST(...) __VA_ARGS__
/* FIELD_UNPACK expands only before a form in parentheses, and so pushes that form's contents into second place. */
#define FIELD_ITEM(record, item) FIELD_SECOND(record, FIELD_UNPACK item, (item, FIELD_TYPE, ))
#define FIELD_UNPACK(...) , (__VA_ARGS__)
#define FIELD_SECOND(...) FIELD_PICK(__VA_ARGS__, )
#define FIELD_PICK(record, first, second, ...) FIELD_APPLY(record, FIELD_CONTENTS second)
#define FIELD_CONTENTS(...) __VA_ARGS__
#define FIELD_APPLY(...) FIELD_ENTRY(__VA_ARGS__)
#define FIELD_ENTRY(record, name, type_of, ...) {#name, offsetof(record, name), type_of(((record *)0)->name), __VA_ARGS__}
#define FIELD_TYPE(member) _Generic(member, bool: FIELD_BOOL, int: FIELD_INT, int64_t: FIELD_INT64, \
    double: FIELD_REAL, const char *: FIELD_TEXT, json_t *: FIELD_JSON, const json_t *: FIELD_JSON)
#define FIELD_TYPE_NAMED(member) FIELD_NAMED
#define FIELD_TYPE_NESTED(member) FIELD_NESTED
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
