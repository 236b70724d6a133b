#include "worker/leases.h"

enum {
    RENEWALS_PER_LEASE = 3,
    DEFAULT_LEASE_MS = 30000,
    LONGEST_RENEWAL_GAP_MS = 5000, /* a renewal is also how we learn that a job is no longer wanted */
    SHORTEST_RENEWAL_GAP_MS = 10,
    LEAST_SILENCE_S = 2,
};

/* Every change ends here: it sets the stop flags and wakes whoever waits. */
static void announce_and_unlock(struct leases *leases)
{
    for (struct slot *slot = leases->slots; slot < leases->slots + leases->size; slot++) {
        slot->stop = leases->is_stopping || (leases->state->draining && slot->phase <= SLOT_WAITING) ||
                     (slot->is_unwanted && slot->phase != SLOT_SENDING);
        if (slot->stop)
            runner_wake(slot->runner);
    }
    g_cond_broadcast(&leases->changed);
    g_mutex_unlock(&leases->mutex);
}

static int count_slots(const struct leases *leases, enum slot_phase phase, bool only_alone)
{
    int count = 0;
    for (const struct slot *slot = leases->slots; slot < leases->slots + leases->size; slot++)
        count += slot->phase == phase && (slot->is_alone || !only_alone);
    return count;
}

/* Others give way to a job that waits to be alone, or it might wait for ever. */
static bool may_start(const struct leases *leases, const struct slot *slot)
{
    if (slot->is_alone)
        return count_slots(leases, SLOT_WORKING, false) == 0;
    return count_slots(leases, SLOT_WORKING, true) + count_slots(leases, SLOT_WAITING, true) == 0;
}

void leases_begin(struct leases *leases, struct slot *slot, const struct job *job)
{
    int64_t gap_ms = (job->lease_ms ? job->lease_ms : DEFAULT_LEASE_MS) / RENEWALS_PER_LEASE;
    g_mutex_lock(&leases->mutex);
    slot->phase = SLOT_WAITING;
    slot->job_path = g_strdup_printf("/api/v1/jobs/%" G_GINT64_FORMAT, job->id);
    slot->lease = g_strdup(job->lease);
    slot->renew_every_us = CLAMP(gap_ms, SHORTEST_RENEWAL_GAP_MS, LONGEST_RENEWAL_GAP_MS) * 1000;
    slot->renew_at_us = g_get_monotonic_time() + slot->renew_every_us;
    slot->is_alone = job->alone;
    slot->concurrency = 1;
    g_cond_broadcast(&leases->changed);
    while (!slot->stop && !may_start(leases, slot))
        g_cond_wait(&leases->changed, &leases->mutex);
    if (!slot->stop) {
        slot->phase = SLOT_WORKING;
        int working = count_slots(leases, SLOT_WORKING, false);
        for (struct slot *other = leases->slots; other < leases->slots + leases->size; other++)
            if (other->phase == SLOT_WORKING)
                other->concurrency = MAX(other->concurrency, working);
    }
    g_mutex_unlock(&leases->mutex);
}

int leases_finish(struct leases *leases, struct slot *slot)
{
    g_mutex_lock(&leases->mutex);
    slot->phase = SLOT_SENDING;
    int concurrency = slot->concurrency;
    announce_and_unlock(leases);
    return concurrency;
}

void leases_release(struct leases *leases, struct slot *slot)
{
    g_mutex_lock(&leases->mutex);
    slot->phase = SLOT_IDLE;
    slot->is_unwanted = false;
    g_clear_pointer(&slot->job_path, g_free);
    g_clear_pointer(&slot->lease, g_free);
    leases->idle_since_us = g_get_monotonic_time();
    announce_and_unlock(leases);
}

void leases_wind_down(struct leases *leases, enum wind_down step)
{
    g_mutex_lock(&leases->mutex);
    leases->state->draining = true;
    leases->is_stopping |= step >= LEASES_STOP;
    leases->is_closed |= step >= LEASES_CLOSE;
    announce_and_unlock(leases);
}

/* Call it with the mutex held. A daemon that does not answer may be back before the lease ends. */
static void renew_and_unlock(struct leases *leases, struct slot *slot)
{
    char *path = g_strconcat(slot->job_path, "/renew", NULL);
    json_t *body = json_pack("{ss}", "lease", slot->lease), *reply = NULL;
    struct api_call call = {"POST", path, .body = body, .cancel = &leases->is_closed,
                            .silence_s = MAX((double)slot->renew_every_us / G_USEC_PER_SEC, LEAST_SILENCE_S)};
    slot->renew_at_us = g_get_monotonic_time() + slot->renew_every_us;
    g_mutex_unlock(&leases->mutex);

    struct api_client *client = leases->state->client;
    struct error err;
    bool is_unwanted = client->call(&reply, client, &call, &err) == 0
                           ? json_get_bool(reply, "stop")
                           : err.code != ERR_TRANSIENT && err.code != ERR_INTERNAL;
    g_mutex_lock(&leases->mutex);
    if (is_unwanted && g_strcmp0(slot->lease, json_get_text(body, "lease", "")) == 0)
        slot->is_unwanted = true;
    announce_and_unlock(leases);
    json_decref(reply);
    json_decref(body);
    g_free(path);
}

static struct slot *next_to_renew(const struct leases *leases)
{
    struct slot *next = NULL;
    for (struct slot *slot = leases->slots; slot < leases->slots + leases->size; slot++)
        if (slot->phase != SLOT_IDLE && (!next || slot->renew_at_us < next->renew_at_us))
            next = slot;
    return next;
}

void *leases_renew(void *data)
{
    struct leases *leases = data;
    int64_t idle_limit_us = (int64_t)(leases->state->options.idle_exit_s * G_USEC_PER_SEC);
    g_mutex_lock(&leases->mutex);
    while (!leases->is_closed) {
        struct slot *slot = next_to_renew(leases);
        int64_t due_us = slot ? slot->renew_at_us : leases->idle_since_us + idle_limit_us;
        if (!slot && (!idle_limit_us || leases->state->draining)) {
            g_cond_wait(&leases->changed, &leases->mutex);
        } else if (g_get_monotonic_time() < due_us) {
            g_cond_wait_until(&leases->changed, &leases->mutex, due_us);
        } else {
            if (slot) {
                renew_and_unlock(leases, slot);
            } else {
                leases->state->draining = true;
                announce_and_unlock(leases);
            }
            g_mutex_lock(&leases->mutex);
        }
    }
    g_mutex_unlock(&leases->mutex);
    return NULL;
}
