#include "daemon/intake/reports/ingest.h"

#include "base/branches.h"
#include "core/signature/redact.h"
#include "daemon/clusters/clusters.h"
#include "daemon/clusters/failed_reports.h"
#include "daemon/clusters/failures.h"
#include "daemon/intake/known/known_set.h"
#include "daemon/intake/reports/repeats.h"
#include "daemon/intake/reports/reports.h"
#include "daemon/intake/reports/reread.h"
#include "daemon/intake/reports/results.h"
#include "daemon/intake/reports/versions.h"

/* Uploads that name neither a run nor a time are of one job only if they come this close together. */
enum { UNNAMED_JOB_S = 10 * 60 };

/* A report on its way into the database. What can be worked out before the writer is taken is here. */
struct delivery {
    const struct intake *intake;
    const struct known_set *known;
    struct report_row row;
    GPtrArray *packed; /* an excerpt for each failure */
    json_t *reply;
};

/* Stored for good, so what goes into it must never change. Free with g_free(). */
static char *identify(const struct intake *intake)
{
    const struct report_origin *origin = intake->origin;
    char *given = intake->given.arch ? platform_name(&intake->given) : NULL;
    json_t *parts =
        json_pack("[s,s?,s?,s?,I,s?,s?,s?,s]", origin->project, origin->commit, origin->job, origin->run,
                  (json_int_t)origin->attempt, given, origin->file, origin->test, intake->report.digest);
    /* With no run named, only these can tell one run from another. */
    if (!origin->run)
        json_array_append_new(parts, json_pack("[I,s?]", (json_int_t)origin->ran_at, origin->url));
    if (origin->stress)
        json_array_append_new(parts, json_text(origin->stress));
    json_t *run = json_pack("[s,s?,s?]", origin->project, origin->commit, origin->run);
    char *run_digest = json_digest(run), *digest = json_digest(parts);
    /* A run's reports come together, and so should lie together in the index. */
    char *identity = g_strdup_printf("%.8s%s", run_digest, digest);
    g_free(digest);
    g_free(run_digest);
    json_decref(run);
    json_decref(parts);
    g_free(given);
    return identity;
}

/* Equal for the uploads of one job. It starts as the report's identity does, and for the same reason. Free with
 * g_free(). */
static char *identify_job(const struct report_origin *origin, const char *identity)
{
    json_t *parts =
        json_pack("[s?,I,b,I,s?]", origin->job, (json_int_t)origin->attempt, origin->pull_request,
                  (json_int_t)(origin->run ? 0 : origin->ran_at), origin->run ? NULL : origin->url);
    json_array_append_new(parts, json_pack("[s,s?,s?]", origin->project, origin->commit, origin->run));
    if (origin->stress)
        json_array_append_new(parts, json_text(origin->stress));
    char *digest = json_digest(parts), *key = g_strdup_printf("%.8s%.16s", identity, digest);
    g_free(digest);
    json_decref(parts);
    return key;
}

static struct job_files files_of_job(const struct report_origin *origin, const struct report_row *row)
{
    return (struct job_files){
        .key = row->job_key,
        .report_ids = origin->job_reports,
        .from = origin->run ? 0 : row->ran_at - UNNAMED_JOB_S,
        .until = origin->run ? INT64_MAX : row->ran_at + UNNAMED_JOB_S,
        .platform = row->platform,
    };
}

static void store_failures(struct db *db, const struct delivery *delivery)
{
    const struct intake *intake = delivery->intake;
    const struct report_row *row = &delivery->row;
    const struct report_origin *origin = intake->origin;
    bool off_branch =
        intake->project && origin->branch && !branches_include(intake->project->branches, origin->branch);
    for (guint i = 0; i < intake->report.failures->len; i++) {
        const struct failure *failure = intake->report.failures->pdata[i];
        struct platform chosen;
        char *platform = intake_platform(&chosen, intake, failure);
        failure_record(db, failure,
                       &(struct sighting){
                           .project_id = row->project_id,
                           .report_id = row->id,
                           .job_key = row->job_key,
                           .rules = intake->rules,
                           .report = &intake->report,
                           .context = &intake->context,
                           .platform = platform,
                           .arch = chosen.arch,
                           .stress = failure->stress,
                           .seen_at = row->ran_at,
                           .huntable = !origin->pull_request && !origin->backfill && !off_branch,
                           .packed = delivery->packed->pdata[i],
                       });
        g_free(platform);
    }
}

/* The reply for a stored report, with today's clusters. */
static json_t *ingest_reply(struct db *db, int64_t report_id)
{
    json_t *reply =
        db_row(db, "SELECT file, id AS report, tests, failed, skipped FROM reports WHERE id = ?", report_id);
    json_object_set_new(reply, "failures", repeats_reported_failures(db, report_id));
    return reply;
}

/* As ingest_reply(), for a report that retention may have deleted in part or whole. */
static json_t *expired_reply(struct db *db, const struct intake *intake, int64_t report_id)
{
    const struct report *report = &intake->report;
    json_t *failures = json_array();
    for (guint i = 0; i < report->failures->len; i++) {
        const struct failure *failure = report->failures->pdata[i];
        struct platform chosen;
        g_free(intake_platform(&chosen, intake, failure));
        char *cluster = signature_cluster(db, intake->origin->project, failure->key);
        json_array_append_new(failures,
                              json_pack("{s:s?,s:s?,s:s,s:s,s:s?,s:O}", "test", failure->test, "cluster",
                                        cluster, "signature", failure->line, "kind", failure->kind, "arch",
                                        chosen.arch, "stress", failure->stress));
        g_free(cluster);
    }
    return json_pack("{s:s?,s:I,s:I,s:I,s:I,s:o}", "file", intake->origin->file, "report",
                     (json_int_t)report_id, "tests", (json_int_t)report->tests, "failed",
                     (json_int_t)report->failed, "skipped", (json_int_t)report->skipped, "failures",
                     failures);
}

