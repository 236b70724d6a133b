#include "worker/crew.h"

enum {
    RENEWALS_PER_LEASE = 3,
    DEFAULT_LEASE_MS = 30000,
    LONGEST_RENEWAL_GAP_MS = 5000, /* a renewal is also how we learn that a job is no longer wanted */
    SHORTEST_RENEWAL_GAP_MS = 10,
    LEAST_SILENCE_S = 2,
};

/* Every change ends here: it sets the stop flags and wakes whoever waits. */
static void announce_and_unlock(struct crew *crew)
{
    for (struct seat *seat = crew->seats; seat < crew->seats + crew->size; seat++) {
        seat->slot.stop = crew->is_stopping || (crew->workshop->draining && seat->phase <= SEAT_WAITING) ||
                          (seat->is_unwanted && seat->phase != SEAT_SENDING);
        if (seat->slot.stop)
            runner_wake(seat->slot.runner);
    }
    g_cond_broadcast(&crew->changed);
    g_mutex_unlock(&crew->mutex);
}

static int count_seats(const struct crew *crew, enum seat_phase phase, bool only_alone)
{
    int count = 0;
    for (const struct seat *seat = crew->seats; seat < crew->seats + crew->size; seat++)
        count += seat->phase == phase && (seat->is_alone || !only_alone);
    return count;
}

/* Others give way to a job that waits to be alone, or it might wait for ever. */
static bool may_start(const struct crew *crew, const struct seat *seat)
{
    if (seat->is_alone)
        return count_seats(crew, SEAT_WORKING, false) == 0;
    return count_seats(crew, SEAT_WORKING, true) + count_seats(crew, SEAT_WAITING, true) == 0;
}

void crew_begin(struct crew *crew, struct seat *seat, const json_t *job)
{
    int64_t gap_ms = json_get_int(job, "lease_ms", DEFAULT_LEASE_MS) / RENEWALS_PER_LEASE;
    g_mutex_lock(&crew->mutex);
    seat->phase = SEAT_WAITING;
    seat->job_path = g_strdup_printf("/api/v1/jobs/%" G_GINT64_FORMAT, json_get_int(job, "id", 0));
    seat->lease = g_strdup(json_get_text(job, "lease", ""));
    seat->renew_every_us = CLAMP(gap_ms, SHORTEST_RENEWAL_GAP_MS, LONGEST_RENEWAL_GAP_MS) * 1000;
    seat->renew_at_us = g_get_monotonic_time() + seat->renew_every_us;
    seat->is_alone = json_get_bool(job, "alone");
    seat->concurrency = 1;
    g_cond_broadcast(&crew->changed);
    while (!seat->slot.stop && !may_start(crew, seat))
        g_cond_wait(&crew->changed, &crew->mutex);
    if (!seat->slot.stop) {
        seat->phase = SEAT_WORKING;
        int working = count_seats(crew, SEAT_WORKING, false);
        for (struct seat *other = crew->seats; other < crew->seats + crew->size; other++)
            if (other->phase == SEAT_WORKING)
                other->concurrency = MAX(other->concurrency, working);
    }
    g_mutex_unlock(&crew->mutex);
}

int crew_finish(struct crew *crew, struct seat *seat)
{
    g_mutex_lock(&crew->mutex);
    seat->phase = SEAT_SENDING;
    int concurrency = seat->concurrency;
    announce_and_unlock(crew);
    return concurrency;
}

void crew_forget(struct crew *crew, struct seat *seat)
{
    g_mutex_lock(&crew->mutex);
    seat->phase = SEAT_IDLE;
    seat->is_unwanted = false;
    g_clear_pointer(&seat->job_path, g_free);
    g_clear_pointer(&seat->lease, g_free);
    crew->idle_since_us = g_get_monotonic_time();
    announce_and_unlock(crew);
}

void crew_drain(struct crew *crew)
{
    g_mutex_lock(&crew->mutex);
    crew->workshop->draining = true;
    announce_and_unlock(crew);
}

void crew_stop(struct crew *crew)
{
    g_mutex_lock(&crew->mutex);
    crew->workshop->draining = true;
    crew->is_stopping = true;
    announce_and_unlock(crew);
}

void crew_dismiss(struct crew *crew)
{
    g_mutex_lock(&crew->mutex);
    crew->is_dismissed = true;
    announce_and_unlock(crew);
}

/* Called with the mutex, which it lets go. A daemon that does not answer may be back before the lease ends. */
static void renew_and_unlock(struct crew *crew, struct seat *seat)
{
    char *path = g_strconcat(seat->job_path, "/renew", NULL);
    json_t *body = json_pack("{ss}", "lease", seat->lease), *reply = NULL;
    struct api_call call = {"POST", path, .body = body, .cancel = &crew->is_dismissed,
                            .silence_s = MAX((double)seat->renew_every_us / G_USEC_PER_SEC, LEAST_SILENCE_S)};
    seat->renew_at_us = g_get_monotonic_time() + seat->renew_every_us;
    g_mutex_unlock(&crew->mutex);

    struct api_client *client = crew->workshop->client;
    struct error err;
    bool is_unwanted = client->call(&reply, client, &call, &err) == 0
                           ? json_get_bool(reply, "stop")
                           : err.code != ERR_TRANSIENT && err.code != ERR_INTERNAL;
    g_mutex_lock(&crew->mutex);
    if (is_unwanted && g_strcmp0(seat->lease, json_get_text(body, "lease", "")) == 0)
        seat->is_unwanted = true;
    announce_and_unlock(crew);
    json_decref(reply);
    json_decref(body);
    g_free(path);
}

static struct seat *next_to_renew(const struct crew *crew)
{
    struct seat *next = NULL;
    for (struct seat *seat = crew->seats; seat < crew->seats + crew->size; seat++)
        if (seat->phase != SEAT_IDLE && (!next || seat->renew_at_us < next->renew_at_us))
            next = seat;
    return next;
}

void *crew_renew_leases(void *data)
{
    struct crew *crew = data;
    int64_t idle_limit_us = (int64_t)(crew->workshop->options.idle_exit_s * G_USEC_PER_SEC);
    g_mutex_lock(&crew->mutex);
    while (!crew->is_dismissed) {
        struct seat *seat = next_to_renew(crew);
        int64_t due_us = seat ? seat->renew_at_us : crew->idle_since_us + idle_limit_us;
        if (!seat && (!idle_limit_us || crew->workshop->draining)) {
            g_cond_wait(&crew->changed, &crew->mutex);
        } else if (g_get_monotonic_time() < due_us) {
            g_cond_wait_until(&crew->changed, &crew->mutex, due_us);
        } else {
            if (seat) {
                renew_and_unlock(crew, seat);
            } else {
                crew->workshop->draining = true;
                announce_and_unlock(crew);
            }
            g_mutex_lock(&crew->mutex);
        }
    }
    g_mutex_unlock(&crew->mutex);
    return NULL;
}
