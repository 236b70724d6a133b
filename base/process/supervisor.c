#include "base/process/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process/environment.h"
#include "base/process/freezer.h"
#include "base/process/kill_tree.h"
#include "base/trace/tracer.h"

#define MODE_ARGUMENT "--as-supervisor"

enum {
    SOCKET_FD = STDERR_FILENO + 1,
    PROGRAM_FD, /* from which bubblewrap starts a supervisor */
    EXIT_NOT_STARTED = 127,
    LONGEST_WAIT_S = 1,
    MAX_EVENTS_AT_ONCE = 32, /* so that busy traced threads cannot delay a timeout or the end of a hold */
    MAX_FINAL_READS = 64, /* enough for a full pipe; a writer that we cannot kill must not keep us reading */
};

/* Each message to the supervisor starts with one of these bytes. */
enum { MESSAGE_RUN = 'r', MESSAGE_KILL = 'k', MESSAGE_MOUNT = 'm' };

/* Follows MESSAGE_RUN. Its pointers only tell whether they are NULL. Then come the strings, each with its NUL:
 * argv, env, folder, stdout_path and trace_request. */
struct run_message {
    struct process_spec command;
    size_t argc, envc, text_bytes;
    bool is_sealed; /* the sender has called environment_seal() */
};

static int program_argc;

static bool send_all(int socket, const void *bytes, size_t size)
{
    ssize_t sent = 0;
    for (size_t done = 0; done < size && sent >= 0; done += (size_t)sent)
        sent = TEMP_FAILURE_RETRY(send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL));
    return sent >= 0;
}

static bool receive_all(int socket, void *bytes, size_t size)
{
    ssize_t got = 1;
    for (size_t done = 0; done < size && got > 0; done += (size_t)got)
        got = TEMP_FAILURE_RETRY(read(socket, (char *)bytes + done, size - done));
    return got > 0;
}

/* The supervisor's side. */

static void wake_up(int signal)
{
}

/* bubblewrap unblocks SIGCHLD, which could then come just before a wait and be missed. */
static void reset_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = number == SIGCHLD ? wake_up : SIG_DFL}, NULL);
}

/* Nothing can prompt, and Ctrl-C reaches the worker alone. setsid() would do that too, but would also put
 * commands in a scheduling group of their own, out of reach of host pressure. */
static void leave_terminal(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK);
    if (terminal >= 0) {
        ioctl(terminal, TIOCNOTTY);
        close(terminal);
    }
}

