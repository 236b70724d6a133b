/* GitHub and Jenkins list runs by when they began, so a slow run, or a rerun, changes behind any cursor. Each poll
 * therefore lists the last few hours again, and sweeps go further back, less often. All of them count from when
 * they were last made, so a time of not running leaves no gap. Listing a run twice does no harm.
 *
 * A sweep goes from new to old and stores how far it has come. A backfill is a sweep that goes back further. */
#include "daemon/intake/sources/poller.h"

#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/store/owner.h"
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

static int64_t reach(const struct source *source, int64_t last_at, int64_t depth_s)
{
    return last_at - MIN(depth_s, source->adapter->lookback_s) - SLACK_S;
}

/* Queues the newest part of the span, and lowers *to to what is left: below from, if nothing is. */
static int list_part(struct source *source, int64_t from, int64_t *to, struct error *err)
{
    struct listing listing = {from, *to, json_array()};
    int rc = source->adapter->list(&listing, source, err);
    if (rc == 0) {
        struct db *db = store_write(source->app->store);
        queue_add(db, source, listing.runs);
        rc = store_end(source->app->store, db, 0, err);
    }
    /* Other runs may share the second at which it stopped. */
    if (rc == 0)
        *to = listing.cut_at ? MIN(listing.cut_at + 1, *to - 1) : from - 1;
    json_decref(listing.runs);
    return rc;
}

static void begin_sweep(struct db *db, const struct source *source, const json_t *row, int64_t now)
{
    int64_t swept_at = json_get_int(row, "swept_at", 0),
            deep_swept_at = json_get_int(row, "deep_swept_at", 0);
    bool deep = now - deep_swept_at >= DEEP_SWEEP_INTERVAL_S;
    if (deep)
        queue_shrink(db, source->id);
    if (deep || now - swept_at >= SWEEP_INTERVAL_S)
        db_exec(db,
                "UPDATE sources SET sweep_from = ?, sweep_to = ?2, swept_at = ?2, deep_swept_at = ?"
                " WHERE id = ? AND sweep_to IS NULL",
                deep ? reach(source, deep_swept_at, INT64_MAX) : reach(source, swept_at, SWEEP_DEPTH_S), now,
                deep ? now : deep_swept_at, source->id);
}

static int list_recent(struct source *source, const json_t *row, struct error *err)
{
    struct store *store = source->app->store;
    int64_t now = time(NULL), to = now + SLACK_S;
    int64_t from =
        reach(source, MAX(json_get_int(row, "listed_at", 0), now - SWEEP_INTERVAL_S), POLL_DEPTH_S);
    while (to >= from)
        if (list_part(source, from, &to, err) < 0)
            return -1;
    struct db *db = store_write(store);
    db_exec(db, "UPDATE sources SET listed_at = ? WHERE id = ?", now, source->id);
    begin_sweep(db, source, row, now);
    return store_end(store, db, 0, err);
}

/* 1 if there was a sweep to go on with; otherwise 0, or -1. */
static int continue_sweep(struct source *source, struct error *err)
{
    struct store *store = source->app->store;
    struct db *db = store_read(store);
    json_t *row = source_row(db, source);
    int64_t from = json_get_int(row, "sweep_from", 0), was = json_get_int(row, "sweep_to", 0), to = was;
    source->since = json_get_int(row, "since", 0);
    json_decref(row);
    if (store_end(store, db, 0, err) < 0 || (was && list_part(source, from, &to, err) < 0))
        return -1;
    if (!was)
        return 0;
    /* Unless a backfill has been asked for meanwhile. */
    db = store_write(store);
    db_exec(db,
            "UPDATE sources SET sweep_to = iif(?1 >= sweep_from, ?1, NULL)"
            " WHERE id = ? AND sweep_from = ? AND sweep_to = ? AND since = ?",
            to, source->id, from, was, source->since);
    return store_end(store, db, 0, err) < 0 ? -1 : 1;
}

static bool wants_listing(const json_t *row)
{
    return json_get_int(row, "due_at", 0) <= time(NULL);
}

