#include "base/trace/stops.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/trace/holds.h"

enum {
    CALL_STOP = SIGTRAP | 0x80,
    /* With these results, which never reach the program, the kernel is about to repeat a call. */
    FIRST_RESTART = -516,
    LAST_RESTART = -512,
};

static void forget(struct run *run, pid_t id)
{
    struct thread *thread = threads_find(&run->threads, id);
    if (thread) {
        holds_forget(run, thread);
        threads_remove(&run->threads, thread);
    }
}

static pid_t event_thread(pid_t id)
{
    unsigned long other = 0;
    ptrace(PTRACE_GETEVENTMSG, id, NULL, &other);
    return (pid_t)other;
}

void stops_begin_program(struct run *run, pid_t id)
{
    struct thread *thread = threads_exec(&run->threads, id);
    if (thread_is_set_id(thread))
        run->doubt = "the test runs a set-user-ID program, which gets no privileges while it is traced";
    if (thread->process->origin != ORIGIN_TOOL && !thread->process->is_leaving)
        holds_check_access(run, thread, space_update(&thread->process->space, id, &run->breakpoints));
    holds_resume(run, thread, 0);
}

/* The thread that called exec has taken the id of the process, whose first thread has ended without a word. */
static void on_exec(struct run *run, struct thread *thread)
{
    pid_t id = thread->id, former = event_thread(id);
    holds_forget(run, thread);
    if (former != id)
        forget(run, former);
    stops_begin_program(run, id);
}

static void on_new_thread(struct run *run, struct thread *thread)
{
    /* Its own first stop may have come already, and even its end. */
    pid_t child = event_thread(thread->id);
    if (child > 0 && waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
        threads_adopt(&run->threads, child, thread->process);
    if (run->breakpoints.explorer && thread->process->origin == ORIGIN_INSTALLED)
        explorer_note_runtime(run->breakpoints.explorer);
    holds_resume(run, thread, 0);
}

static int64_t arrive_at_call(struct run *run, struct thread *thread)
{
    const char *program = thread->process->program;
    thread_find_name(thread);
    if (run->breakpoints.explorer && run->breakpoints.focus == FOCUS_CALLS)
        explorer_count_call(run->breakpoints.explorer, &thread->call, program);
    return pauses_arrive(&run->pauses, pauses_at_call(&run->pauses, NULL, &thread->call, program), NULL, 0);
}

/* Calls count only once the test has a second thread or process, which leaves out most of a runtime's start. */
static const struct call_kind *enter_call(struct run *run, struct thread *thread,
                                          const struct __ptrace_syscall_info *info)
{
    const struct call_kind *kind = call_kind_of(info->entry.nr, info->entry.args);
    if (!kind || info->arch != arch.audit_arch || !run->threads.has_company)
        return NULL;
    if (strcmp(kind->name, "thread_name") == 0)
        thread->named_calls = 0;
    bool explores = run->breakpoints.explorer && run->breakpoints.focus == FOCUS_CALLS;
    if (!explores && !pauses_at_call(&run->pauses, kind->name, NULL, NULL))
        return NULL;
    g_strlcpy(thread->call.name, kind->name, sizeof thread->call.name);
    return call_find_object(thread->call.object, kind, thread->id, info->entry.args) ? kind : NULL;
}

static void on_call(struct run *run, struct thread *thread)
{
    struct __ptrace_syscall_info info = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, thread->id, sizeof info, &info);
    run->call_stops++;
    bool arrives;
    if (info.op == PTRACE_SYSCALL_INFO_ENTRY) {
        thread->kind = enter_call(run, thread, &info);
        arrives = thread->kind && thread->kind->when == HOLD_BEFORE;
    } else {
        arrives = thread->kind && thread->kind->when == HOLD_AFTER &&
                  (info.exit.rval < FIRST_RESTART || info.exit.rval > LAST_RESTART);
        thread->kind = NULL;
    }
    int64_t hold_us = arrives ? arrive_at_call(run, thread) : 0;
    /* Threads that are still held would end unseen, so they get their turn while the exit waits. */
    if (hold_us && strcmp(thread->call.name, "exit") == 0)
        holds_cut_short(run, thread->process);
    holds_add(run, thread, hold_us);
}