static _Noreturn void become_command(struct outcome *outcome, const struct process_spec *command, int output)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (command->pinned)
        sched_setaffinity(0, sizeof command->cores, &command->cores);
    if (command->nice)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + command->nice);
    int standard_output = output;
    if (command->stdout_path)
        standard_output = open(command->stdout_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    sigset_t none;
    sigemptyset(&none);
    if (standard_output >= 0 && dup2(standard_output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0 && (!command->folder || chdir(command->folder) == 0) &&
        sandbox_confine_command() && sigprocmask(SIG_SETMASK, &none, NULL) == 0)
        execvp(command->argv[0], command->argv);
    outcome->start_errno = errno;
    _exit(EXIT_NOT_STARTED);
}

static pid_t start_traced(struct outcome *outcome, const struct process_spec *command, int output,
                          struct tracer *tracer)
{
    pid_t pid = tracer_fork(tracer, command->trace_request, command->argv);
    if (pid == 0) {
        environ = command->env;
        become_command(outcome, command, output);
    }
    return pid;
}

static pid_t start(struct outcome *outcome, const struct process_spec *command, int output)
{
    environ = command->env; /* execvp() searches the command's own PATH */
    /* posix_spawn() cannot pin or renice, and fork() would copy our page tables for each run. */
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        become_command(outcome, command, output); /* NOLINT(clang-analyzer-unix.Vfork) */
    if (pid < 0)
        outcome->start_errno = errno;
    return pid;
}

/* False once there is nothing to read. */
static bool read_output(struct supervisor_report *report, int output)
{
    uint64_t so_far = report->output_bytes;
    size_t at = so_far < OUTPUT_HEAD_BYTES
                    ? so_far
                    : OUTPUT_HEAD_BYTES + (so_far - OUTPUT_HEAD_BYTES) % OUTPUT_TAIL_BYTES;
    ssize_t size = read(output, report->output + at, sizeof report->output - at);
    report->output_bytes += (uint64_t)MAX(size, 0);
    return size > 0;
}

enum reaped { REAPED_ALL, REAPED_SOME, REAPED_COMMAND };

/* Also reaps adopted orphans, which a test may be waiting to see gone. tracer may be NULL. */
static enum reaped reap(struct outcome *outcome, pid_t pid, const struct freezer *freezer,
                        struct tracer *tracer)
{
    int status;
    struct rusage usage;
    for (int events = 0; events < MAX_EVENTS_AT_ONCE; events++) {
        pid_t ended = wait4(-1, &status, WNOHANG, &usage);
        if (ended <= 0)
            return REAPED_ALL;
        if (tracer)
            tracer_handle(tracer, ended, status);
        if (freezer_thaw(freezer, ended, status) || WIFSTOPPED(status))
            continue;
        outcome->peak_bytes = MAX(outcome->peak_bytes, (int64_t)usage.ru_maxrss * 1024);
        if (ended == pid) {
            outcome->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
            outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
            return REAPED_COMMAND;
        }
    }
    return REAPED_SOME;
}

/* Whether the command ended by itself. */
static bool watch(struct supervisor_report *report, double timeout_s, pid_t pid, int output,
                  int64_t looked_us, struct freezer *freezer, struct tracer *tracer)
{
    struct pollfd fds[] = {{output, POLLIN}, {SOCKET_FD, POLLIN}, {-1, POLLIN}};
    struct tracer_state traced = {.idle_seconds = LONGEST_WAIT_S, .descriptor = -1};
    sigset_t all_but_child;
    sigfillset(&all_but_child);
    sigdelset(&all_but_child, SIGCHLD);
    for (;;) {
        enum reaped reaped = reap(&report->outcome, pid, freezer, tracer);
        if (tracer)
            traced = tracer_tend(tracer, fds[2].revents);
        fds[2] = (struct pollfd){traced.descriptor, POLLIN};
        /* A wait that overran means that the machine was paused, which must not make a test time out. */
        int64_t now_us = g_get_monotonic_time();
        report->outcome.seconds += MIN((double)(now_us - looked_us) / G_USEC_PER_SEC, 2 * LONGEST_WAIT_S);
        report->outcome.held_seconds += traced.held_seconds;
        looked_us = now_us;
        if (reaped == REAPED_COMMAND)
            return true;

        double ran_s = report->outcome.seconds - report->outcome.held_seconds;
        double left_s = timeout_s > 0 ? MIN(timeout_s + traced.allowance_seconds - ran_s, LONGEST_WAIT_S)
                                      : LONGEST_WAIT_S;
        report->killed = fds[1].revents != 0;
        report->outcome.timed_out = left_s <= 0;
        if (report->killed || report->outcome.timed_out || traced.has_refused)
            return false;
        double frozen_s = freezer_freeze(freezer, ran_s, SOCKET_FD);
        report->outcome.seconds += frozen_s;
        report->outcome.held_seconds += frozen_s;
        looked_us += (int64_t)(frozen_s * G_USEC_PER_SEC);
        left_s = MIN(left_s, traced.idle_seconds);
        left_s =
            frozen_s > 0 || reaped == REAPED_SOME ? 0 : MIN(left_s, freezer_seconds_left(freezer, ran_s));
        struct timespec left = {(time_t)left_s, (long)((left_s - (double)(time_t)left_s) * 1e9)};
        if (ppoll(fds, G_N_ELEMENTS(fds), &left, &all_but_child) > 0 && fds[0].revents &&
            !read_output(report, output))
            fds[0].fd = -1;
    }
}

/* Service managers and batch systems signal every process of a job. Ours is blocked, so it stays pending. */
static bool take_termination(void)
{
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    return sigtimedwait(&term, NULL, &(struct timespec){0}) == SIGTERM;
}

/* libfaketime keeps one clock for all of a command's processes, in files that are named after the first. They stay
 * behind if that one is killed or is a shell. */
static void remove_faketime_files(pid_t pid)
{
    char name[32];
    g_snprintf(name, sizeof name, "/faketime_shm_%d", pid);
    shm_unlink(name);
    g_snprintf(name, sizeof name, "/faketime_sem_%d", pid);
    sem_unlink(name);
}

static void run(struct supervisor_report *report, const struct process_spec *command, uint32_t mark,
                bool adopts_orphans, struct tracer *tracer)
{
    memset(report, 0, offsetof(struct supervisor_report, output));
    int output[2];
    if (pipe2(output, O_CLOEXEC) < 0) {
        report->outcome.start_errno = errno;
        return;
    }
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    int64_t started_us = g_get_monotonic_time();
    pid_t pid = tracer ? start_traced(&report->outcome, command, output[1], tracer)
                       : start(&report->outcome, command, output[1]);
    close(output[1]);
    struct freezer freezer = freezer_start(command->freeze_seed, mark);
    if (pid > 0 && !watch(report, command->timeout_s, pid, output[0], started_us, &freezer, tracer)) {
        report->outcome.exit_code = -1;
        kill(-pid, SIGKILL);
    }
    if (tracer) {
        tracer_end(report->trace, tracer, report->outcome.seconds - report->outcome.held_seconds);
        report->trace_bytes = strlen(report->trace) + 1;
    }
    if (!adopts_orphans || waitpid(-1, NULL, WNOHANG) >= 0)
        kill_tree(mark, true);
    report->outcome.freeze_errno = freezer_stop(&freezer);
    if (command->has_faketime)
        remove_faketime_files(pid);
    for (int reads = 0; reads < MAX_FINAL_READS && read_output(report, output[0]); reads++)
        continue;
    close(output[0]);
    report->outcome.was_terminated = take_termination();
}

static char **split_strings(char **text, size_t count)
{
    char **strings = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++, *text += strlen(*text) + 1)
        strings[i] = *text;
    return strings;
}

