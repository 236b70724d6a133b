#include "worker/linux/pressure.h"

enum { MAX_THREADS_PER_CORE = 16, MAX_NICE = 19, MAX_CLOCK_SPEED = 99 };

struct pressure {
    atomic_bool is_over;
    cpu_set_t cores;
    GPtrArray *threads;
};

static void *spin(void *data)
{
    struct pressure *pressure = data;
    sched_setaffinity(0, sizeof pressure->cores, &pressure->cores);
    while (!atomic_load_explicit(&pressure->is_over, memory_order_relaxed))
        continue;
    return NULL;
}

/* Different slots get different cores, while there are enough. */
static void keep_one_core(cpu_set_t *cores, int slot_number)
{
    int skip = slot_number % MAX(CPU_COUNT(cores), 1);
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, cores) && skip-- != 0)
            CPU_CLR(core, cores);
}

struct job_pressure pressure_read(const json_t *host)
{
    struct job_pressure wanted = {0};
    record_decode(&wanted, job_pressure_fields, host);
    wanted.contention = CLAMP(wanted.contention, 0, MAX_THREADS_PER_CORE);
    wanted.nice = CLAMP(wanted.nice, 0, MAX_NICE);
    wanted.clock_speed = CLAMP(wanted.clock_speed, 0, MAX_CLOCK_SPEED);
    return wanted;
}

struct pressure *pressure_start(struct process_spec *command, const json_t *host, int slot_number)
{
    struct job_pressure wanted = pressure_read(host);
    struct pressure *pressure = g_new0(struct pressure, 1);
    pressure->threads = g_ptr_array_new();
    sched_getaffinity(0, sizeof pressure->cores, &pressure->cores);
    command->pinned = wanted.pin;
    if (command->pinned)
        keep_one_core(&pressure->cores, slot_number);
    command->cores = pressure->cores;
    command->nice = wanted.nice;
    unsigned threads = (unsigned)(wanted.contention * CPU_COUNT(&pressure->cores));
    for (GThread *thread;
         pressure->threads->len < threads && (thread = g_thread_try_new("contention", spin, pressure, NULL));)
        g_ptr_array_add(pressure->threads, thread);
    return pressure;
}

void pressure_stop(struct pressure *pressure)
{
    pressure->is_over = true;
    for (unsigned i = 0; i < pressure->threads->len; i++)
        g_thread_join(pressure->threads->pdata[i]);
    g_ptr_array_unref(pressure->threads);
    g_free(pressure);
}