/* 1 if the time ran out with work left; otherwise 0, or -1. */
static int work(struct source *source, const json_t *row, const atomic_bool *stopping, struct error *err)
{
    struct remote_options options = {&source->settings->endpoint, source->config->folder,
                                     source->adapter->auth, source->adapter->headers, .cancel = stopping};
    if (client_open(&source->client, options, err) < 0)
        return -1;
    int64_t end_ms = clock_now_ms() + TURN_MS;
    int rc = wants_listing(row) && list_recent(source, row, err) < 0 ? -1 : 1;
    while (rc > 0 && !*stopping && clock_now_ms() < end_ms)
        if ((rc = queue_read_next(source, err)) == 0 && !source->client.scarce)
            rc = continue_sweep(source, err);
    client_close(&source->client);
    client_close(&source->helix);
    return rc;
}

static void take_up(struct source *source, const json_t *row)
{
    source->id = json_get_int(row, "id", 0);
    source->configured_at = json_get_int(row, "configured_at", 0);
    source->since = json_get_int(row, "since", 0);
    const json_t *pauses = json_object_get(row, "pauses");
    struct client *clients[] = {&source->client, &source->helix};
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
        clients[i]->backoff = (struct backoff){json_get_int(json_array_get(pauses, i), "not_before_ms", 0),
                                               json_get_int(json_array_get(pauses, i), "failures", 0)};
}

static json_t *backoff_json(const struct backoff *backoff)
{
    return json_pack("{s:I,s:I}", "not_before_ms", (json_int_t)backoff->not_before_ms, "failures",
                     (json_int_t)backoff->failures);
}

/* The next poll is timed before this one lists, so that a webhook or a person that asks meanwhile is not lost. */
static int begin_turn(const struct source *source, const json_t *row, struct error *err)
{
    struct db *db = store_write(source->app->store);
    db_exec(db, "UPDATE sources SET busy = 1, due_at = iif(?, unixepoch() + ?, due_at) WHERE id = ?",
            wants_listing(row), MAX((int64_t)source->settings->interval_s, 1), source->id);
    return store_end(source->app->store, db, 0, err);
}

static int end_turn(const struct source *source, const json_t *row, int result, const struct error *trouble,
                    struct error *err)
{
    const char *message = result < 0 ? trouble->message : NULL;
    if (message && strcmp(message, json_get_text(row, "error", "")) != 0)
        log_line(LOG_WARNING, "source %s: %s", source->name, message);
    /* After trouble that passes, it starts again as soon as the service may be called. */
    bool again = message && source->client.backoff.not_before_ms > clock_now_ms();
    json_t *backoffs =
        json_pack("[oo]", backoff_json(&source->client.backoff), backoff_json(&source->helix.backoff));
    struct db *db = store_write(source->app->store);
    db_exec(
        db,
        "UPDATE sources SET busy = ?, asked = asked - ?, due_at = iif(?, 0, due_at), error = ?, backoffs = ?"
        " WHERE id = ?",
        result > 0, result > 0 ? 0 : json_get_int(row, "asked", 0), again, message, backoffs, source->id);
    json_decref(backoffs);
    return store_end(source->app->store, db, 0, err);
}

static bool is_due(const struct poller *poller, const struct source *source, const json_t *row)
{
    if (json_get_bool(row, "asked"))
        return true;
    return !poller->only_asked && source->client.backoff.not_before_ms <= clock_now_ms() &&
           (json_get_bool(row, "busy") || wants_listing(row));
}

static int load_row(json_t **row, const struct source *source, struct error *err)
{
    struct store *store = source->app->store;
    struct db *db = store_read(store);
    *row = source_row(db, source);
    if (store_end(store, db, 0, err) < 0 || *row)
        return *row ? 0 : -1;
    db = store_write(store);
    source_intern(db, source);
    *row = source_row(db, source);
    return store_end(store, db, 0, err);
}

static int visit(const struct poller *poller, struct source *source, const atomic_bool *stopping,
                 struct error *err)
{
    json_t *row;
    source->app = poller->app;
    int rc = load_row(&row, source, err);
    take_up(source, row);
    if (rc == 0 && is_due(poller, source, row) && (rc = begin_turn(source, row, err)) == 0) {
        struct error trouble;
        int result = work(source, row, stopping, &trouble);
        rc = end_turn(source, row, *stopping ? 1 : result, &trouble, err);
    }
    json_decref(row);
    return rc;
}

int poller_round(struct poller *poller, const atomic_bool *stopping, struct error *err)
{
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
        rc = source->repeated ? 0 : visit(poller, source, stopping, err);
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