/* An empty string stands for each one that is NULL. */
static const char *take_string(char **text, bool is_set)
{
    const char *string = *text;
    *text += strlen(string) + 1;
    return is_set ? string : NULL;
}

static void serve_one(struct supervisor_report *report, uint32_t mark, bool adopts_orphans,
                      struct tracer *tracer)
{
    struct run_message message;
    if (!receive_all(SOCKET_FD, &message, sizeof message))
        return;
    char *text = g_malloc(message.text_bytes), *next = text;
    if (receive_all(SOCKET_FD, text, message.text_bytes)) {
        struct process_spec *command = &message.command;
        command->argv = split_strings(&next, message.argc);
        command->env = split_strings(&next, message.envc);
        command->folder = take_string(&next, command->folder);
        command->stdout_path = take_string(&next, command->stdout_path);
        command->trace_request = take_string(&next, command->trace_request);
        if (message.is_sealed)
            environment_seal();
        char **own_environment = environ;
        run(report, command, mark, adopts_orphans, command->trace_request ? tracer : NULL);
        environ = own_environment;
        send_all(SOCKET_FD, report,
                 offsetof(struct supervisor_report, output) +
                     MIN(report->output_bytes, sizeof report->output));
        send_all(SOCKET_FD, report->trace, report->trace_bytes);
        g_free(command->argv);
        g_free(command->env);
    }
    g_free(text);
}

static void serve_mount(void)
{
    struct overlay overlay;
    if (receive_all(SOCKET_FD, &overlay, sizeof overlay))
        send_all(SOCKET_FD, &(int){sandbox_mount(&overlay)}, sizeof(int));
}

/* It starts with every signal blocked, in a process group of its own. */
static _Noreturn void serve(void)
{
    fcntl(SOCKET_FD, F_SETFD, FD_CLOEXEC);
    fcntl(PROGRAM_FD, F_SETFD, FD_CLOEXEC);
    /* Until now it was a pipe, for bubblewrap's complaints. */
    dup2(STDOUT_FILENO, STDERR_FILENO);
    reset_signals();
    leave_terminal();
    prctl(PR_SET_NAME, "heisen-super");
    bool adopts_orphans = prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
    uint32_t mark = kill_tree_new_mark();
    kill_tree_mark_self(mark);
    /* A child writes here why it could not start. That needs shared memory where vfork() copies, as in qemu-user. */
    struct supervisor_report *report =
        mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (report == MAP_FAILED || !sandbox_withhold_privileges() || !send_all(SOCKET_FD, &mark, sizeof mark))
        _exit(1);
    struct tracer *tracer = tracer_new();
    for (char message; receive_all(SOCKET_FD, &message, 1);)
        if (message == MESSAGE_RUN)
            serve_one(report, mark, adopts_orphans, tracer);
        else if (message == MESSAGE_MOUNT)
            serve_mount();
    _exit(0);
}

