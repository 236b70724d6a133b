/* Does the odd thing that its argument names, beside a thread that ends at once. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;
static volatile int shared;

static void *work(void *unused)
{
    shared = 1; /* the work */
    return NULL;
}

static void on_trap(int signal)
{
    shared = 2;
}

/* As the crash handlers of many runtimes do, it has a debugger print its stacks. */
static void dump(int signal)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (fork() == 0)
        execlp("gdb", "gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-p", pid, "-ex", "bt",
               NULL);
    wait(NULL);
    _exit(1);
}

static void misbehave(const char *how)
{
    if (strcmp(how, "leak") == 0) {
        for (int i = 0; i < 10; i++)
            kept = malloc(1000);
    } else if (strcmp(how, "overflow") == 0) {
        kept = malloc(1);
        ((volatile char *)kept)[shared] = 0;
    } else if (strcmp(how, "dump") == 0) {
        sigaction(SIGABRT, &(struct sigaction){.sa_handler = dump}, NULL);
        abort();
    } else if (strcmp(how, "crash") == 0) {
        *(volatile int *)kept = 0; /* the bad store */
    } else if (strcmp(how, "illegal") == 0) {
        __builtin_trap(); /* the illegal instruction */
    } else if (strcmp(how, "trap") == 0) {
        signal(SIGTRAP, on_trap);
        raise(SIGTRAP);
        raise(SIGTRAP);
        exit(shared != 2);
    } else if (strcmp(how, "hang") == 0) {
        pause();
    }
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    if (strcmp(how, "deadline") == 0)
        alarm(2);
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    if (strcmp(how, "race") == 0)
        shared = 1;
    pthread_join(thread, NULL);
    misbehave(how);
    return 0;
}
