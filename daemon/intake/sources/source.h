/* One CI service of one project. This is the only writer of the table `sources`. */
#pragma once

#include "daemon/common/app/app.h"
#include "daemon/intake/sources/adapter.h"
#include "daemon/intake/sources/client.h"

/* A source's row. The migration that made the table explains each column. */
struct source_state {
    int64_t id;
    int64_t configured_at, since;
    int64_t listed_at, swept_at, deep_swept_at, due_at;
    int64_t sweep_from, sweep_to; /* sweep_to is 0 between sweeps */
    int64_t asked;
    bool busy;
    struct backoff backoff, helix_backoff;
};

struct source {
    const struct adapter *adapter;
    const struct config *config;
    const struct project *project;
    const struct source_config *settings;
    char *name;    /* its URL and repository, by which its row is found */
    bool repeated; /* an earlier source of the project has the same name, so this one is not polled */

    /* Set for a turn of the poller. */
    struct app *app;
    struct source_state state; /* as it was when the turn began */
    struct source_client client, helix;
};

/* Those of one project or, for NULL, of all, as struct source. They borrow config. */
GArray *sources_configured(const struct config *config, const char *project);

/* How to reach its service. They lack a backoff. */
struct remote_options source_remote_options(const struct source *source, const atomic_bool *cancel);
/* Whether the run's passes count towards a rate, and the operator wants them. */
bool source_wants_passes(const struct source *source, const struct polled_run *run);
/* A branch's name without the prefixes that services put before it. Points into ref. */
const char *source_branch(const char *ref);
/* Whether signature, which may be NULL, is GitHub's X-Hub-Signature-256 of body under the source's webhook secret.
 * Never true if the source has no secret. */
bool source_has_signed(const struct source *source, FILE *body, const char *signature);

/* False, with zeros in *out, if the source has no row yet. */
bool source_load(struct source_state *out, struct db *db, const struct source *source);
/* The source's progress and its troubles, as `heisen sources --json` prints them. */
json_t *source_view(struct db *db, const struct source *source);

/* For all that follows, db is the writer. */

/* The id of its row, which is created on first use. */
int64_t source_intern(struct db *db, const struct source *source);

/* Cleans the stored errors of every source, run and file. */
void sources_scrub(struct db *db, const struct db_filter *text);

/* For a person, who waits until the source's view no longer says "polling". */
void source_ask_poll(struct db *db, const struct source *source);
void source_ask_backfill(struct db *db, const struct source *source, int64_t since);
/* For a webhook: polls soon, but not so often that a busy repository's deliveries spend the rate limit. */
void source_wake(struct db *db, const struct source *source);

/* For the poller. A turn that will list runs sets the time of the next one first, so that a webhook or a person
 * that asks meanwhile is not lost. */
void source_begin_turn(struct db *db, const struct source *source, bool will_list);
/* trouble is NULL if there was none. Returns whether it differs from that of the turn before. */
bool source_end_turn(struct db *db, const struct source *source, bool has_work_left, const char *trouble);
void source_note_listed(struct db *db, const struct source *source, int64_t now);
/* Does nothing while an earlier sweep is unfinished. */
void source_begin_sweep(struct db *db, const struct source *source, int64_t from, int64_t now, bool deep);
/* The sweep in `before` has come back as far as `to`. Does nothing if a backfill has been asked for meanwhile. */
void source_advance_sweep(struct db *db, const struct source_state *before, int64_t to);
