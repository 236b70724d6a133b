/* The literal texts that make a line worth showing to a rule, all searched for at once. */
#pragma once

#include <glib.h>

enum { TRIGGER_MAX_BYTES = 64 };

struct triggers;

struct triggers *triggers_new(void);
void triggers_free(struct triggers *triggers);
/* Borrows text, which has two bytes or more. */
void triggers_add(struct triggers *triggers, const char *text, unsigned rule);
/* Once, after the last is added. Threads can then share them. */
void triggers_finish(struct triggers *triggers);

/* Calls found with the end of each trigger in text, in order. */
void triggers_search(const struct triggers *triggers, const char *text, size_t size,
                     void (*found)(void *data, unsigned rule, size_t end), void *data);
