#include "base/trace/launch.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/trace/arch/arch.h"
#include "base/trace/notices.h"

static const long OPTIONS = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                            PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL;

/* What the child tells its parent. The descriptor for notices comes with it. */
struct greeting {
    int ptrace_errno, seccomp_errno;
};

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static void greet(int socket)
{
    struct greeting greeting = {ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0 ? errno : 0};
    int notices = greeting.ptrace_errno ? -1 : notices_install();
    greeting.seccomp_errno = notices < 0 ? errno : 0;
    union control control = {{.cmsg_len = CMSG_LEN(sizeof notices), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &notices, sizeof notices);
    struct msghdr message = {.msg_iov = &(struct iovec){&greeting, sizeof greeting},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = notices < 0 ? 0 : sizeof control};
    if (sendmsg(socket, &message, MSG_NOSIGNAL) < 0 || notices < 0)
        _exit(1);
}

static int await_greeting(int *notices, int socket, struct error *err)
{
    struct greeting greeting = {0};
    union control control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&greeting, sizeof greeting},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    if (greeting.ptrace_errno)
        return error_set(err, ERR_FORBIDDEN, "ptrace is refused here (%s)",
                         g_strerror(greeting.ptrace_errno));
    if (greeting.seccomp_errno)
        return error_set(err, ERR_FORBIDDEN,
                         "a seccomp listener, which needs Linux 5.7, is refused here (%s)",
                         g_strerror(greeting.seccomp_errno));
    if (control.header.cmsg_type != SCM_RIGHTS)
        return error_set(err, ERR_FORBIDDEN, "a process that asked to be traced was killed");
    memcpy(notices, CMSG_DATA(&control.header), sizeof *notices);
    return 0;
}

/* The signal that it has stopped with, or 0 if it has ended. That is left for the caller's own wait. */
static int await_stop(pid_t child)
{
    siginfo_t info = {0};
    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child, &info, WEXITED | WSTOPPED | WNOWAIT));
    if (info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED)
        return 0;
    int signal = info.si_status & 0x7f;
    waitid(P_PID, (id_t)child, &info, WSTOPPED | WNOHANG);
    return signal;
}

/* Job control works only for a thread that was seized. But until its exec, the child is a copy of a process that may
 * guard secrets, and cannot be seized. So it is handed over afterwards, while stopped. */
static int seize_after_exec(bool *is_alive, pid_t child, struct error *err)
{
    long signal;
    while ((signal = await_stop(child)) && signal != SIGTRAP)
        ptrace(PTRACE_CONT, child, NULL, signal);
    *is_alive = signal && ptrace(PTRACE_DETACH, child, NULL, (long)SIGSTOP) == 0 && await_stop(child);
    if (!*is_alive)
        return 0;
    if (ptrace(PTRACE_SEIZE, child, NULL, OPTIONS) < 0)
        return error_set(err, ERR_FORBIDDEN, "ptrace is refused for this program (%s)", g_strerror(errno));
    *is_alive = await_stop(child);
    kill(child, SIGCONT);
    return 0;
}

pid_t launch_fork(int *notices, struct error *err)
{
    *notices = -1;
    if (!arch.elf_machine)
        return error_set(err, ERR_FORBIDDEN, "pauses need an x86-64, arm64 or arm processor");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_from_errno(err, "cannot make a socket pair");
    pid_t child = fork();
    if (child == 0) {
        greet(ends[1]);
        return 0;
    }
    int rc = child < 0 ? error_from_errno(err, "cannot fork") : 0;
    close(ends[1]);
    bool is_alive = false;
    if (rc == 0 &&
        (await_greeting(notices, ends[0], err) < 0 || seize_after_exec(&is_alive, child, err) < 0)) {
        kill(child, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
        rc = -1;
    }
    close(ends[0]);
    if ((rc < 0 || !is_alive) && *notices >= 0) {
        close(*notices);
        *notices = -1;
    }
    return rc < 0 ? -1 : child;
}