static void store_new(struct db *db, struct delivery *delivery)
{
    const struct report_origin *origin = delivery->intake->origin;
    const struct report *report = &delivery->intake->report;
    struct report_row *row = &delivery->row;
    struct job_files job = files_of_job(origin, row);
    GArray *repeats = repeats_begin(db, &job, report->failures);
    json_t *earlier = repeats_earlier_results(db, &job, report->sources);
    reports_insert(db, row, origin, report);
    results_store(db, report,
                  &(struct results_origin){row->project_id, row->id, row->ran_at, row->platform,
                                           origin->pull_request, earlier});
    json_decref(earlier);
    store_failures(db, delivery);
    repeats_finish(repeats, db, row->id);
    failed_reports_add(db, row->id);
    known_set_store(db, delivery->known);
}

static void deliver(struct db *db, void *data)
{
    struct delivery *delivery = data;
    struct report_row *row = &delivery->row;
    json_decref(delivery->reply);
    int64_t expired_id =
        db_int(db, "SELECT report_id FROM expired_reports WHERE identity = ?", row->identity);
    if (expired_id) {
        delivery->reply = expired_reply(db, delivery->intake, expired_id);
        return;
    }
    row->id = db_int(db, "SELECT id FROM reports WHERE identity = ?", row->identity);
    if (!row->id)
        store_new(db, delivery);
    delivery->reply = ingest_reply(db, row->id);
}

static int store_intake(json_t **reply, struct app *app, const struct intake *intake,
                        const struct known_set *known, const json_t *versions, struct error *err)
{
    const struct report_origin *origin = intake->origin;
    struct platform chosen;
    struct report_row row = {.platform = intake_platform(&chosen, intake, NULL),
                             .ran_at = origin->ran_at ? origin->ran_at : time(NULL),
                             .identity = identify(intake),
                             .versions = json_object_size(versions) ? versions : NULL,
                             .url = origin->url ? redact_secrets(origin->url) : NULL};
    row.job_key = origin->job_reports ? NULL : identify_job(origin, row.identity);
    struct delivery delivery = {intake, known, row,
                                g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    for (guint i = 0; i < intake->report.failures->len; i++)
        g_ptr_array_add(delivery.packed, failure_pack(intake->report.failures->pdata[i]));

    int rc = store_submit(app->store, deliver, &delivery, err);
    json_t *answer = delivery.reply;
    g_ptr_array_unref(delivery.packed);
    g_free(row.job_key);
    g_free(row.url);
    g_free(row.identity);
    g_free(row.platform);
    if (rc == 0 && intake->report.warning)
        json_object_set_new(answer, "warning", json_text(intake->report.warning));
    if (rc == 0)
        *reply = g_steal_pointer(&answer);
    json_decref(answer);
    return rc;
}

/* text is only read if there is a known set, or the project has patterns. */
static int finish_intake(json_t **reply, struct app *app, struct intake intake, struct known_set *known,
                         const struct reread *text, struct error *err)
{
    struct report_origin origin = *intake.origin;
    json_t *versions = json_object();
    intake.origin = &origin;
    int rc = -1;
    if (reread_rewind(text, err) == 0 &&
        known_set_try_report(known, &intake.report, origin.file, text->input, err) == 0 &&
        reread_rewind(text, err) == 0 &&
        versions_read(versions, intake.project, origin.with, text->input, err) == 0) {
        /* A log often has a shorter id of the same commit. */
        const char *commit = json_get_text(versions, VERSION_OF_COMMIT, "");
        if (!g_str_has_prefix(origin.commit ? origin.commit : "", commit))
            origin.commit = commit;
        rc = store_intake(reply, app, &intake, known, versions, err);
    }
    json_decref(versions);
    return rc;
}

static bool has_patterns(struct app *app, const char *project)
{
    struct config *config = app_config(app);
    bool has = versions_need_text(config_find_project(config, project));
    config_unref(config);
    return has;
}

int ingest_report(json_t **reply, struct app *app, const struct report_origin *origin, FILE *input,
                  struct error *err)
{
    struct intake intake;
    struct known_set *known = NULL;
    struct reread text = {0};
    int rc = known_set_load(&known, app->store, origin->project, false, err);
    if (rc == 0 && (known || has_patterns(app, origin->project)))
        rc = reread_begin(&text, input, err);
    if (rc == 0 &&
        (rc = intake_read(&intake, app, origin, text.input ? text.input : input, false, err)) == 0) {
        rc = finish_intake(reply, app, intake, known, &text, err);
        intake_clear(&intake);
    }
    reread_clear(&text);
    known_set_free(known);
    return rc;
}

int ingest_parsed(int64_t *report_id, struct app *app, const struct report_origin *origin,
                  const struct report *report, FILE *input, struct error *err)
{
    struct intake intake;
    if (intake_init(&intake, app, origin, err) < 0)
        return -1;
    intake.report = *report;
    struct known_set *known = NULL;
    json_t *reply = NULL;
    int rc = known_set_load(&known, app->store, origin->project, false, err);
    if (rc == 0)
        rc = finish_intake(&reply, app, intake, known, &(struct reread){input}, err);
    *report_id = json_get_int(reply, "report", 0);
    json_decref(reply);
    known_set_free(known);
    intake.report = (struct report){0}; /* it is the caller's */
    intake_clear(&intake);
    return rc;
}
