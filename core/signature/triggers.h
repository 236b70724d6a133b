/* The literal texts that make a line worth showing to a rule, all searched for at once. */
#pragma once

#include "base/error.h"

enum { TRIGGER_MAX_BYTES = 64 };

struct triggers;
struct trigger_scratch;

struct triggers *triggers_new(void);
void triggers_free(struct triggers *triggers);
/* Borrows text. */
void triggers_add(struct triggers *triggers, const char *text, unsigned rule);
/* Once, after the last is added. Threads can then share them. */
int triggers_compile(struct triggers *triggers, struct error *err);

/* Each thread needs its own. Free with triggers_release_scratch(). */
struct trigger_scratch *triggers_scratch(const struct triggers *triggers);
void triggers_release_scratch(struct trigger_scratch *scratch);
/* Calls found, in order, with the end of each trigger in text. */
void triggers_search(const struct triggers *triggers, struct trigger_scratch *scratch, const char *text,
                     size_t size, void (*found)(void *data, unsigned rule, size_t end), void *data);
