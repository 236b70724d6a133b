/* GitHub and Jenkins list runs by when they began, so a slow run, or a rerun, changes behind any cursor. Each poll
 * therefore lists the last few hours again, and sweeps go further back, less often. All of them count from when
 * they were last made, so a time of not running leaves no gap. Listing a run twice does no harm.
 *
 * A sweep goes from new to old and stores how far it has come. A backfill is a sweep that goes back further. */
#include "daemon/intake/sources/poller.h"

#include <unistd.h>

#include "base/log.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/store/owner.h"
#include "daemon/intake/sources/import.h"
#include "daemon/intake/sources/queue.h"

enum {
    HOUR_S = 3600,
    POLL_DEPTH_S = 6 * HOUR_S,
    SWEEP_INTERVAL_S = HOUR_S,
    SWEEP_DEPTH_S = 2 * SECONDS_PER_DAY,
    DEEP_SWEEP_INTERVAL_S = SECONDS_PER_DAY,
    SLACK_S = 15 * 60, /* for clocks that differ, and listings that lag */
    TURN_MS = 20 * 1000,
};

/* Where a listing starts that is to reach depth_s behind the one made at last_at. */
static int64_t start_of_listing(const struct source *source, int64_t last_at, int64_t depth_s)
{
    return last_at - MIN(depth_s, source->adapter->lookback_s) - SLACK_S;
}

/* Queues the newest part of the span, and lowers *to to what is left: below from, if nothing is. */
static int list_part(struct source *source, int64_t from, int64_t *to, struct error *err)
{
    struct run_listing listing = {source, from, *to, json_array()};
    int rc = source->adapter->list(&listing, err);
    if (rc == 0) {
        struct db *db = store_write(source->app->store);
        queue_add(db, &listing);
        rc = store_end(source->app->store, db, 0, err);
    }
    /* Other runs may share the second at which it stopped. */
    if (rc == 0)
        *to = listing.cut_at ? MIN(listing.cut_at + 1, *to - 1) : from - 1;
    json_decref(listing.runs);
    return rc;
}

static void sweep_if_due(struct db *db, const struct source *source, int64_t now)
{
    const struct source_state *state = &source->state;
    if (now - state->deep_swept_at >= DEEP_SWEEP_INTERVAL_S) {
        queue_shrink(db, state->id);
        source_begin_sweep(db, source, start_of_listing(source, state->deep_swept_at, INT64_MAX), now, true);
    } else if (now - state->swept_at >= SWEEP_INTERVAL_S) {
        source_begin_sweep(db, source, start_of_listing(source, state->swept_at, SWEEP_DEPTH_S), now, false);
    }
}

static int list_recent(struct source *source, struct error *err)
{
    struct store *store = source->app->store;
    int64_t now = time(NULL), to = now + SLACK_S;
    int64_t from =
        start_of_listing(source, MAX(source->state.listed_at, now - SWEEP_INTERVAL_S), POLL_DEPTH_S);
    while (to >= from)
        if (list_part(source, from, &to, err) < 0)
            return -1;
    struct db *db = store_write(store);
    source_note_listed(db, source, now);
    sweep_if_due(db, source, now);
    return store_end(store, db, 0, err);
}

/* 1 if there was a sweep to go on with; otherwise 0, or -1. */
static int continue_sweep(struct source *source, struct error *err)
{
    struct store *store = source->app->store;
    struct source_state latest;
    struct db *db = store_read(store);
    source_load(&latest, db, source);
    if (store_end(store, db, 0, err) < 0)
        return -1;
    source->state.since = latest.since; /* a backfill lowers it */
    int64_t to = latest.sweep_to;
    if (!to)
        return 0;
    if (list_part(source, latest.sweep_from, &to, err) < 0)
        return -1;
    db = store_write(store);
    source_advance_sweep(db, &latest, to);
    return store_end(store, db, 0, err) < 0 ? -1 : 1;
}

static bool wants_listing(const struct source *source)
{
    return source->state.due_at <= time(NULL);
}

/* 1 if the time ran out with work left; otherwise 0, or -1. */
static int work(struct source *source, const atomic_bool *stopping, struct error *err)
{
    if (client_open(&source->client, source_remote_options(source, stopping), err) < 0)
        return -1;
    int64_t end_ms = clock_now_ms() + TURN_MS;
    int rc = wants_listing(source) && list_recent(source, err) < 0 ? -1 : 1;
    while (rc > 0 && !*stopping && clock_now_ms() < end_ms)
        if ((rc = import_next_run(source, err)) == 0 && !source->client.scarce)
            rc = continue_sweep(source, err);
    client_close(&source->client);
    client_close(&source->helix);
    return rc;
}

static int take_turn(struct source *source, const atomic_bool *stopping, struct error *err)
{
    struct store *store = source->app->store;
    source->client.backoff = source->state.backoff;
    source->helix.backoff = source->state.helix_backoff;
    struct db *db = store_write(store);
    source_begin_turn(db, source, wants_listing(source));
    if (store_end(store, db, 0, err) < 0)
        return -1;
    struct error trouble;
    int result = work(source, stopping, &trouble);
    result = *stopping ? 1 : result;
    db = store_write(store);
    if (source_end_turn(db, source, result > 0, result < 0 ? trouble.message : NULL) && result < 0)
        log_line(LOG_WARNING, "source %s: %s", source->name, trouble.message);
    return store_end(store, db, 0, err);
}

static bool is_due(const struct poller *poller, const struct source *source)
{
    if (source->state.asked)
        return true;
    return !poller->only_asked && source->state.backoff.not_before_ms <= clock_now_ms() &&
           (source->state.busy || wants_listing(source));
}

static int load_state(struct source *source, struct error *err)
{
    struct store *store = source->app->store;
    struct db *db = store_read(store);
    bool found = source_load(&source->state, db, source);
    int rc = store_end(store, db, 0, err);
    if (rc < 0 || found)
        return rc;
    db = store_write(store);
    source_intern(db, source);
    source_load(&source->state, db, source);
    return store_end(store, db, 0, err);
}

int poller_round(void *data, const atomic_bool *stopping, struct error *err)
{
    struct poller *poller = data;
    struct config *config = app_config(poller->app);
    GArray *sources = sources_configured(config, NULL);
    int rc = 0;
    if (!sources->len) {
        poller_clear(poller);
    } else if (!poller->has_claim) {
        poller->has_claim = owner_claim(&poller->claim, poller->app->store, OWNER_SOURCES, err) == 0;
        rc = poller->has_claim || err->code == ERR_CONFLICT ? 0 : -1;
    }
    for (guint i = 0; rc == 0 && poller->has_claim && i < sources->len && !*stopping; i++) {
        struct source *source = &g_array_index(sources, struct source, i);
        source->app = poller->app;
        if (!source->repeated && (rc = load_state(source, err)) == 0 && is_due(poller, source))
            rc = take_turn(source, stopping, err);
    }
    g_array_unref(sources);
    config_unref(config);
    return rc;
}

void poller_clear(struct poller *poller)
{
    if (poller->has_claim)
        close(poller->claim);
    poller->has_claim = false;
}
