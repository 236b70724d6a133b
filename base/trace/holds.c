#include "base/trace/holds.h"

#include <signal.h>
#include <sys/ptrace.h>

/* Each system call stops twice. A test that makes more runs on unwatched, so that it cannot be slowed without end. */
enum { MAX_CALL_STOPS = 400000, MAX_PENDING_SIGNALS = 32 };

static bool watches_calls(const struct run *run, const struct thread *thread)
{
    bool explores = run->breakpoints.explorer && run->breakpoints.focus == FOCUS_CALLS;
    return (explores || (run->pauses.live & run->pauses.at_calls)) &&
           thread->process->origin != ORIGIN_TOOL &&
           g_hash_table_size(run->threads.by_id) + run->threads.has_company > 1 &&
           run->call_stops < MAX_CALL_STOPS;
}

bool holds_has_pending_trap(const struct thread *thread)
{
    siginfo_t pending[MAX_PENDING_SIGNALS];
    long count = ptrace(PTRACE_PEEKSIGINFO, thread->id,
                        &(struct __ptrace_peeksiginfo_args){.nr = MAX_PENDING_SIGNALS}, pending);
    for (long i = 0; i < count; i++)
        if (pending[i].si_signo == SIGTRAP && pending[i].si_code > 0)
            return true;
    return false;
}

void holds_check_access(struct run *run, const struct thread *thread, bool has_worked)
{
    unsigned long message;
    if (!has_worked && ptrace(PTRACE_GETEVENTMSG, thread->id, NULL, &message) == 0)
        run->refusal = "breakpoints cannot be written to the memory of one of the test's processes";
}

void holds_resume(struct run *run, struct thread *thread, int signal)
{
    /* The SIGTRAP of a breakpoint would kill a thread that we no longer trace. */
    if (thread->process->is_leaving && !holds_has_pending_trap(thread)) {
        if (ptrace(PTRACE_DETACH, thread->id, NULL, (long)signal) == 0)
            threads_remove(&run->threads, thread);
        return;
    }
    ptrace(watches_calls(run, thread) ? PTRACE_SYSCALL : PTRACE_CONT, thread->id, NULL, (long)signal);
}

static uint64_t signal_bit(int signal)
{
    return (uint64_t)1 << (signal - 1);
}

/* A handler that ran first would return to the breakpoint, and count as another arrival. Faults stay unblocked, since
 * the kernel would otherwise reset their handlers. */
static void begin_step(struct run *run, struct thread *thread)
{
    uint64_t faults = signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) | signal_bit(SIGFPE) |
                      signal_bit(SIGTRAP);
    ptrace(PTRACE_GETSIGMASK, thread->id, sizeof run->stepper_mask, &run->stepper_mask);
    uint64_t mask = run->stepper_mask | ~faults;
    ptrace(PTRACE_SETSIGMASK, thread->id, sizeof mask, &mask);
    run->stepper = thread;
    ptrace((enum __ptrace_request)arch.step_request, thread->id, NULL, NULL);
}

void holds_end_step(struct run *run)
{
    arch_end_step(&run->step, run->stepper->id);
    ptrace(PTRACE_SETSIGMASK, run->stepper->id, sizeof run->stepper_mask, &run->stepper_mask);
    run->stepper = NULL;
}

static bool must_step(const struct thread *thread)
{
    return thread->spot_stays && !thread->process->space.is_abandoned;
}

static void release(struct run *run, struct thread *thread)
{
    struct space *space = &thread->process->space;
    enum step_start start =
        must_step(thread) ? space_begin_step(&run->step, space, thread->id, &thread->spot) : STEP_EMULATED;
    thread->spot_stays = false;
    if (start == STEP_IMPOSSIBLE)
        holds_check_access(run, thread, space_remove(space, thread->id, &thread->spot));
    if (start == STEP_PREPARED)
        begin_step(run, thread);
    else
        holds_resume(run, thread, 0);
}

static bool can_go(const struct run *run, const struct thread *thread)
{
    return !run->stepper || !must_step(thread);
}

static struct thread *next_due(const struct run *run)
{
    struct thread *next = NULL;
    for (unsigned i = 0; i < run->held->len; i++) {
        struct thread *thread = run->held->pdata[i];
        if (can_go(run, thread) && (!next || thread->due_us < next->due_us))
            next = thread;
    }
    return next;
}

void holds_add(struct run *run, struct thread *thread, int64_t hold_us)
{
    if (thread->process->is_leaving || (!hold_us && can_go(run, thread))) {
        release(run, thread);
        return;
    }
    const struct thread *next = next_due(run);
    thread->due_us = hold_us ? hold_clock_read(&run->clock, next ? next->due_us : 0) + hold_us : 0;
    thread->is_held = true;
    g_ptr_array_add(run->held, thread);
}

void holds_release_due(struct run *run)
{
    for (struct thread *thread; (thread = next_due(run));) {
        if (thread->due_us && !hold_clock_has_reached(&run->clock, &run->threads, thread->due_us))
            return;
        thread->is_held = false;
        g_ptr_array_remove(run->held, thread);
        release(run, thread);
    }
}

int64_t holds_next_due_us(const struct run *run)
{
    const struct thread *next = next_due(run);
    return next ? hold_clock_next_look_us(&run->clock, next->due_us) : INT64_MAX;
}

void holds_cut_short(struct run *run, const struct process *process)
{
    for (unsigned i = 0; i < run->held->len; i++) {
        struct thread *thread = run->held->pdata[i];
        if (thread->process == process)
            thread->due_us = 0;
    }
}

void holds_forget(struct run *run, struct thread *thread)
{
    g_ptr_array_remove(run->held, thread);
    if (run->stepper == thread)
        run->stepper = NULL;
}

void holds_leave(struct run *run, struct process *process)
{
    if (process->is_leaving)
        return;
    process->is_leaving = true;
    holds_cut_short(run, process);
    GHashTableIter each;
    g_hash_table_iter_init(&each, run->threads.by_id);
    for (struct thread *thread; g_hash_table_iter_next(&each, NULL, (void **)&thread);) {
        if (thread->process != process)
            continue;
        if (!space_abandon(&process->space, thread->id))
            run->doubt = "breakpoints could not be removed before a debugger attached";
        ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL);
    }
}
