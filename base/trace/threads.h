/* The threads and processes that are being traced. */
#pragma once

#include "base/trace/calls.h"
#include "base/trace/code/origin.h"
#include "base/trace/space.h"

struct process {
    pid_t id;
    char program[CALL_WORD_BYTES];
    enum origin origin;
    struct space space;
    int threads, threads_started;
    bool has_trap_action; /* it has asked to catch or ignore SIGTRAP */
    bool is_leaving;      /* each of its threads is let go at its next stop */
};

struct thread {
    pid_t id;
    struct process *process;
    int ordinal;         /* in its process, from 0 */
    bool owes_trap;      /* the SIGTRAP of a step that has been ended is still to come */
    uint64_t retried_at; /* where it last got SIGILL, which was kept from it */
    bool is_held;
    bool is_suspended;            /* by job control, until SIGCONT */
    int64_t due_us;               /* while it is held, by the run's clock; 0 for at once */
    int64_t turn_ends_ns;         /* of its processor time, while that clock waits for it */
    struct spot spot;             /* the breakpoint that it is stopped at, if any */
    bool spot_stays;              /* it must step past that */
    const struct call_kind *kind; /* of the call that it is in, if that may hold it on the way out */
    struct call_place call;
    int named_calls;
};

struct threads {
    GHashTable *by_id;
    const char *checkout;
    int of_test;           /* how many are not a tool's */
    bool has_company;      /* two of those have been alive at once */
    struct space orphaned; /* of the last process to end, whose new child we may not have seen yet */
};

struct threads threads_new(const char *checkout);
void threads_clear(struct threads *threads);
/* NULL if it is not traced. */
struct thread *threads_find(const struct threads *threads, pid_t id);
/* Finds or adds it. parent is the process that started it, or NULL if that is not known. */
struct thread *threads_adopt(struct threads *threads, pid_t id, struct process *parent);
void threads_remove(struct threads *threads, struct thread *thread);
/* Replaces a thread whose process has a new program. */
struct thread *threads_exec(struct threads *threads, pid_t id);

/* Brings thread->call.thread up to date. */
void thread_find_name(struct thread *thread);
/* Whether it is running, or waits only for a processor or for us. */
bool thread_can_run(const struct thread *thread);
/* The processor time that it has used, or -1 if the kernel does not say. */
int64_t thread_processor_ns(const struct thread *thread);
/* Whether its process catches or ignores a signal now. */
bool thread_catches(const struct thread *thread, int signal);
bool thread_ignores(const struct thread *thread, int signal);
/* Whether its program would run as another user or group, if it were not traced. */
bool thread_is_set_id(const struct thread *thread);
