/* What the XML reader gives a dialect: each element as it ends, with the children that were kept. */
#pragma once

#include "core/report/clip.h"
#include "core/report/collector.h"

struct element {
    const char *name;
    const struct element *parent;
    char **attributes; /* names and values in turn */
    struct clip text;  /* only of details */
    GPtrArray *children;
    int64_t held_bytes;
    int64_t failures_before; /* how many the file had listed when it began */
};

struct xml_dialect {
    const char *const *roots;
    const char *const *details; /* elements that are kept, with their text, until their parent is done with */
    /* Returns true to keep an element that is no detail. state is an empty object at first. */
    bool (*end)(struct collector *collector, const struct element *element, json_t *state);
};

extern const struct xml_dialect dialect_junit, dialect_xunit, dialect_nunit, dialect_trx;
/* The name of a JUnit case of which nothing else is known. Free with g_free(). */
char *junit_test_name(const char *class, const char *name);

/* These accept NULL for an element, and give "" or NULL for what is missing. */
bool element_is(const struct element *element, const char *name);
const char *element_attribute(const struct element *element, const char *name);
bool element_has(const struct element *element, const char *attribute, const char *value);
const struct element *element_child(const struct element *element, const char *name);
const char *element_text(const struct element *element);