/* As a constructor, this gives the mode to every program that links a runner. glibc passes it main()'s arguments. */
__attribute__((constructor)) static void enter_mode(int argc, char **argv)
{
    program_argc = argc;
    if (argc == 2 && strcmp(argv[1], MODE_ARGUMENT) == 0)
        serve();
}

/* The runner's side. */

static void leave_group(void *unused)
{
    setpgid(0, 0);
}

/* argv is the file to run, then its argv[0] and the rest. program, unless -1, is passed as PROGRAM_FD. It has worked once
 * the supervisor sends its mark. */
static int start_with(struct supervisor *supervisor, char **argv, int program, struct error *err)
{
    int ends[2], complaints;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_from_errno(err, "cannot make a socket pair");
    char **env = environment_for_loader();
    GError *cause = NULL;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    g_spawn_async_with_pipes_and_fds(
        NULL, (const char **)argv, (const char **)env,
        G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, leave_group,
        NULL, -1, -1, -1, (int[]){ends[1], program}, (int[]){SOCKET_FD, PROGRAM_FD}, program < 0 ? 1 : 2,
        &supervisor->pid, NULL, NULL, &complaints, &cause);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    g_strfreev(env);
    close(ends[1]);
    supervisor->socket = ends[0];
    if (cause) {
        close(ends[0]);
        return error_from_glib(err, ERR_INTERNAL, cause);
    }
    int rc = 0;
    if (!receive_all(supervisor->socket, &supervisor->mark, sizeof supervisor->mark)) {
        char text[sizeof err->message] = "";
        supervisor_stop(supervisor);
        fcntl(complaints, F_SETFL, O_NONBLOCK);
        rc = error_set(err, ERR_INTERNAL, "%s",
                       read(complaints, text, sizeof text - 1) > 0 ? g_strchomp(text) : "it ended at once");
    }
    close(complaints);
    return rc;
}

static int try_start(struct supervisor *supervisor, char **argv, struct error *err)
{
    return start_with(supervisor, argv, -1, err);
}

/* A program that was started as "qemu-arm -L DIR PROGRAM" or "ld.so PROGRAM" can only start again that way.
 * qemu-user disguises /proc/self but not /proc/thread-self, which has the words before the program's own.
 * Gives the loader's arguments for a supervisor, or NULL if there is no loader. Free with g_strfreev(). */
static char **loader_arguments(void)
{
    char *line;
    size_t size;
    if (!g_file_get_contents("/proc/thread-self/cmdline", &line, &size, NULL))
        return NULL;
    GPtrArray *words = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    for (char *word = line; word < line + size; word += strlen(word) + 1)
        g_ptr_array_add(words, g_strdup(word));
    g_free(line);
    int loader_words = (int)words->len - program_argc;
    if (loader_words <= 0) {
        g_ptr_array_unref(words);
        return NULL;
    }
    g_ptr_array_set_size(words, loader_words + 1);
    g_ptr_array_remove_index(words, 0);
    g_ptr_array_add(words, g_strdup(MODE_ARGUMENT));
    return (char **)g_ptr_array_free(words, FALSE);
}

static int start_joined(struct supervisor *supervisor, const char *const *first, const char *last,
                        const char *const *arguments, int program, struct error *err)
{
    GStrvBuilder *builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)first);
    g_strv_builder_add(builder, last);
    g_strv_builder_addv(builder, (const char **)arguments);
    char **argv = g_strv_builder_end(builder);
    int rc = start_with(supervisor, argv, program, err);
    g_strfreev(argv);
    g_strv_builder_unref(builder);
    return rc;
}

static int start_through_loader(struct supervisor *supervisor, struct error *err)
{
    char **arguments = loader_arguments();
    int rc = arguments ? start_joined(supervisor, (const char *[]){"/proc/thread-self/exe", NULL}, "heisen",
                                      (const char *const *)arguments, -1, err)
                       : -1;
    g_strfreev(arguments);
    return rc;
}

