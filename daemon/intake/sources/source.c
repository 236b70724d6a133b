#include "daemon/intake/sources/source.h"

#include <openssl/crypto.h>
#include <string.h>

#include "base/branches.h"
#include "base/log.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/projects.h"
#include "daemon/intake/sources/queue.h"

enum { LEAST_WAKE_GAP_S = 15, MAX_SKIPPED_SHOWN = 10 };

static const struct adapter *const adapters[] = {
    [SOURCE_GITHUB] = &adapter_github, [SOURCE_AZURE] = &adapter_azure, [SOURCE_JENKINS] = &adapter_jenkins};

static const struct field backoff_fields[] = FIELDS(struct backoff, not_before_ms, failures);

static void source_clear(void *source)
{
    g_free(((struct source *)source)->name);
}

static char *name_of(const struct source_config *settings)
{
    const char *place = strstr(settings->endpoint.url, "://") + strlen("://"),
               *repository = settings->repository;
    int length = (int)strlen(place) - g_str_has_suffix(place, "/");
    return g_strdup_printf("%.*s%s%s", length, place, repository ? "/" : "", repository ? repository : "");
}

static void add_sources(GArray *sources, const struct config *config, const struct project *project)
{
    guint first = sources->len;
    ARRAY_EACH (struct source_config, settings, project->sources) {
        struct source source = {adapters[settings->kind], config, project, settings, name_of(settings)};
        for (guint i = first; i < sources->len; i++)
            source.repeated |= strcmp(g_array_index(sources, struct source, i).name, source.name) == 0;
        g_array_append_val(sources, source);
    }
}

GArray *sources_configured(const struct config *config, const char *project)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(struct source));
    g_array_set_clear_func(sources, source_clear);
    ARRAY_EACH (struct project, each, config->projects)
        if (!project || strcmp(each->name, project) == 0)
            add_sources(sources, config, each);
    return sources;
}

struct remote_options source_remote_options(const struct source *source, const atomic_bool *cancel)
{
    return (struct remote_options){&source->settings->endpoint,
                                   source->config->folder,
                                   source->adapter->auth,
                                   source->adapter->headers,
                                   .cancel = cancel,
                                   .repository = source->settings->repository,
                                   .app_needs = source->adapter->app_needs};
}

bool source_wants_passes(const struct source *source, const struct polled_run *run)
{
    return source->settings->passes && !run->pull_request &&
           (!run->branch || branches_include(source->project->branches, run->branch));
}

const char *source_branch(const char *ref)
{
    static const char *const prefixes[] = {"refs/heads/", "refs/remotes/origin/", "origin/"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(ref, prefixes[i]))
            return ref + strlen(prefixes[i]);
    return ref;
}

static char *signature_of(FILE *body, const char *secret)
{
    GHmac *hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret));
    guchar block[BUFSIZ];
    rewind(body);
    for (size_t size; (size = fread(block, 1, sizeof block, body)) > 0;)
        g_hmac_update(hmac, block, (gssize)size);
    char *signature = g_strconcat("sha256=", g_hmac_get_string(hmac), NULL);
    g_hmac_unref(hmac);
    return signature;
}

bool source_has_signed(const struct source *source, FILE *body, const char *signature)
{
    char *secret = NULL;
    struct error err;
    if (!body || !signature)
        return false;
    if (remote_secret(&secret, &source->settings->webhook_secret, "webhook_secret", source->config->folder,
                      &err) < 0)
        log_line(LOG_WARNING, "source %s: %s", source->name, err.message);
    char *expected = secret ? signature_of(body, secret) : NULL;
    bool same = expected && strlen(signature) == strlen(expected) &&
                CRYPTO_memcmp(signature, expected, strlen(expected)) == 0;
    g_free(expected);
    g_free(secret);
    return same;
}

bool source_load(struct source_state *out, struct db *db, const struct source *source)
{
    *out = (struct source_state){0};
    const json_t *backoffs = NULL;
    struct db_result *row = db_query(
        db,
        "SELECT s.id, configured_at, since, listed_at, swept_at, deep_swept_at, due_at, sweep_from, sweep_to, asked,"
        " busy, backoffs FROM sources s JOIN projects p ON p.id = project_id WHERE p.name = ? AND s.name = ?",
        source->project->name, source->name);
    bool found = db_next(row, &out->id, &out->configured_at, &out->since, &out->listed_at, &out->swept_at,
                         &out->deep_swept_at, &out->due_at, &out->sweep_from, &out->sweep_to, &out->asked,
                         &out->busy, &backoffs);
    record_decode(&out->backoff, backoff_fields, json_array_get(backoffs, 0));
    record_decode(&out->helix_backoff, backoff_fields, json_array_get(backoffs, 1));
    db_result_free(row);
    return found;
}

