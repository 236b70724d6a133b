#include "daemon/triage/webhooks.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "core/issue/chat.h"
#include "core/signature/redact.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/projects.h"
#include "daemon/common/app/web_address.h"
#include "daemon/common/remote/remote.h"
#include "daemon/common/remote/url.h"
#include "daemon/views/cluster.h"

enum {
    EVENTS_PER_TURN = 20,
    EVENTS_PER_LOOK = 5000,
    TIMEOUT_S = 10,
    MAX_REPLY_BYTES = 1 << 20,
    HEADER_BYTES = 128,
};

/* A row of `webhooks`, during its turn. */
struct turn {
    struct store *store;
    const struct config *config;
    const struct project *project;
    const struct webhook_config *webhook;
    int64_t project_id, event_id;
    struct backoff backoff;
};

/* [[project, webhook]] */
static json_t *configured_names(const struct config *config)
{
    json_t *names = json_array();
    ARRAY_EACH (const struct project, project, config->projects)
        ARRAY_EACH (const struct webhook_config, webhook, project->webhooks)
            json_array_append_new(names, json_pack("[s,s]", project->name, webhook->name));
    return names;
}

static int register_all(struct store *store, const struct config *config, struct error *err)
{
    json_t *names = configured_names(config);
    struct db *db = store_read(store);
    bool agree = db_int(db,
                        "SELECT count(*) = json_array_length(?1) AND count(*) = total((project, name) IN"
                        " (SELECT value ->> 0, value ->> 1 FROM json_each(?1))) FROM webhooks",
                        names);
    int rc = store_end(store, db, 0, err);
    if (rc == 0 && !agree) {
        db = store_write(store);
        db_exec(
            db,
            "DELETE FROM webhooks WHERE (project, name) NOT IN (SELECT value ->> 0, value ->> 1 FROM json_each(?))",
            names);
        db_exec(
            db,
            "INSERT OR IGNORE INTO webhooks (project, name, event_id)"
            " SELECT value ->> 0, value ->> 1, (SELECT coalesce(max(id), 0) FROM events) FROM json_each(?)",
            names);
        rc = store_end(store, db, 0, err);
    }
    json_decref(names);
    return rc;
}

int webhooks_register(struct app *app, struct error *err)
{
    struct config *config = app_config(app);
    int rc = register_all(app->store, config, err);
    config_unref(config);
    return rc;
}

/* *secret may stay NULL. Free both with g_free(), even after an error. No error quotes either. */
static int read_secrets(char **url, char **secret, const struct webhook_config *webhook, const char *folder,
                        struct error *err)
{
    if (remote_secret(url, &webhook->url, "url", folder, err) < 0 ||
        remote_secret(secret, &webhook->secret, "secret", folder, err) < 0)
        return -1;
    char *origin = *url ? url_origin(*url) : NULL;
    int rc = origin
                 ? 0
                 : error_set(err, ERR_INPUT, "expected url_env or url_file to give an http or https address");
    g_free(origin);
    if (rc == 0 && !*secret && webhook->format == WEBHOOK_JSON)
        rc = error_set(err, ERR_INPUT, "expected the key 'secret_env' or 'secret_file', to sign with");
    return rc;
}

int webhook_check(const struct webhook_config *webhook, const struct config *config, struct error *err)
{
    char *url = NULL, *secret = NULL;
    int rc = read_secrets(&url, &secret, webhook, config->folder, err);
    g_free(secret);
    g_free(url);
    return rc;
}

/* The next events that the webhook wants, up to last_id. What a local hunt finds is its user's own. */
static json_t *query_events(struct db *db, const struct turn *turn, int64_t last_id)
{
    return db_rows(
        db,
        "SELECT * FROM (SELECT e.id, ?1 AS project, c.current_id AS cluster, iif(e.kind = 'hunt-finished'"
        "  AND e.detail ->> 'verdict' = 'culprit' AND e.detail ->> 'goal' = 'culprit' AND ?5 GLOB '*\"culprit-found\"*',"
        "  'culprit-found', e.kind) AS kind, e.detail AS \"detail:json\", e.created_at FROM events e"
        "  LEFT JOIN clusters c ON c.id = e.cluster_id WHERE e.id > ?3 AND e.id <= ?4 AND +e.project_id = ?2"
        "  AND e.detail ->> 'origin' IS NOT 'local') WHERE kind IN (SELECT value FROM json_each(?5)) ORDER BY id LIMIT ?6",
        turn->project->name, turn->project_id, turn->event_id, last_id, turn->webhook->events,
        EVENTS_PER_TURN);
}

static void describe_cluster(json_t *event, struct db *db, const struct config *config)
{
    static const char *const keys[] = {"id", "signature", "test", "state", "failures", "owners", "issue"};
    const char *id = json_get_text(event, "cluster", NULL);
    if (!id)
        return;
    char *page = web_address_of_cluster(config, id);
    json_t *summary = cluster_summary(db, id), *cluster = json_pack("{s:s?}", "page", page);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(cluster, keys[i], json_object_get(summary, keys[i]));
    json_object_set_new(event, "cluster", cluster);
    json_decref(summary);
    g_free(page);
}

static void mask(GString *text, const void *known)
{
    char *clean = redact_with_known(text->str, known);
    g_string_assign(text, clean);
    g_free(clean);
}

static char *write_body(const struct turn *turn, const json_t *event)
{
    json_t *clean = json_rewrite(event, mask, secrets_known(&turn->config->command_secrets));
    json_t *message = turn->webhook->format == WEBHOOK_SLACK ? chat_message(clean) : json_incref(clean);
    char *body = json_canonical(message);
    json_decref(message);
    json_decref(clean);
    return body;
}