int supervisor_start(struct supervisor *supervisor, struct error *err)
{
    /* /proc/self/exe is this very program even after an upgrade. The program's path is the last resort, for where
     * /proc is not mounted, and for Valgrind, whose own file /proc/self/exe is. */
    char *path = (char *)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
    if (try_start(supervisor, (char *[]){"/proc/self/exe", "heisen", MODE_ARGUMENT, NULL}, err) == 0 ||
        start_through_loader(supervisor, err) == 0 ||
        try_start(supervisor, (char *[]){path, "heisen", MODE_ARGUMENT, NULL}, err) == 0)
        return 0;
    return error_wrap(err, "cannot start a process to watch commands");
}

static int try_sandbox(struct supervisor *supervisor, const struct sandbox_spec *spec,
                       bool has_user_namespace, int program, struct error *err)
{
    char **words, path[32];
    if (sandbox_command(&words, spec, has_user_namespace, err) < 0)
        return -1;
    g_snprintf(path, sizeof path, "/proc/self/fd/%d", PROGRAM_FD);
    char **through_loader = getauxval(AT_BASE) ? NULL : loader_arguments();
    int rc = start_joined(supervisor, (const char *const *)words, path,
                          through_loader ? (const char *const *)through_loader
                                         : (const char *[]){MODE_ARGUMENT, NULL},
                          program, err);
    g_strfreev(through_loader);
    g_strfreev(words);
    return rc;
}

int supervisor_start_in_sandbox(struct supervisor *supervisor, const struct sandbox_spec *spec,
                                struct error *err)
{
    int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (program < 0)
        return error_from_errno(err, "cannot open /proc/self/exe");
    /* In a user namespace, root would lose its power over other users' files and over the network. */
    int rc = geteuid() == 0 && try_sandbox(supervisor, spec, false, program, err) == 0
                 ? 0
                 : try_sandbox(supervisor, spec, true, program, err);
    close(program);
    return rc;
}

int supervisor_mount(const struct supervisor *supervisor, const struct overlay *overlay)
{
    int cause;
    return send_all(supervisor->socket, &(char){MESSAGE_MOUNT}, 1) &&
                   send_all(supervisor->socket, overlay, sizeof *overlay) &&
                   receive_all(supervisor->socket, &cause, sizeof cause)
               ? cause
               : EPIPE;
}

void supervisor_stop(struct supervisor *supervisor)
{
    if (!supervisor->pid)
        return;
    shutdown(supervisor->socket, SHUT_RDWR);
    close(supervisor->socket);
    TEMP_FAILURE_RETRY(waitpid(supervisor->pid, NULL, 0));
    supervisor->pid = 0;
}

static size_t append_strings(GString *text, char **strings)
{
    size_t count = 0;
    for (; strings[count]; count++)
        g_string_append_len(text, strings[count], (gssize)strlen(strings[count]) + 1);
    return count;
}

bool supervisor_send(const struct supervisor *supervisor, const struct process_spec *command)
{
    struct run_message message = {*command, .is_sealed = prctl(PR_GET_DUMPABLE) != 1};
    GString *text = g_string_new(NULL);
    message.argc = append_strings(text, command->argv);
    message.envc = append_strings(text, command->env);
    const char *others[] = {command->folder, command->stdout_path, command->trace_request};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_string_append_c(g_string_append(text, others[i] ? others[i] : ""), '\0');
    message.text_bytes = text->len;
    g_string_prepend_c(g_string_prepend_len(text, (const char *)&message, sizeof message), MESSAGE_RUN);
    bool is_sent = send_all(supervisor->socket, text->str, text->len);
    g_string_free(text, TRUE);
    return is_sent;
}

bool supervisor_receive(struct supervisor_report *report, const struct supervisor *supervisor)
{
    return receive_all(supervisor->socket, report, offsetof(struct supervisor_report, output)) &&
           receive_all(supervisor->socket, report->output,
                       MIN(report->output_bytes, sizeof report->output)) &&
           receive_all(supervisor->socket, report->trace, MIN(report->trace_bytes, sizeof report->trace));
}

void supervisor_kill(const struct supervisor *supervisor)
{
    send_all(supervisor->socket, &(char){MESSAGE_KILL}, 1);
}
