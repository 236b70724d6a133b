#include "daemon/common/store/combiner.h"

#include <semaphore.h>
#include <unistd.h>

struct task {
    combiner_work *work;
    void *context;
    struct error *err;
    int rc;
    bool done;
    sem_t called; /* when it is done, or its thread is to lead a round */
};

void combiner_init(struct combiner *combiner)
{
    g_mutex_init(&combiner->lock);
    g_queue_init(&combiner->waiting);
}

void combiner_clear(struct combiner *combiner)
{
    g_mutex_clear(&combiner->lock);
}

/* Everything that waits, the leader's own first. They stay in the queue, so that newcomers do not lead. */
static GPtrArray *gather(struct combiner *combiner)
{
    GPtrArray *round = g_ptr_array_new();
    g_mutex_lock(&combiner->lock);
    for (const GList *link = combiner->waiting.head; link; link = link->next)
        g_ptr_array_add(round, link->data);
    g_mutex_unlock(&combiner->lock);
    return round;
}

static int write_together(struct store *store, struct task *const *group, guint count)
{
    struct db *db = store_write(store);
    for (guint i = 0; i < count; i++)
        group[i]->work(db, group[i]->context);
    return store_end(store, db, 0, group[0]->err);
}

/* A task belongs to its thread again once that is called. */
static void dismiss(struct combiner *combiner, const GPtrArray *round)
{
    g_mutex_lock(&combiner->lock);
    for (guint i = 0; i < round->len; i++)
        g_queue_pop_head(&combiner->waiting);
    struct task *next = g_queue_peek_head(&combiner->waiting);
    g_mutex_unlock(&combiner->lock);
    if (next)
        sem_post(&next->called);
    for (guint i = 1; i < round->len; i++) {
        struct task *task = round->pdata[i];
        task->done = true;
        sem_post(&task->called);
    }
}

static void lead_round(struct combiner *combiner, struct store *store)
{
    GPtrArray *round = gather(combiner);
    struct task *const *all = (struct task *const *)round->pdata;
    int rc = write_together(store, all, round->len);
    /* One that fails must not take the others with it. */
    for (guint i = 0; i < round->len; i++)
        all[i]->rc = rc < 0 && round->len > 1 ? write_together(store, all + i, 1) : rc;
    dismiss(combiner, round);
    g_ptr_array_unref(round);
}

int combiner_run(struct combiner *combiner, struct store *store, combiner_work *work, void *context,
                 struct error *err)
{
    struct task task = {work, context, err};
    sem_init(&task.called, 0, 0);
    g_mutex_lock(&combiner->lock);
    bool waits = !g_queue_is_empty(&combiner->waiting);
    g_queue_push_tail(&combiner->waiting, &task);
    g_mutex_unlock(&combiner->lock);
    if (waits)
        TEMP_FAILURE_RETRY(sem_wait(&task.called));
    if (!task.done)
        lead_round(combiner, store);
    sem_destroy(&task.called);
    return task.rc;
}
