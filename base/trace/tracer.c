#include "base/trace/tracer.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/trace/holds.h"
#include "base/trace/launch.h"
#include "base/trace/notices.h"
#include "base/trace/stops.h"

enum {
    /* A thread that has ended, or is stuck in the kernel, never stops for us. */
    LEAVE_PATIENCE_US = 2 * G_USEC_PER_SEC,
    END_PATIENCE_US = 5 * G_USEC_PER_SEC,
    /* A stop also costs two switches between processes, which we cannot time. */
    STOP_ALLOWANCE_US = 20,
    MAX_ALLOWED_STOPS = 1 << 20,
};

/* An attach that waits for us to let go of its target. */
struct attach {
    struct notice notice;
    int64_t due_us;
};

struct tracer {
    struct image_cache *images;
    struct explorer *explorer;

    /* The rest is for one run. */
    json_t *request;
    char *checkout;
    int given; /* of the pauses */
    struct run run;
    struct error launch_error;
    int notices;
    GArray *attaches;
    int64_t held_us, counted_us; /* the first is since tracer_tend(), up to the time of the second */
    int64_t handling_us;
    int stops;
};

struct tracer *tracer_new(void)
{
    struct tracer *tracer = g_new0(struct tracer, 1);
    tracer->images = image_cache_new();
    tracer->explorer = explorer_new();
    tracer->attaches = g_array_new(FALSE, FALSE, sizeof(struct attach));
    tracer->run.held = g_ptr_array_new();
    return tracer;
}

/* Adds the time since the last call, if a thread has spent it waiting for us. */
static void count_time(struct tracer *tracer, bool was_stopped, bool was_holding)
{
    int64_t now_us = g_get_monotonic_time();
    if (was_stopped && !was_holding)
        tracer->handling_us += now_us - tracer->counted_us;
    else if (was_holding)
        tracer->held_us += now_us - tracer->counted_us;
    tracer->counted_us = now_us;
}

static void prepare(struct tracer *tracer, const char *text, char **argv)
{
    struct trace_request request = {.checkout = "/"};
    tracer->request = json_loads(text, 0, NULL);
    record_decode(&request, trace_request_fields, tracer->request);
    tracer->checkout = realpath(request.checkout, NULL);
    const char *checkout = tracer->checkout ? tracer->checkout : request.checkout;
    struct run *run = &tracer->run;
    *run = (struct run){.breakpoints = {tracer->images, &run->pauses, .checkout = checkout},
                        .threads = threads_new(checkout),
                        .held = run->held};
    GArray *given = record_decode_all(sizeof(struct job_pause), job_pause_fields, request.tracing.pauses);
    ARRAY_EACH (struct job_pause, pause, given)
        pauses_add(&run->pauses, pause);
    tracer->given = run->pauses.count;
    if (given->len > MAX_PAUSES)
        run->refusal = "a test can have at most 64 pauses";
    g_array_unref(given);
    if (request.tracing.explore.seed) {
        run->breakpoints.explorer = tracer->explorer;
        run->breakpoints.focus =
            explorer_begin(tracer->explorer, &run->pauses, argv, &request.tracing.explore, request.run);
    }
}

pid_t tracer_fork(struct tracer *tracer, const char *request, char **argv)
{
    tracer->counted_us = g_get_monotonic_time();
    tracer->held_us = tracer->handling_us = tracer->stops = 0;
    tracer->notices = -1;
    prepare(tracer, request, argv);
    if (tracer->run.refusal)
        return -1;
    pid_t child = launch_fork(&tracer->notices, &tracer->launch_error);
    if (child < 0)
        tracer->run.refusal = tracer->launch_error.message;
    else if (child > 0 && tracer->notices >= 0)
        stops_begin_program(&tracer->run, child);
    count_time(tracer, true, false);
    return child;
}

void tracer_handle(struct tracer *tracer, pid_t thread, int status)
{
    bool was_holding = tracer->run.held->len;
    count_time(tracer, false, was_holding);
    stops_handle(&tracer->run, thread, status);
    count_time(tracer, true, was_holding);
    if (tracer->stops < MAX_ALLOWED_STOPS)
        tracer->stops++;
}

static void leave_all(struct run *run)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, run->threads.by_id);
    for (struct thread *thread; g_hash_table_iter_next(&each, NULL, (void **)&thread);)
        holds_leave(run, thread->process);
}

