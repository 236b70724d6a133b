#include "base/process/runner.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/process/environment.h"
#include "base/process/kill_tree.h"

enum { CANCEL_CHECK_MS = 100, EXPLANATION_BYTES = 700 };

struct runner {
    const atomic_bool *cancel;
    const char *const *secrets;
    int wake;
    struct supervisor supervisor, sandbox;
    struct supervisor_report report;
};

int runner_new(struct runner **out, const atomic_bool *cancel, const char *const *secrets, struct error *err)
{
    int wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake < 0)
        return error_from_errno(err, "cannot make an eventfd");
    struct runner *runner = *out = g_new0(struct runner, 1);
    runner->cancel = cancel;
    runner->secrets = secrets;
    runner->wake = wake;
    return 0;
}

int runner_start(struct runner *runner, struct error *err)
{
    return runner->supervisor.pid ? 0 : supervisor_start(&runner->supervisor, err);
}

void runner_free(struct runner *runner)
{
    if (!runner)
        return;
    supervisor_stop(&runner->supervisor);
    supervisor_stop(&runner->sandbox);
    close(runner->wake);
    g_free(runner);
}

int runner_open_sandbox(struct runner *runner, const struct sandbox_spec *spec, struct error *err)
{
    runner_close_sandbox(runner);
    return supervisor_start_in_sandbox(&runner->sandbox, spec, err);
}

bool runner_has_sandbox(const struct runner *runner)
{
    return runner->sandbox.pid;
}

void runner_close_sandbox(struct runner *runner)
{
    supervisor_stop(&runner->sandbox);
}

static int check_sandbox(const struct runner *runner, struct error *err)
{
    return runner_has_sandbox(runner) ? 0 : error_set(err, ERR_INTERNAL, "the sandbox has ended");
}

int runner_mount(struct runner *runner, const struct overlay *overlay, struct error *err)
{
    if (check_sandbox(runner, err) < 0)
        return -1;
    int cause = supervisor_mount(&runner->sandbox, overlay);
    if (cause == EPIPE)
        runner_close_sandbox(runner);
    return cause ? error_set(err, ERR_INTERNAL, "cannot mount an overlay on %s: %s", overlay->target,
                             g_strerror(cause))
                 : 0;
}

char **runner_environment(const struct runner *runner)
{
    return environment_inherited(runner->secrets);
}

static bool is_cancelled(const struct runner *runner)
{
    return runner->cancel && *runner->cancel;
}

static int report_cancelled(struct error *err)
{
    return error_set(err, ERR_TRANSIENT, "stopped");
}

/* Whether fd became readable. */
static bool wait_for(struct runner *runner, int fd, int ms)
{
    struct pollfd fds[] = {{fd, POLLIN}, {runner->wake, POLLIN}};
    eventfd_t wakes;
    if (poll(fds, G_N_ELEMENTS(fds), MIN(ms, CANCEL_CHECK_MS)) > 0 && fds[1].revents)
        eventfd_read(runner->wake, &wakes);
    return fds[0].revents != 0;
}

static bool await_report(struct runner *runner, const struct supervisor *supervisor)
{
    while (!wait_for(runner, supervisor->socket, CANCEL_CHECK_MS))
        if (is_cancelled(runner)) {
            supervisor_kill(supervisor);
            break;
        }
    return supervisor_receive(&runner->report, supervisor);
}

int runner_run(struct outcome *out, struct runner *runner, const struct process_spec *command,
               struct error *err)
{
    *out = (struct outcome){0};
    if (is_cancelled(runner))
        return report_cancelled(err);
    memset(&runner->report, 0, offsetof(struct supervisor_report, output));
    struct supervisor *supervisor = command->sandboxed ? &runner->sandbox : &runner->supervisor;
    if ((command->sandboxed ? check_sandbox(runner, err) : runner_start(runner, err)) < 0)
        return -1;
    if (!supervisor_send(supervisor, command) || !await_report(runner, supervisor)) {
        supervisor_stop(supervisor);
        kill_tree(supervisor->mark, false);
        return error_set(err, ERR_INTERNAL, "the process that watched %s was killed", command->argv[0]);
    }
    if (runner->report.killed)
        return report_cancelled(err);
    *out = runner->report.outcome;
    if (out->start_errno)
        return error_set(err, ERR_INTERNAL, "cannot run %s: %s", command->argv[0],
                         g_strerror(out->start_errno));
    return 0;
}

int runner_check(struct runner *runner, const struct process_spec *command, struct error *err)
{
    struct outcome outcome;
    if (runner_run(&outcome, runner, command, err) < 0)
        return -1;
    return outcome.exit_code == 0 ? 0 : runner_explain(runner, err);
}

const struct outcome *runner_outcome(const struct runner *runner)
{
    return &runner->report.outcome;
}

char *runner_output(const struct runner *runner)
{
    const struct supervisor_report *report = &runner->report;
    const char *tail = report->output + OUTPUT_HEAD_BYTES;
    GString *bytes = g_string_new_len(report->output, (gssize)MIN(report->output_bytes, OUTPUT_HEAD_BYTES));
    uint64_t rest = report->output_bytes - bytes->len;
    size_t end = (size_t)(rest % OUTPUT_TAIL_BYTES);
    if (rest > OUTPUT_TAIL_BYTES)
        g_string_append_printf(bytes, "\n[%" G_GUINT64_FORMAT " bytes left out]\n", rest - OUTPUT_TAIL_BYTES);
    if (rest >= OUTPUT_TAIL_BYTES)
        g_string_append_len(bytes, tail + end, (gssize)(OUTPUT_TAIL_BYTES - end));
    g_string_append_len(bytes, tail, (gssize)end);
    char *text = g_utf8_make_valid(bytes->str, (gssize)bytes->len);
    g_string_free(bytes, TRUE);
    return text;
}

const char *runner_trace_report(const struct runner *runner)
{
    return runner->report.trace_bytes ? runner->report.trace : "";
}

int runner_explain(const struct runner *runner, struct error *err)
{
    const struct outcome *outcome = runner_outcome(runner);
    char *output = g_strchomp(runner_output(runner));
    size_t length = strlen(output);
    const char *last = output + length - MIN(length, EXPLANATION_BYTES);
    if (last > output && strchr(last, '\n'))
        last = strchr(last, '\n') + 1;
    const char *colon = *last ? ": " : "";
    char *duration = duration_format(outcome->seconds);
    if (outcome->timed_out)
        error_format(err, ERR_INTERNAL, "timed out after %s%s%s", duration, colon, last);
    else if (outcome->signal)
        error_format(err, ERR_INTERNAL, "ended by signal %d%s%s", outcome->signal, colon, last);
    else
        error_format(err, ERR_INTERNAL, "exit status %d%s%s", outcome->exit_code, colon, last);
    g_free(duration);
    g_free(output);
    return -1;
}

int runner_pause(struct runner *runner, int ms, struct error *err)
{
    int64_t due_us = g_get_monotonic_time() + (int64_t)ms * 1000;
    for (int64_t left_us; !is_cancelled(runner) && (left_us = due_us - g_get_monotonic_time()) > 0;)
        wait_for(runner, -1, (int)(left_us / 1000) + 1);
    return is_cancelled(runner) ? report_cancelled(err) : 0;
}

const atomic_bool *runner_cancel_flag(const struct runner *runner)
{
    return runner->cancel;
}

void runner_wake(struct runner *runner)
{
    eventfd_write(runner->wake, 1);
}
