#include "base/trace/threads.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STATUS_BYTES = 8192, CALLS_BEFORE_NAME_SETTLES = 16 };

static char *read_proc(char *text, size_t room, pid_t thread, const char *name)
{
    char path[48];
    g_snprintf(path, sizeof path, "/proc/%d/%s", thread, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, room - 1);
    text[MAX(size, 0)] = '\0';
    if (fd >= 0)
        close(fd);
    return g_strchomp(text);
}

static uint64_t status_number(const char *status, const char *label, unsigned base)
{
    const char *found = strstr(status, label);
    return found ? g_ascii_strtoull(found + strlen(label), NULL, base) : 0;
}

struct threads threads_new(const char *checkout)
{
    return (struct threads){g_hash_table_new(g_int_hash, g_int_equal), checkout, .orphaned = space_new(NULL)};
}

void threads_clear(struct threads *threads)
{
    GList *all = g_hash_table_get_values(threads->by_id);
    for (GList *each = all; each; each = each->next)
        threads_remove(threads, each->data);
    g_list_free(all);
    g_hash_table_unref(threads->by_id);
    space_clear(&threads->orphaned);
}

struct thread *threads_find(const struct threads *threads, pid_t id)
{
    return g_hash_table_lookup(threads->by_id, &id);
}

/* A process's first thread may have been let go before the others. */
static struct process *find_process(const struct threads *threads, pid_t id)
{
    struct thread *thread = threads_find(threads, id);
    GHashTableIter each;
    g_hash_table_iter_init(&each, threads->by_id);
    while (!thread && g_hash_table_iter_next(&each, NULL, (void **)&thread))
        thread = thread->process->id == id ? thread : NULL;
    return thread ? thread->process : NULL;
}

static struct thread *add(struct threads *threads, pid_t id, struct process *process)
{
    struct thread *thread = g_new(struct thread, 1);
    *thread = (struct thread){id, process, process->threads_started++};
    process->threads++;
    g_hash_table_insert(threads->by_id, &thread->id, thread);
    threads->of_test += process->origin != ORIGIN_TOOL;
    threads->has_company |= threads->of_test > 1;
    return thread;
}

struct thread *threads_adopt(struct threads *threads, pid_t id, struct process *parent)
{
    struct thread *known = threads_find(threads, id);
    if (known)
        return known;
    char status[STATUS_BYTES];
    read_proc(status, sizeof status, id, "status");
    struct process *process = find_process(threads, (pid_t)status_number(status, "\nTgid:", 10));
    if (process)
        return add(threads, id, process);
    parent = parent ? parent : find_process(threads, (pid_t)status_number(status, "\nPPid:", 10));
    process = g_new(struct process, 1);
    *process = parent ? *parent : (struct process){.origin = ORIGIN_TOOL};
    process->id = id;
    process->space = space_new(parent ? &parent->space : &threads->orphaned);
    process->threads = process->threads_started = 0;
    process->is_leaving = false;
    return add(threads, id, process);
}

void threads_remove(struct threads *threads, struct thread *thread)
{
    struct process *process = thread->process;
    g_hash_table_remove(threads->by_id, &thread->id);
    g_free(thread);
    threads->of_test -= process->origin != ORIGIN_TOOL;
    if (--process->threads > 0)
        return;
    if (process->space.mappings->len) {
        space_clear(&threads->orphaned);
        threads->orphaned = space_new(&process->space);
    }
    space_clear(&process->space);
    g_free(process);
}

struct thread *threads_exec(struct threads *threads, pid_t id)
{
    struct thread *old = threads_find(threads, id);
    struct process *process = g_new(struct process, 1);
    *process = (struct process){id, .space = space_new(NULL), .is_leaving = old && old->process->is_leaving};
    if (old)
        threads_remove(threads, old);
    char link[32], name[CALL_WORD_BYTES];
    g_snprintf(link, sizeof link, "/proc/%d/exe", id);
    char *path = g_file_read_link(link, NULL);
    process->origin = path ? origin_of_image(path, threads->checkout) : ORIGIN_TOOL;
    g_free(path);
    call_place_set_word(process->program, read_proc(name, sizeof name, id, "comm"));
    return add(threads, id, process);
}

void thread_find_name(struct thread *thread)
{
    /* Runtimes name a thread as it starts, and sometimes from another thread. */
    if (thread->named_calls++ >= CALLS_BEFORE_NAME_SETTLES)
        return;
    char name[CALL_WORD_BYTES];
    call_place_set_word(thread->call.thread, read_proc(name, sizeof name, thread->id, "comm"));
    if (strcmp(thread->call.thread, thread->process->program) == 0)
        g_snprintf(thread->call.thread, sizeof thread->call.thread, "%s/%d", thread->process->program,
                   thread->ordinal);
}

bool thread_can_run(const struct thread *thread)
{
    if (thread->is_suspended)
        return false;
    /* The process's own file would add up the times of all its threads. */
    char name[32], start[64];
    g_snprintf(name, sizeof name, "task/%d/stat", thread->id);
    const char *state = strrchr(read_proc(start, sizeof start, thread->id, name), ')');
    return state && (g_str_has_prefix(state, ") R") || g_str_has_prefix(state, ") t"));
}

int64_t thread_processor_ns(const struct thread *thread)
{
    char text[64];
    return *read_proc(text, sizeof text, thread->id, "schedstat") ? g_ascii_strtoll(text, NULL, 10) : -1;
}

static bool is_in_mask(const struct thread *thread, const char *label, int signal)
{
    char status[STATUS_BYTES];
    return status_number(read_proc(status, sizeof status, thread->id, "status"), label, 16) >> (signal - 1) &
           1;
}

bool thread_catches(const struct thread *thread, int signal)
{
    return is_in_mask(thread, "\nSigCgt:", signal);
}

bool thread_ignores(const struct thread *thread, int signal)
{
    return is_in_mask(thread, "\nSigIgn:", signal);
}

bool thread_is_set_id(const struct thread *thread)
{
    char link[32];
    g_snprintf(link, sizeof link, "/proc/%d/exe", thread->id);
    struct stat file;
    return geteuid() != 0 && stat(link, &file) == 0 &&
           (((file.st_mode & S_ISUID) && file.st_uid != geteuid()) ||
            ((file.st_mode & S_ISGID) && file.st_gid != getegid()));
}