static void take_notice(struct tracer *tracer, const struct notice *notice)
{
    struct run *run = &tracer->run;
    struct thread *thread =
        threads_find(&run->threads, notice->kind == NOTICE_ATTACH ? notice->target : notice->caller);
    if (notice->kind == NOTICE_TRAP_ACTION) {
        if (thread)
            thread->process->has_trap_action = !notice->is_default_now;
        notices_answer(tracer->notices, notice->id);
        return;
    }
    if (thread)
        holds_leave(run, thread->process);
    else if (!notice->target)
        leave_all(run);
    g_array_append_vals(tracer->attaches,
                        &(struct attach){*notice, g_get_monotonic_time() + LEAVE_PATIENCE_US}, 1);
}

/* Returns when it must next be called. */
static int64_t answer_attaches(struct tracer *tracer)
{
    const struct threads *threads = &tracer->run.threads;
    int64_t due_us = INT64_MAX;
    for (unsigned i = tracer->attaches->len; i-- > 0;) {
        const struct attach *attach = &g_array_index(tracer->attaches, struct attach, i);
        bool is_free = attach->notice.target ? !threads_find(threads, attach->notice.target)
                                             : !g_hash_table_size(threads->by_id);
        if (!is_free && attach->due_us > g_get_monotonic_time()) {
            due_us = MIN(due_us, attach->due_us);
            continue;
        }
        if (!is_free)
            tracer->run.doubt = "a debugger could not attach to a thread that was being traced";
        notices_answer(tracer->notices, attach->notice.id);
        g_array_remove_index(tracer->attaches, i);
    }
    return due_us;
}

struct tracer_state tracer_tend(struct tracer *tracer, int events)
{
    count_time(tracer, false, tracer->run.held->len);
    struct notice notice;
    if ((events & POLLIN) && notices_receive(&notice, tracer->notices))
        take_notice(tracer, &notice);
    holds_release_due(&tracer->run);
    int64_t due_us = answer_attaches(tracer);
    due_us = MIN(due_us, holds_next_due_us(&tracer->run));
    int64_t held_us = tracer->held_us;
    tracer->held_us = 0;
    return (struct tracer_state){
        .has_refused = tracer->run.refusal,
        .held_seconds = (double)held_us / G_USEC_PER_SEC,
        .allowance_seconds =
            (double)(tracer->handling_us + (int64_t)tracer->stops * STOP_ALLOWANCE_US) / G_USEC_PER_SEC,
        .idle_seconds = (double)MAX(due_us - g_get_monotonic_time(), 0) / G_USEC_PER_SEC,
        .descriptor = events & POLLHUP ? -1 : tracer->notices,
    };
}

/* Only we can reap a traced thread, and its process lingers until we have. */
static void kill_all(struct run *run)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, run->threads.by_id);
    for (struct thread *thread; g_hash_table_iter_next(&each, NULL, (void **)&thread);)
        kill(thread->process->id, SIGKILL);
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    int64_t due_us = g_get_monotonic_time() + END_PATIENCE_US;
    while (g_hash_table_size(run->threads.by_id) && g_get_monotonic_time() < due_us) {
        int status;
        pid_t id = waitpid(-1, &status, WNOHANG | __WALL);
        if (id < 0)
            break;
        if (id == 0)
            sigtimedwait(&child, NULL, &(struct timespec){.tv_sec = 1});
        else if (WIFSTOPPED(status))
            kill(id, SIGKILL);
        else
            stops_handle(run, id, status);
    }
}

static void write_report(char text[TRACE_REPORT_BYTES], const struct tracer *tracer)
{
    const struct run *run = &tracer->run;
    struct trace_report report = {pauses_taken(&run->pauses, run->breakpoints.checkout), json_array(),
                                  run->refusal, run->doubt};
    for (int i = 0; i < tracer->given; i++)
        json_array_append_new(report.reached, json_boolean(run->pauses.all[i].holds));
    json_t *encoded = record_encode(&report, trace_report_fields);
    size_t size = json_dumpb(encoded, text, TRACE_REPORT_BYTES - 1, JSON_COMPACT);
    text[size < TRACE_REPORT_BYTES ? size : 0] = '\0';
    json_decref(encoded);
    json_decref(report.pauses);
    json_decref(report.reached);
}

void tracer_end(char report[TRACE_REPORT_BYTES], struct tracer *tracer, double seconds)
{
    struct run *run = &tracer->run;
    kill_all(run);
    write_report(report, tracer);
    g_ptr_array_set_size(run->held, 0);
    g_array_set_size(tracer->attaches, 0);
    if (tracer->notices >= 0)
        close(tracer->notices);
    threads_clear(&run->threads);
    breakpoints_clear(&run->breakpoints);
    pauses_clear(&run->pauses);
    if (run->breakpoints.explorer)
        explorer_end(tracer->explorer, seconds - (double)tracer->handling_us / G_USEC_PER_SEC);
    image_cache_trim(tracer->images);
    json_decref(tracer->request);
    free(tracer->checkout);
}
