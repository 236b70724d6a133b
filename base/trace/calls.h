/* The system calls at which a thread can be held. Their names are the same on every processor, and calls that do the
 * same share one. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/trace/choice/call_place.h"

struct call_kind {
    long number;
    const char *name;
    /* A call that changes something is held before it does. One that waits, looks or wakes is held afterwards. */
    enum { HOLD_BEFORE, HOLD_AFTER } when;
    enum { NO_OBJECT, DESCRIPTOR, FIRST_PATH, SECOND_PATH } object;
};

/* NULL for any other call. */
const struct call_kind *call_kind_of(uint64_t number, const uint64_t *arguments);
/* Names what a thread's call works on. False if the call only loads the program, or reads what the system provides. */
bool call_find_object(char object[CALL_WORD_BYTES], const struct call_kind *kind, pid_t thread,
                      const uint64_t *arguments);
