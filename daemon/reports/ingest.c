#include "daemon/reports/ingest.h"

#include <string.h>

#include "base/platform.h"
#include "core/report/report.h"
#include "core/signature/redact.h"
#include "daemon/clusters/failures.h"
#include "daemon/config/commands.h"
#include "daemon/projects.h"

struct intake {
    const struct origin *origin;
    const json_t *project; /* its configuration, or NULL */
    struct platform given; /* arch is NULL if none was given */
    bool os_given;
    struct scan_context context;
    struct report report;
    GPtrArray *packed; /* an excerpt for each failure */
    int64_t project_id, report_id, ran_at;
};

bool project_has_branch(const json_t *project, const char *branch)
{
    JSON_EACH (glob, json_object_get(project, "branches"))
        if (g_pattern_match_simple(json_string_value(glob), branch))
            return true;
    return false;
}

/* A rule knows best, then the uploader, then the log. NULL if the arch is unknown. Free with g_free(). */
static char *choose_platform(struct platform *chosen, const struct intake *intake,
                             const struct failure *failure)
{
    *chosen = intake->given;
    if (failure && !chosen->arch)
        chosen->arch = failure->arch;
    if (!intake->os_given)
        chosen->os = failure && failure->os ? failure->os : "linux";
    char *name = chosen->arch ? platform_name(chosen) : NULL;
    struct test_names names = {intake->origin->job, failure ? failure->test : NULL, name};
    const char *ruled = commands_platform(intake->project, &names);
    struct error ignored;
    if (ruled && platform_parse(chosen, ruled, &ignored) == 0) {
        g_free(name);
        return g_strdup(ruled);
    }
    return name;
}

/* False if the report was there already. */
static bool store_header(struct db *db, struct intake *intake)
{
    const struct origin *origin = intake->origin;
    const struct report *report = &intake->report;
    char *given = intake->given.arch ? platform_name(&intake->given) : NULL;
    json_t *parts =
        json_pack("[s,s?,s?,s?,I,s?,s?,s?,s]", origin->project, origin->commit, origin->job, origin->run,
                  (json_int_t)origin->attempt, given, origin->file, origin->test, report->digest);
    char *identity = json_digest(parts);
    intake->report_id = db_int(db, "SELECT id FROM reports WHERE identity = ?", identity);
    bool is_new = !intake->report_id;
    if (is_new) {
        struct platform chosen;
        char *platform = choose_platform(&chosen, intake, NULL);
        char *url = origin->url ? redact_secrets(origin->url) : NULL;
        intake->report_id = db_insert(
            db,
            "INSERT INTO reports (project_id, identity, file, commit_id, branch, job, run, attempt, platform, url,"
            " pull_request, backfill, tests, failed, skipped, created_at)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            intake->project_id, identity, origin->file, origin->commit, origin->branch, origin->job,
            origin->run, origin->attempt, platform, url, origin->pull_request, origin->backfill,
            report->tests, report->failed, report->skipped, intake->ran_at);
        g_free(url);
        g_free(platform);
    }
    g_free(identity);
    json_decref(parts);
    g_free(given);
    return is_new;
}

static void store_results(struct db *db, const struct intake *intake)
{
    const GArray *results = intake->report.results;
    for (guint i = 0; i < results->len; i++) {
        const struct test_result *result = &g_array_index(results, struct test_result, i);
        if (result->outcome == TEST_SKIPPED || !result->name)
            continue;
        db_exec(
            db,
            "INSERT INTO test_results (test_id, report_id, passed, failed) VALUES (?, ?, ?, ?) ON CONFLICT"
            " DO UPDATE SET passed = passed + excluded.passed, failed = failed + excluded.failed",
            test_intern(db, intake->project_id, result->name), intake->report_id,
            result->outcome != TEST_FAILED, result->outcome != TEST_PASSED);
    }
}

static void store_failures(struct db *db, const struct intake *intake)
{
    const struct origin *origin = intake->origin;
    bool off_branch =
        intake->project && origin->branch && !project_has_branch(intake->project, origin->branch);
    for (guint i = 0; i < intake->report.failures->len; i++) {
        const struct failure *failure = intake->report.failures->pdata[i];
        struct platform chosen;
        char *platform = choose_platform(&chosen, intake, failure);
        failure_record(db, failure,
                       &(struct sighting){
                           .project_id = intake->project_id,
                           .report_id = intake->report_id,
                           .context = &intake->context,
                           .platform = platform,
                           .arch = chosen.arch,
                           .stress = failure->stress,
                           .seen_at = intake->ran_at,
                           .huntable = !origin->pull_request && !origin->backfill && !off_branch,
                           .packed = intake->packed->pdata[i],
                       });
        g_free(platform);
    }
}

json_t *ingest_reply(struct db *db, int64_t report_id)
{
    json_t *reply =
        db_row(db, "SELECT file, id AS report, tests, failed, skipped FROM reports WHERE id = ?", report_id);
    json_object_set_new(
        reply, "failures",
        db_rows(db,
                "SELECT t.name AS test, s.cluster_id AS cluster, e.line AS signature, s.kind, f.arch,"
                " f.stress AS \"stress:json\" FROM failures f"
                " JOIN signatures s ON s.id = f.signature_id JOIN evidence e ON e.id = f.evidence_id"
                " LEFT JOIN tests t ON t.id = f.test_id WHERE f.report_id = ? ORDER BY f.id",
                report_id));
    return reply;
}

static int store_intake(json_t **reply, struct store *store, struct intake *intake, struct error *err)
{
    intake->packed = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < intake->report.failures->len; i++)
        g_ptr_array_add(intake->packed, failure_pack(intake->report.failures->pdata[i]));

    struct db *db = store_write(store);
    intake->project_id = project_id(db, intake->origin->project);
    if (store_header(db, intake)) {
        store_results(db, intake);
        store_failures(db, intake);
    }
    json_t *answer = ingest_reply(db, intake->report_id);
    int rc = store_end(store, db, 0, err);
    g_ptr_array_unref(intake->packed);
    if (rc == 0)
        *reply = g_steal_pointer(&answer);
    json_decref(answer);
    return rc;
}

int ingest_report(json_t **reply, struct app *app, const struct origin *origin, FILE *input,
                  struct error *err)
{
    struct intake intake = {
        .origin = origin,
        .context = {.test = origin->test, .job = origin->job, .known_failed = origin->failed},
        .os_given = origin->platform && !platform_arch(origin->platform),
        .ran_at = origin->ran_at ? origin->ran_at : time(NULL),
    };
    if (origin->platform && platform_parse(&intake.given, origin->platform, err) < 0) {
        err->code = ERR_USAGE;
        return -1;
    }
    struct config *config = app_config(app);
    intake.project = config_project(config, origin->project);
    int rc = report_read(&intake.report, input, config->rules, &intake.context, err);
    if (rc == 0) {
        rc = store_intake(reply, app->store, &intake, err);
        report_clear(&intake.report);
    }
    config_unref(config);
    return rc;
}
