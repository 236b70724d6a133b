/* A correct program that does what a tracer might disturb. It must pass on every schedule. */
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 12, PAGE_BYTES = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int locked_count;
static atomic_int atomic_count, ticks, faults;
static _Thread_local int own_count;
static volatile uint32_t start = 7;
static char *page;

__attribute__((noinline)) static uint32_t mix(uint32_t value, int round)
{
    switch (round % 6) {
    case 0:
        return value * 0x9e3779b1U;
    case 1:
        return value & 1 ? value >> 3 : ~value;
    case 2:
        return (uint32_t)((double)(value & 0xffff) * 1.5);
    case 3:
        return (uint32_t)((uint64_t)value * 0x123456789ULL >> 20);
    case 4:
        return value + (uint32_t) "constants"[value % 9];
    default:
        return round > 6 ? mix(value + 1, round - 7) : value / (start + 4);
    }
}

static void *count(void *result)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    uint32_t (*volatile through_pointer)(uint32_t, int) = mix;
    uint32_t value = start;
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&lock);
        locked_count++;
        pthread_mutex_unlock(&lock);
        atomic_count++;
        own_count++;
        value = through_pointer(value, round);
    }
    assert(own_count == ROUNDS);
    *(uint32_t *)result = value;
    return NULL;
}

static void use_threads(void)
{
    pthread_t threads[THREADS];
    uint32_t results[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, count, &results[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert(results[i] == 160646736U);
    }
    assert(locked_count == THREADS * ROUNDS && atomic_count == THREADS * ROUNDS);
}

static void on_tick(int signal)
{
    ticks++;
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
    assert(info->si_addr == page);
    faults++;
    mprotect(page, PAGE_BYTES, PROT_READ | PROT_WRITE);
}

static void use_signals(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    page = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int round = 0; round < 3; round++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
        mprotect(page, PAGE_BYTES, PROT_NONE);
        (*(volatile char *)page)++;
        while (ticks == round)
            usleep(50);
    }
    assert(faults == 3 && ticks == 3 && *page == 3);
    jmp_buf back;
    if (!setjmp(back))
        longjmp(back, 1);
}

static int status_of(pid_t child, int options)
{
    int status;
    pid_t changed = waitpid(child, &status, options);
    assert(changed == child);
    return status;
}

static void *exec_again(void *path)
{
    execl(path, path, "again", NULL);
    abort();
}

static void use_processes(char *path)
{
    pid_t child = fork();
    if (child == 0) {
        raise(SIGSTOP);
        _exit(mix(start, 1) == 0 ? 3 : 4);
    }
    assert(WIFSTOPPED(status_of(child, WUNTRACED)));
    kill(child, SIGCONT);
    assert(WEXITSTATUS(status_of(child, 0)) == 3);

    posix_spawn(&child, path, NULL, NULL, (char *[]){path, "again", NULL}, (char *[]){NULL});
    assert(WEXITSTATUS(status_of(child, 0)) == 5);

    if ((child = fork()) == 0) {
        pthread_create(&(pthread_t){0}, NULL, exec_again, path);
        pause();
    }
    assert(WEXITSTATUS(status_of(child, 0)) == 5);

    if ((child = fork()) == 0)
        for (;;)
            mix(start, 0);
    kill(child, SIGKILL);
    assert(WTERMSIG(status_of(child, 0)) == SIGKILL);
}

/* Without a tracer, a signal that is ignored interrupts nothing. */
static void outwait_a_child(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(usleep(500));
    assert(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 5) == 0);
    status_of(child, 0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return 5;
    use_threads();
    use_signals();
    use_processes(argv[0]);
    outwait_a_child();
    return 0;
}
