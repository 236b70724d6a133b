#include "worker/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "worker/sweep.h"

enum {
    SOCKET_FD = STDERR_FILENO + 1,
    EXIT_NOT_STARTED = 127,
    LONGEST_WAIT_S = 1,
    MAX_FINAL_READS = 64, /* enough for a full pipe; a writer that we cannot kill must not keep us reading */
};

struct keeper {
    struct keeper_page *page;
    uint32_t mark;
    bool adopts_orphans;
};

static void wake_up(int signal)
{
}

static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = number == SIGCHLD ? wake_up : SIG_DFL}, NULL);
}

static void keep_only(int socket)
{
    dup2(socket, SOCKET_FD);
    fcntl(SOCKET_FD, F_SETFD, FD_CLOEXEC);
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    closefrom(SOCKET_FD + 1);
}

/* Nothing can prompt, and Ctrl-C reaches the worker alone. setsid() would do that too, but would also put
 * commands in a scheduling group of their own, out of reach of host pressure. */
static void leave_terminal(void)
{
    setpgid(0, 0);
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK);
    if (terminal >= 0) {
        ioctl(terminal, TIOCNOTTY);
        close(terminal);
    }
}

static _Noreturn void become_command(struct keeper_page *page, int output)
{
    const struct command *command = &page->command;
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
        sigprocmask(SIG_SETMASK, &none, NULL) == 0)
        execvp(command->argv[0], command->argv);
    page->outcome.start_errno = errno;
    _exit(EXIT_NOT_STARTED);
}

static pid_t start(struct keeper_page *page, int output)
{
    environ = page->command.env; /* execvp() searches the command's own PATH */
    /* posix_spawn() cannot pin or renice, and fork() would copy the whole worker's page tables each run. */
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        become_command(page, output); /* NOLINT(clang-analyzer-unix.Vfork) */
    return pid;
}

/* False once there is nothing to read. */
static bool read_output(struct keeper_page *page, int output)
{
    char *place;
    size_t room;
    if (page->output_bytes < KEEPER_HEAD_BYTES) {
        place = page->head + page->output_bytes;
        room = KEEPER_HEAD_BYTES - (size_t)page->output_bytes;
    } else {
        size_t at = (size_t)((page->output_bytes - KEEPER_HEAD_BYTES) % KEEPER_TAIL_BYTES);
        place = page->tail + at;
        room = KEEPER_TAIL_BYTES - at;
    }
    ssize_t size = read(output, place, room);
    page->output_bytes += (uint64_t)MAX(size, 0);
    return size > 0;
}

/* Also reaps adopted orphans, which a test may be waiting to see gone. */
static bool reap(struct outcome *outcome, pid_t pid)
{
    int status;
    struct rusage usage;
    for (pid_t ended; (ended = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        outcome->peak_bytes = MAX(outcome->peak_bytes, (int64_t)usage.ru_maxrss * 1024);
        if (ended == pid) {
            outcome->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
            outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
            return true;
        }
    }
    return false;
}

/* Whether the command ended by itself. */
static bool watch(struct keeper_page *page, pid_t pid, int output, int64_t looked_us)
{
    struct pollfd fds[] = {{output, POLLIN}, {SOCKET_FD, POLLIN}};
    sigset_t all_but_child;
    sigfillset(&all_but_child);
    sigdelset(&all_but_child, SIGCHLD);
    for (;;) {
        /* A wait that overran means that the machine was paused, which must not make a test time out. */
        int64_t now_us = g_get_monotonic_time();
        page->outcome.seconds += MIN((double)(now_us - looked_us) / G_USEC_PER_SEC, 2 * LONGEST_WAIT_S);
        looked_us = now_us;
        if (reap(&page->outcome, pid))
            return true;
        double timeout_s = page->command.timeout_s;
        double left_s =
            timeout_s > 0 ? MIN(timeout_s - page->outcome.seconds, LONGEST_WAIT_S) : LONGEST_WAIT_S;
        page->killed = fds[1].revents != 0;
        page->outcome.timed_out = left_s <= 0;
        if (page->killed || page->outcome.timed_out)
            return false;
        struct timespec left = {(time_t)left_s, (long)((left_s - (double)(time_t)left_s) * 1e9)};
        if (ppoll(fds, G_N_ELEMENTS(fds), &left, &all_but_child) > 0 && fds[0].revents &&
            !read_output(page, output))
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

static void run(const struct keeper *keeper)
{
    struct keeper_page *page = keeper->page;
    int output[2];
    if (pipe2(output, O_CLOEXEC) < 0) {
        page->outcome.start_errno = errno;
        return;
    }
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    int64_t started_us = g_get_monotonic_time();
    pid_t pid = start(page, output[1]);
    if (pid < 0)
        page->outcome.start_errno = errno;
    close(output[1]);
    if (pid > 0 && !watch(page, pid, output[0], started_us)) {
        page->outcome.exit_code = -1;
        kill(-pid, SIGKILL);
    }
    if (!keeper->adopts_orphans || waitpid(-1, NULL, WNOHANG) >= 0)
        sweep_kill(keeper->mark, true);
    for (int reads = 0; reads < MAX_FINAL_READS && read_output(page, output[0]); reads++)
        continue;
    close(output[0]);
    page->outcome.was_terminated = take_termination();
}

void keeper_main(struct keeper_page *page, int socket, uint32_t mark)
{
    keep_only(socket);
    reset_signals();
    leave_terminal();
    prctl(PR_SET_NAME, "heisen-keeper");
    sweep_mark_self(mark);
    struct keeper keeper = {page, mark, .adopts_orphans = prctl(PR_SET_CHILD_SUBREAPER, 1) == 0};
    for (char request; read(SOCKET_FD, &request, 1) == 1;)
        if (request == KEEPER_START) {
            run(&keeper);
            send(SOCKET_FD, &request, 1, MSG_NOSIGNAL);
        }
    _exit(0);
}