/* Signed as GitHub signs its own, so that the same code can check both. */
static int post(struct http_reply *reply, const struct turn *turn, const json_t *event, const char *url,
                const char *secret, const atomic_bool *stopping, struct error *err)
{
    char *body = write_body(turn, event), kind[HEADER_BYTES], delivery[HEADER_BYTES], signature[HEADER_BYTES];
    char *digest = secret ? g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)secret,
                                                      strlen(secret), body, -1)
                          : NULL;
    g_snprintf(kind, sizeof kind, "X-Heisen-Event: %s", json_get_text(event, "kind", ""));
    g_snprintf(delivery, sizeof delivery, "X-Heisen-Delivery: %" PRId64, json_get_int(event, "id", 0));
    g_snprintf(signature, sizeof signature, "X-Heisen-Signature-256: sha256=%s", digest ? digest : "");
    const char *headers[] = {"Content-Type: application/json", kind, delivery, digest ? signature : NULL,
                             NULL};
    char *ca_file =
        turn->webhook->ca_file ? g_canonicalize_filename(turn->webhook->ca_file, turn->config->folder) : NULL;
    int rc = http_send(reply,
                       &(struct http_request){"POST", url, headers, body, strlen(body),
                                              .max_reply_bytes = MAX_REPLY_BYTES, .timeout_s = TIMEOUT_S,
                                              .ca_file = ca_file, .cancel = stopping},
                       err);
    g_free(ca_file);
    g_free(digest);
    g_free(body);
    return rc;
}

/* Succeeds if the event needs no further try. One that is too large for its receiver would hold up the rest for good. */
static int deliver(struct turn *turn, const json_t *event, const atomic_bool *stopping, struct error *err)
{
    char *url = NULL, *secret = NULL;
    struct http_reply reply = {0};
    int rc = read_secrets(&url, &secret, turn->webhook, turn->config->folder, err) < 0
                 ? -1
                 : post(&reply, turn, event, url, secret, stopping, err);
    bool paused = rc == 0 && backoff_observe(&turn->backoff, &reply, clock_now_ms());
    if (rc == 0 && reply.status == 413)
        log_line(LOG_WARNING, "webhooks: %s of %s refused event %" PRId64 " as too large",
                 turn->webhook->name, turn->project->name, json_get_int(event, "id", 0));
    else if (rc == 0 && reply.status / 100 != 2)
        rc = error_set(err, ERR_TRANSIENT, "it answered with status %d", reply.status);
    if (rc < 0 && !paused)
        backoff_fail(&turn->backoff, clock_now_ms());
    http_reply_clear(&reply);
    g_free(secret);
    g_free(url);
    return rc;
}

static int save(const struct turn *turn, const char *problem, struct error *err)
{
    struct db *db = store_write(turn->store);
    db_exec(
        db,
        "UPDATE webhooks SET event_id = ?, not_before_ms = ?, failures = ?, problem = ? WHERE project = ? AND name = ?",
        turn->event_id, turn->backoff.not_before_ms, turn->backoff.failures, problem, turn->project->name,
        turn->webhook->name);
    return store_end(turn->store, db, 0, err);
}

static int send_events(struct turn *turn, const json_t *events, int64_t last_id, const atomic_bool *stopping,
                       struct error *err)
{
    JSON_EACH (event, events) {
        struct error why;
        if (*stopping || turn->backoff.not_before_ms > clock_now_ms())
            return 0;
        if (deliver(turn, event, stopping, &why) < 0) {
            if (!*stopping && turn->backoff.failures == 1)
                log_line(LOG_WARNING, "webhooks: %s of %s: %s; it will be tried again", turn->webhook->name,
                         turn->project->name, why.message);
            return *stopping ? 0 : save(turn, why.message, err);
        }
        turn->event_id = json_get_int(event, "id", 0);
        if (save(turn, NULL, err) < 0)
            return -1;
    }
    if (json_array_size(events) || turn->event_id == last_id)
        return 0;
    turn->event_id = last_id;
    return save(turn, NULL, err);
}

static int take_turn(struct turn *turn, const atomic_bool *stopping, struct error *err)
{
    struct db *db = store_read(turn->store);
    struct db_result *row =
        db_query(db,
                 "SELECT event_id, not_before_ms, failures, min(event_id + ?,"
                 " (SELECT coalesce(max(id), 0) FROM events)) FROM webhooks WHERE project = ? AND name = ?",
                 EVENTS_PER_LOOK, turn->project->name, turn->webhook->name);
    int64_t last_id = 0;
    bool is_due =
        db_next(row, &turn->event_id, &turn->backoff.not_before_ms, &turn->backoff.failures, &last_id) &&
        last_id > turn->event_id && turn->backoff.not_before_ms <= clock_now_ms();
    db_result_free(row);
    turn->project_id = project_find(db, turn->project->name);
    json_t *events = is_due ? query_events(db, turn, last_id) : NULL;
    JSON_EACH (event, events)
        describe_cluster(event, db, turn->config);
    int rc = store_end(turn->store, db, 0, err);
    if (rc == 0 && is_due)
        rc = send_events(turn, events, last_id, stopping, err);
    json_decref(events);
    return rc;
}

int webhooks_send(void *app, const atomic_bool *stopping, struct error *err)
{
    struct store *store = ((struct app *)app)->store;
    struct config *config = app_config(app);
    int rc = register_all(store, config, err);
    ARRAY_EACH (const struct project, project, config->projects)
        ARRAY_EACH (const struct webhook_config, webhook, project->webhooks)
            if (rc == 0 && !*stopping)
                rc = take_turn(&(struct turn){store, config, project, webhook}, stopping, err);
    config_unref(config);
    return rc;
}