json_t *source_view(struct db *db, const struct source *source)
{
    struct source_state state;
    int64_t id = !source->repeated && source_load(&state, db, source) ? state.id : 0;
    json_t *view = db_row(
        db,
        "SELECT ?2 AS project, ?3 AS kind, ?4 AS name, listed_at AS polled_at, since, sweep_to AS sweeping_at,"
        " coalesce(asked, 0) > 0 AS \"polling:bool\","
        " nullif(max((backoffs ->> '$[0].not_before_ms') / 1000, unixepoch()), unixepoch()) AS paused_until,"
        " (SELECT count(*) FROM source_runs WHERE source_id = ?1) AS runs,"
        " (SELECT count(*) FROM source_runs WHERE source_id = ?1 AND waiting) AS waiting,"
        " (SELECT count(*) FROM source_files f CROSS JOIN source_runs r ON r.id = run_id"
        "  WHERE skipped IS NOT NULL AND source_id = ?1) AS skipped,"
        " coalesce(?5, error, (SELECT format('%s %s: %s', run ->> 'pipeline', run ->> 'id', error) FROM source_runs"
        "  WHERE source_id = ?1 AND waiting AND tries > 0 LIMIT 1)) AS error"
        " FROM (SELECT 1) LEFT JOIN sources ON id = ?1",
        id, source->project->name, source_kind_names[source->settings->kind], source->name,
        source->repeated ? "the project lists it twice, and only the first is polled" : NULL);
    json_object_set_new(
        view, "last_skipped",
        db_rows(db,
                "SELECT format('%s %s', r.run ->> 'pipeline', r.run ->> 'id') AS run,"
                " r.run ->> 'url' AS url, f.name AS file, skipped AS why"
                " FROM source_files f CROSS JOIN source_runs r ON r.id = run_id"
                " WHERE skipped IS NOT NULL AND source_id = ? ORDER BY finished_at DESC, f.key LIMIT ?",
                id, MAX_SKIPPED_SHOWN));
    return view;
}

int64_t source_intern(struct db *db, const struct source *source)
{
    int64_t project = project_id(db, source->project->name), now = time(NULL);
    int64_t since = now - (int64_t)source->settings->backfill_s;
    db_exec(
        db,
        "INSERT INTO sources (project_id, name, configured_at, since, swept_at, deep_swept_at, sweep_from,"
        " sweep_to) VALUES (?1, ?2, ?3, ?4, ?3, ?3, ?5, ?3) ON CONFLICT DO NOTHING",
        project, source->name, now, since, MAX(MIN(since, now - source->adapter->lookback_s), 0));
    return db_int(db, "SELECT id FROM sources WHERE project_id = ? AND name = ?", project, source->name);
}

void source_ask_poll(struct db *db, const struct source *source)
{
    int64_t id = source_intern(db, source);
    db_exec(db, "UPDATE sources SET asked = asked + 1, due_at = 0 WHERE id = ?", id);
    queue_hurry(db, id);
}

void source_ask_backfill(struct db *db, const struct source *source, int64_t since)
{
    int64_t id = source_intern(db, source);
    /* A run that finished just after that time began before it. */
    int64_t from = MAX(since - MIN(source->adapter->lookback_s, SECONDS_PER_DAY), 0);
    db_exec(
        db,
        "UPDATE sources SET since = min(since, ?), sweep_from = iif(sweep_to IS NULL, ?2, min(sweep_from, ?2)),"
        " sweep_to = unixepoch() WHERE id = ?",
        since, from, id);
    queue_retry_skipped(db, id, since);
    source_ask_poll(db, source);
}

void source_wake(struct db *db, const struct source *source)
{
    db_exec(db, "UPDATE sources SET due_at = min(due_at, coalesce(listed_at, 0) + ?) WHERE id = ?",
            LEAST_WAKE_GAP_S, source_intern(db, source));
}

void source_begin_turn(struct db *db, const struct source *source, bool will_list)
{
    db_exec(db, "UPDATE sources SET busy = 1, due_at = iif(?, unixepoch() + ?, due_at) WHERE id = ?",
            will_list, MAX((int64_t)source->settings->interval_s, 1), source->state.id);
}

bool source_end_turn(struct db *db, const struct source *source, bool has_work_left, const char *trouble)
{
    bool differs = db_int(db, "SELECT error IS NOT ? FROM sources WHERE id = ?", trouble, source->state.id);
    /* After a passing trouble, the source is due again as soon as the service may be called. */
    bool again = trouble && source->client.backoff.not_before_ms > clock_now_ms();
    json_t *backoffs = json_pack("[oo]", record_encode(&source->client.backoff, backoff_fields),
                                 record_encode(&source->helix.backoff, backoff_fields));
    db_exec(
        db,
        "UPDATE sources SET busy = ?, asked = asked - ?, due_at = iif(?, 0, due_at), error = ?, backoffs = ?"
        " WHERE id = ?",
        has_work_left, has_work_left ? 0 : source->state.asked, again, trouble, backoffs, source->state.id);
    json_decref(backoffs);
    return differs;
}

void source_note_listed(struct db *db, const struct source *source, int64_t now)
{
    db_exec(db, "UPDATE sources SET listed_at = ? WHERE id = ?", now, source->state.id);
}

void source_begin_sweep(struct db *db, const struct source *source, int64_t from, int64_t now, bool deep)
{
    db_exec(db,
            "UPDATE sources SET sweep_from = ?, sweep_to = ?2, swept_at = ?2, deep_swept_at = ?"
            " WHERE id = ? AND sweep_to IS NULL",
            from, now, deep ? now : source->state.deep_swept_at, source->state.id);
}

void source_advance_sweep(struct db *db, const struct source_state *before, int64_t to)
{
    db_exec(db,
            "UPDATE sources SET sweep_to = iif(?1 >= sweep_from, ?1, NULL)"
            " WHERE id = ? AND sweep_from = ? AND sweep_to = ? AND since = ?",
            to, before->id, before->sweep_from, before->sweep_to, before->since);
}

void sources_scrub(struct db *db, const struct db_filter *text)
{
    db_filter_column(db, "sources", "error", text);
    queue_scrub(db, text);
}
