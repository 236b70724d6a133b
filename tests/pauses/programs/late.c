/* Exits without waiting for a thread, which is nearly always done by then. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_int is_torn_down;

static void tear_down(void)
{
    is_torn_down = 1;
}

static void *work(void *unused)
{
    if (is_torn_down) { /* the window */
        fputs("FAIL: the value is missing\n", stderr);
        abort();
    }
    return NULL;
}

int main(void)
{
    atexit(tear_down);
    pthread_create(&(pthread_t){0}, NULL, work, NULL);
    usleep(200000);
    return 0;
}
