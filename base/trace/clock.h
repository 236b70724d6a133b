/* The clock by which holds end. It stands while a thread that is not held can run, so that the others get their turn
 * however slow or crowded the machine is, and the same pauses give the same order of events everywhere. */
#pragma once

#include "base/trace/threads.h"

/* It starts as all zeros. */
struct hold_clock {
    int64_t now_us;
    int64_t read_us; /* the real time at which it was last brought up to date */
    bool is_going;
    int looks; /* at a thread's state */
};

/* Its time, which does not go past next_due_us. */
int64_t hold_clock_read(struct hold_clock *clock, int64_t next_due_us);
/* Stops or starts it as the threads demand, and says whether a hold that is due then can end. */
bool hold_clock_has_reached(struct hold_clock *clock, const struct threads *threads, int64_t due_us);
/* The real time at which to ask that again. */
int64_t hold_clock_next_look_us(const struct hold_clock *clock, int64_t due_us);
