/* Whether two signatures of one kind could be one failure, before and after a refactoring. Each is given by its
 * fields (failure.h). */
#pragma once

#include "base/json.h"

/* Whether every field is equal, has other names in the same places, was cut elsewhere or keeps half of its words; and
 * whether enough is left of the whole. */
bool likeness_is_close(const json_t *one, const json_t *other);

/* The names that a refactoring must have taken out of the source, and put in. */
struct rewording {
    char **lost, **gained;
    bool is_slight; /* one name took the place of another, and it is not that of the error */
};

struct rewording rewording_of(const json_t *old, const json_t *new);
void rewording_clear(struct rewording *rewording);

/* Whether the text has that name, whole. */
bool likeness_has_name(const char *text, size_t size, const char *name);
