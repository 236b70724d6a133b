#include "worker/run/turns.h"

enum { POLL_MS = 10 };

struct shared_folder {
    int running;
    int64_t started;
    bool takes_turns;
};

static GMutex mutex;
static GHashTable *folders; /* by path and globs */

static bool try_begin(struct turn *turn, const char *key)
{
    g_mutex_lock(&mutex);
    if (!folders)
        folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct shared_folder *folder = g_hash_table_lookup(folders, key);
    if (!folder)
        g_hash_table_insert(folders, g_strdup(key), folder = g_new0(struct shared_folder, 1));
    bool may_run = !folder->takes_turns || !folder->running;
    if (may_run)
        *turn = (struct turn){folder, ++folder->started, folder->running++ > 0};
    g_mutex_unlock(&mutex);
    return may_run;
}

int turn_begin(struct turn *turn, const struct task *task, struct error *err)
{
    *turn = (struct turn){0};
    if (!task_collects(task) || !task->is_in_place)
        return 0;
    char *globs = json_digest(task->job.test.collect), *key = g_strconcat(globs, task->folder, NULL);
    int rc = 0;
    while (rc == 0 && !try_begin(turn, key))
        rc = runner_pause(task->slot->runner, POLL_MS, err);
    g_free(key);
    g_free(globs);
    return rc;
}

bool turn_was_shared(const struct turn *turn)
{
    g_mutex_lock(&mutex);
    bool shared = turn->folder && (turn->had_company || turn->folder->started != turn->number);
    g_mutex_unlock(&mutex);
    return shared;
}

void turn_insist(const struct turn *turn)
{
    g_mutex_lock(&mutex);
    turn->folder->takes_turns = true;
    g_mutex_unlock(&mutex);
}

void turn_end(const struct turn *turn)
{
    g_mutex_lock(&mutex);
    if (turn->folder)
        turn->folder->running--;
    g_mutex_unlock(&mutex);
}
