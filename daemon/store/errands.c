#include "daemon/store/errands.h"

#include <semaphore.h>
#include <unistd.h>

struct errand {
    errand_work *work;
    void *context;
    struct error *err;
    int rc;
    bool done;
    sem_t called; /* when it is done, or its thread is to lead a round */
};

void errands_init(struct errands *errands)
{
    g_mutex_init(&errands->lock);
    g_queue_init(&errands->waiting);
}

void errands_clear(struct errands *errands)
{
    g_mutex_clear(&errands->lock);
}

/* Everything that waits, the leader's own first. They stay in the queue, so that newcomers do not lead. */
static GPtrArray *gather(struct errands *errands)
{
    GPtrArray *round = g_ptr_array_new();
    g_mutex_lock(&errands->lock);
    for (const GList *link = errands->waiting.head; link; link = link->next)
        g_ptr_array_add(round, link->data);
    g_mutex_unlock(&errands->lock);
    return round;
}

static int write_together(struct store *store, struct errand *const *group, guint count)
{
    struct db *db = store_write(store);
    for (guint i = 0; i < count; i++)
        group[i]->work(db, group[i]->context);
    return store_end(store, db, 0, group[0]->err);
}

/* An errand belongs to its thread again once that is called. */
static void dismiss(struct errands *errands, const GPtrArray *round)
{
    g_mutex_lock(&errands->lock);
    for (guint i = 0; i < round->len; i++)
        g_queue_pop_head(&errands->waiting);
    struct errand *next = g_queue_peek_head(&errands->waiting);
    g_mutex_unlock(&errands->lock);
    if (next)
        sem_post(&next->called);
    for (guint i = 1; i < round->len; i++) {
        struct errand *errand = round->pdata[i];
        errand->done = true;
        sem_post(&errand->called);
    }
}

static void lead_round(struct errands *errands, struct store *store)
{
    GPtrArray *round = gather(errands);
    struct errand *const *all = (struct errand *const *)round->pdata;
    int rc = write_together(store, all, round->len);
    /* One that fails must not take the others with it. */
    for (guint i = 0; i < round->len; i++)
        all[i]->rc = rc < 0 && round->len > 1 ? write_together(store, all + i, 1) : rc;
    dismiss(errands, round);
    g_ptr_array_unref(round);
}

int errands_run(struct errands *errands, struct store *store, errand_work *work, void *context,
                struct error *err)
{
    struct errand errand = {work, context, err};
    sem_init(&errand.called, 0, 0);
    g_mutex_lock(&errands->lock);
    bool waits = !g_queue_is_empty(&errands->waiting);
    g_queue_push_tail(&errands->waiting, &errand);
    g_mutex_unlock(&errands->lock);
    if (waits)
        TEMP_FAILURE_RETRY(sem_wait(&errand.called));
    if (!errand.done)
        lead_round(errands, store);
    sem_destroy(&errand.called);
    return errand.rc;
}
