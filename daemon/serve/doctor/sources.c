/* The poller keeps each source's troubles, so this spends none of a service's rate limit. */
#include <inttypes.h>

#include "core/plural.h"
#include "daemon/intake/sources/source.h"
#include "daemon/serve/doctor/checks.h"

static int read_secret(const struct source *source, const struct secret_place *place, const char *name,
                       struct error *err)
{
    char *secret = NULL;
    int rc = remote_secret(&secret, place, name, source->config->folder, err);
    g_free(secret);
    return rc;
}

static void check_source(struct examination *exam, const struct source *source, const json_t *view)
{
    const json_t *skipped = json_array_get(json_object_get(view, "last_skipped"), 0);
    struct error why;
    if (read_secret(source, &source->settings->endpoint.token, "token", &why) < 0 ||
        read_secret(source, &source->settings->webhook_secret, "webhook_secret", &why) < 0 ||
        read_secret(source, &source->settings->helix.token, "token", &why) < 0)
        examination_add(exam, FINDING_PROBLEM, EXAMINATION_MEND_SECRET, "%s: %s", source->name, why.message);
    else if (json_get_text(view, "error", NULL))
        examination_add(exam, FINDING_PROBLEM,
                        "Check its address and its token's rights, and try again with `heisen sources poll`.",
                        "%s: %s", source->name, json_get_text(view, "error", ""));
    else if (!json_get_int(view, "polled_at", 0))
        examination_add(exam, FINDING_NOTE, "`heisen sources poll` tries it now.",
                        "%s has not been polled yet", source->name);
    else if (!json_get_int(view, "runs", 0))
        examination_add(exam, FINDING_NOTE, "If CI has run lately, check 'pipelines' and 'backfill'.",
                        "%s answers, but has shown no runs", source->name);
    else
        examination_add(exam, FINDING_OK, NULL, "%s answers, and has shown %" PRId64 " run%s", source->name,
                        json_get_int(view, "runs", 0), plural(json_get_int(view, "runs", 0)));
    if (skipped)
        examination_add(exam, FINDING_NOTE, "`heisen sources` lists more.", "%s: %s was skipped: %s",
                        source->name, json_get_text(skipped, "file", ""), json_get_text(skipped, "why", ""));
}

int doctor_check_sources(struct examination *exam, struct error *err)
{
    GArray *sources = sources_configured(exam->config, exam->name);
    struct db *db = store_read(exam->app->store);
    for (guint i = 0; i < sources->len; i++) {
        const struct source *source = &g_array_index(sources, struct source, i);
        json_t *view = source_view(db, source);
        check_source(exam, source, view);
        json_decref(view);
    }
    g_array_unref(sources);
    return store_end(exam->app->store, db, 0, err);
}
