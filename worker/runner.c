#include "worker/runner.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/duration.h"
#include "worker/environment.h"
#include "worker/keeper.h"
#include "worker/sweep.h"

enum { CANCEL_CHECK_MS = 100, EXPLANATION_BYTES = 700 };

struct runner {
    const atomic_bool *cancel;
    const char *const *secrets;
    struct keeper_page *page;
    size_t text_used;
    uint32_t mark;
    pid_t keeper; /* 0 if there is none */
    int socket, wake;
};

static int start_keeper(struct runner *runner, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_from_errno(err, "cannot make a socket pair");
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        keeper_main(runner->page, ends[1], runner->mark);
    int rc = pid < 0 ? error_from_errno(err, "cannot start a process") : 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (rc < 0) {
        close(ends[0]);
        return -1;
    }
    runner->keeper = pid;
    runner->socket = ends[0];
    return 0;
}

static void stop_keeper(struct runner *runner)
{
    if (!runner->keeper)
        return;
    shutdown(runner->socket, SHUT_RDWR);
    close(runner->socket);
    TEMP_FAILURE_RETRY(waitpid(runner->keeper, NULL, 0));
    runner->keeper = 0;
}

int runner_new(struct runner **out, const atomic_bool *cancel, const char *const *secrets, struct error *err)
{
    void *page = mmap(NULL, sizeof(struct keeper_page), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (page == MAP_FAILED)
        return error_from_errno(err, "cannot map memory for a runner");
    struct runner *runner = g_new(struct runner, 1);
    *runner = (struct runner){cancel, secrets, page, .mark = sweep_new_mark(),
                              .wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if ((runner->wake < 0 ? error_from_errno(err, "cannot make an eventfd") : start_keeper(runner, err)) <
        0) {
        runner_free(runner);
        return -1;
    }
    *out = runner;
    return 0;
}

void runner_free(struct runner *runner)
{
    if (!runner)
        return;
    stop_keeper(runner);
    if (runner->wake >= 0)
        close(runner->wake);
    munmap(runner->page, sizeof *runner->page);
    g_free(runner);
}

char **runner_environment(const struct runner *runner)
{
    return environment_inherited(runner->secrets);
}

/* Past the end, this copies nothing and text_used says so. */
static void *share(struct runner *runner, const void *bytes, size_t size)
{
    size_t at = runner->text_used;
    runner->text_used += (size + sizeof(char *) - 1) / sizeof(char *) * sizeof(char *);
    return runner->text_used > KEEPER_TEXT_BYTES ? NULL : memcpy(runner->page->text + at, bytes, size);
}

static char *share_text(struct runner *runner, const char *text)
{
    return text ? share(runner, text, strlen(text) + 1) : NULL;
}

static char **share_vector(struct runner *runner, char **vector)
{
    char **copy = share(runner, vector, (g_strv_length(vector) + 1) * sizeof *vector);
    for (char **item = copy; item && *item; item++)
        *item = share_text(runner, *item);
    return copy;
}

static int share_command(struct runner *runner, const struct command *command, struct error *err)
{
    struct keeper_page *page = runner->page;
    runner->text_used = 0;
    page->command = *command;
    page->command.argv = share_vector(runner, command->argv);
    page->command.env = share_vector(runner, command->env);
    page->command.folder = share_text(runner, command->folder);
    page->command.stdout_path = share_text(runner, command->stdout_path);
    page->outcome = (struct outcome){0};
    page->killed = false;
    page->output_bytes = 0;
    if (runner->text_used > KEEPER_TEXT_BYTES)
        return error_set(err, ERR_TOO_LARGE, "the command and its environment are over %d bytes",
                         KEEPER_TEXT_BYTES);
    return 0;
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

static bool tell_keeper(const struct runner *runner, char request)
{
    return send(runner->socket, &request, 1, MSG_NOSIGNAL) == 1;
}

static bool await_keeper(struct runner *runner)
{
    while (!wait_for(runner, runner->socket, CANCEL_CHECK_MS))
        if (is_cancelled(runner)) {
            tell_keeper(runner, KEEPER_KILL);
            break;
        }
    char done;
    return TEMP_FAILURE_RETRY(read(runner->socket, &done, 1)) == 1;
}

int runner_run(struct outcome *out, struct runner *runner, const struct command *command, struct error *err)
{
    *out = (struct outcome){0};
    if (is_cancelled(runner))
        return report_cancelled(err);
    if (share_command(runner, command, err) < 0 || (!runner->keeper && start_keeper(runner, err) < 0))
        return -1;
    if (!tell_keeper(runner, KEEPER_START) || !await_keeper(runner)) {
        stop_keeper(runner);
        sweep_kill(runner->mark, false);
        return error_set(err, ERR_INTERNAL, "the process that watched %s was killed", command->argv[0]);
    }
    if (runner->page->killed)
        return report_cancelled(err);
    *out = runner->page->outcome;
    if (out->start_errno)
        return error_set(err, ERR_INTERNAL, "cannot run %s: %s", command->argv[0],
                         g_strerror(out->start_errno));
    return 0;
}

int runner_check(struct runner *runner, const struct command *command, struct error *err)
{
    struct outcome outcome;
    if (runner_run(&outcome, runner, command, err) < 0)
        return -1;
    return outcome.exit_code == 0 ? 0 : runner_explain(runner, err);
}

const struct outcome *runner_outcome(const struct runner *runner)
{
    return &runner->page->outcome;
}

char *runner_output(const struct runner *runner)
{
    const struct keeper_page *page = runner->page;
    GString *bytes = g_string_new_len(page->head, (gssize)MIN(page->output_bytes, KEEPER_HEAD_BYTES));
    uint64_t rest = page->output_bytes - bytes->len;
    size_t end = (size_t)(rest % KEEPER_TAIL_BYTES);
    if (rest > KEEPER_TAIL_BYTES)
        g_string_append_printf(bytes, "\n[%" G_GUINT64_FORMAT " bytes left out]\n", rest - KEEPER_TAIL_BYTES);
    if (rest >= KEEPER_TAIL_BYTES)
        g_string_append_len(bytes, page->tail + end, (gssize)(KEEPER_TAIL_BYTES - end));
    g_string_append_len(bytes, page->tail, (gssize)end);
    char *text = g_utf8_make_valid(bytes->str, (gssize)bytes->len);
    g_string_free(bytes, TRUE);
    return text;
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
