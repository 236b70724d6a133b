/* Something in a report that says "failed", and that none of its failures accounts for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct unexplained {
    char *text;   /* a quotation, with secrets removed */
    char *reason; /* a clause that follows it */
};

/* An array that owns its elements. */
GPtrArray *unexplained_list_new(void);
/* A list takes only the first few, which are enough to fail a job and to say why. */
bool unexplained_is_full(const GPtrArray *list);
/* Copies text. */
void unexplained_add(GPtrArray *list, const char *text, const char *reason, ...) G_GNUC_PRINTF(3, 4);