static void on_breakpoint(struct run *run, struct thread *thread)
{
    const struct breakpoint *breakpoint = thread->spot.breakpoint;
    const struct breakpoint_set *set = thread->spot.mapping.set;
    struct space *space = &thread->process->space;
    if (breakpoint->is_load_hook)
        holds_check_access(run, thread, space_update(space, thread->id, &run->breakpoints));
    bool probes = breakpoint->is_probe && coverage_count(set->coverage, breakpoint->offset, thread->ordinal,
                                                         run->threads.has_company);
    int64_t hold_us = pauses_arrive(&run->pauses, breakpoint->pauses, set->image, breakpoint->offset);
    thread->spot_stays = !space->is_abandoned &&
                         (breakpoint->is_load_hook || probes || (breakpoint->pauses & run->pauses.live));
    if (!thread->spot_stays)
        holds_check_access(run, thread, space_remove(space, thread->id, &thread->spot));
    holds_add(run, thread, hold_us);
}

/* A breakpoint that is met while SIGTRAP is blocked or ignored makes the kernel reset its action. A handler runs with
 * it blocked, so a program that turns out to use SIGTRAP loses its breakpoints. */
static void on_own_trap(struct run *run, struct thread *thread)
{
    struct process *process = thread->process;
    if (thread_catches(thread, SIGTRAP) || thread_ignores(thread, SIGTRAP))
        holds_check_access(run, thread, space_abandon(&process->space, thread->id));
    else if (process->has_trap_action && process->space.mappings->len)
        run->doubt = "the test uses SIGTRAP, and a breakpoint may have reset its handler";
    holds_resume(run, thread, SIGTRAP);
}

static void on_trap(struct run *run, struct thread *thread)
{
    siginfo_t info;
    if (ptrace(PTRACE_GETSIGINFO, thread->id, NULL, &info) < 0)
        return;
    if (thread->owes_trap && info.si_code > 0) {
        thread->owes_trap = false;
        holds_resume(run, thread, 0);
        return;
    }
    uint64_t address = arch_pc(thread->id) - (uint64_t)arch.trap_advance;
    thread->spot = space_find(&thread->process->space, address);
    if (info.si_code != arch.trap_code || !thread->spot.breakpoint) {
        on_own_trap(run, thread);
        return;
    }
    if (arch.trap_advance)
        arch_set_pc(thread->id, address);
    on_breakpoint(run, thread);
}

/* On 32-bit Arm a breakpoint is an illegal instruction, which the kernel reads again to recognise it. If it has just
 * been removed for another thread, SIGILL comes instead. It is removed once more, since QEMU can go on running a copy
 * that it translated during the first write. An instruction that is really illegal fails twice. */
static void on_illegal_instruction(struct run *run, struct thread *thread)
{
    siginfo_t info = {0};
    ptrace(PTRACE_GETSIGINFO, thread->id, NULL, &info);
    uint64_t address = arch_pc(thread->id);
    struct spot spot = space_find(&thread->process->space, address);
    bool retries = info.si_code > 0 && address != thread->retried_at && spot.breakpoint;
    if (retries)
        holds_check_access(run, thread, space_remove(&thread->process->space, thread->id, &spot));
    thread->retried_at = retries ? address : 0;
    holds_resume(run, thread, retries ? 0 : SIGILL);
}

/* The kernel drops a signal that is ignored, except for a traced thread. There it ends calls such as epoll_wait(). */
static void on_signal(struct run *run, struct thread *thread, int signal)
{
    if (arch_was_interrupted(thread->id) && !thread_catches(thread, signal)) {
        bool is_harmless = signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;
        if ((is_harmless || thread_ignores(thread, signal)) && !arch_repeat_call(thread->id))
            run->doubt = "tracing made a signal that the test ignores interrupt one of its system calls";
    }
    holds_resume(run, thread, signal);
}

void stops_handle(struct run *run, pid_t id, int status)
{
    if (!WIFSTOPPED(status)) {
        forget(run, id);
        return;
    }
    struct thread *thread = threads_adopt(&run->threads, id, NULL);
    int signal = WSTOPSIG(status), event = status >> 16;
    if (thread == run->stepper && event != PTRACE_EVENT_EXEC) {
        holds_end_step(run);
        thread->owes_trap = (signal == SIGTRAP && !event) || holds_has_pending_trap(thread);
    }
    thread->is_suspended = event == PTRACE_EVENT_STOP && signal != SIGTRAP && !thread->process->is_leaving;
    if (event == PTRACE_EVENT_EXEC)
        on_exec(run, thread);
    else if (thread->is_suspended)
        ptrace(PTRACE_LISTEN, id, NULL, NULL);
    else if (event == PTRACE_EVENT_STOP)
        holds_resume(run, thread, 0);
    else if (event)
        on_new_thread(run, thread);
    else if (signal == CALL_STOP)
        on_call(run, thread);
    else if (signal == SIGTRAP)
        on_trap(run, thread);
    else if (signal == SIGILL)
        on_illegal_instruction(run, thread);
    else
        on_signal(run, thread, signal);
}
