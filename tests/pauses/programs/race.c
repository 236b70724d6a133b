/* Says that a value is ready before it is. The reader allows for that, but not for long. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_int is_ready, value;

void race(void);

__attribute__((noinline)) static void fill(void)
{
    value = 42; /* the window */
}

static void *publish(void *unused)
{
    is_ready = 1;
    fill();
    return NULL;
}

void race(void)
{
    pthread_t writer;
    pthread_create(&writer, NULL, publish, NULL);
    while (!is_ready)
        sched_yield();
    for (int tries = 0; !value; tries++) {
        if (tries == 20) {
            fputs("FAIL: the value is missing\n", stderr);
            exit(1);
        }
        usleep(100);
    }
    pthread_join(writer, NULL);
}
