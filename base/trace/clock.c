#include "base/trace/clock.h"

enum {
    LOOK_INTERVAL_US = 200,
    MAX_LOOKS = 10000, /* in a run; after that the clock keeps real time */
    /* A thread that computes or spins for this long without a break has had its turn. */
    TURN_NS = 2000000,
};

static bool awaits_turn(struct thread *thread)
{
    int64_t used_ns = thread_can_run(thread) ? thread_processor_ns(thread) : -1;
    if (used_ns < 0 || !thread->turn_ends_ns)
        thread->turn_ends_ns = used_ns < 0 ? 0 : used_ns + TURN_NS;
    return used_ns >= 0 && used_ns < thread->turn_ends_ns;
}

static bool some_await_turn(struct hold_clock *clock, const struct threads *threads)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, threads->by_id);
    for (struct thread *thread;
         clock->looks < MAX_LOOKS && g_hash_table_iter_next(&each, NULL, (void **)&thread);) {
        if (thread->is_held) {
            thread->turn_ends_ns = 0;
            continue;
        }
        clock->looks++;
        if (awaits_turn(thread))
            return true;
    }
    return false;
}

int64_t hold_clock_read(struct hold_clock *clock, int64_t next_due_us)
{
    int64_t real_us = g_get_monotonic_time();
    if (clock->is_going && clock->now_us < next_due_us)
        clock->now_us = MIN(clock->now_us + real_us - clock->read_us, next_due_us);
    clock->read_us = real_us;
    return clock->now_us;
}

bool hold_clock_has_reached(struct hold_clock *clock, const struct threads *threads, int64_t due_us)
{
    hold_clock_read(clock, due_us);
    clock->is_going = !some_await_turn(clock, threads);
    return clock->is_going && clock->now_us >= due_us;
}

int64_t hold_clock_next_look_us(const struct hold_clock *clock, int64_t due_us)
{
    return clock->read_us + (clock->is_going ? due_us - clock->now_us : LOOK_INTERVAL_US);
}
