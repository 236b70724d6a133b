#include "daemon/reports/explain.h"

#include "daemon/clusters/clusters.h"
#include "daemon/queries/failure_list.h"

/* How often each test that failed passed and failed in this very file: {name: {passed, failed}}. */
static json_t *count_results(const struct report *report)
{
    json_t *counts = json_object();
    for (guint i = 0; i < report->failures->len; i++) {
        const struct failure *failure = report->failures->pdata[i];
        if (failure->test)
            json_object_set_new(counts, failure->test, json_object());
    }
    for (guint i = 0; i < report->results->len; i++) {
        const struct test_result *result = &g_array_index(report->results, struct test_result, i);
        json_t *count = result->name ? json_object_get(counts, result->name) : NULL;
        if (count && result->outcome != TEST_SKIPPED)
            json_object_update_new(
                count,
                json_pack("{s:I,s:I}", "passed",
                          (json_int_t)json_get_int(count, "passed", 0) + (result->outcome != TEST_FAILED),
                          "failed",
                          (json_int_t)json_get_int(count, "failed", 0) + (result->outcome != TEST_PASSED)));
    }
    return counts;
}

static json_t *explain_failure(struct db *db, const struct intake *intake, const struct failure *failure,
                               const json_t *counts)
{
    const json_t *count = failure->test ? json_object_get(counts, failure->test) : NULL;
    struct platform chosen;
    char *platform = intake_platform(&chosen, intake, failure);
    char *cluster = signature_cluster(db, intake->origin->project, failure->key);
    /* clang-format off */
    json_t *explained = json_pack("{s:s?,s:s?,s:s,s:s,s:s,s:s?,s:[I,I],s:O?,s:b,s:b,s:s?,s:s?,s:O?,s:I,s:I,s:s}",
        "test", failure->test,
        "cluster", cluster,
        "signature", failure->line,
        "key", failure->key,
        "kind", failure->kind,
        "rule", failure->rule,
        "lines", (json_int_t)failure->first_line, (json_int_t)failure->last_line,
        "fields", failure->fields,
        "weak", failure->weak,
        "infrastructure", failure->infrastructure,
        "platform", platform,
        "arch", chosen.arch,
        "stress", failure->stress,
        "passed", (json_int_t)json_get_int(count, "passed", 0),
        "failed", (json_int_t)MAX(1, json_get_int(count, "failed", 0)),
        "excerpt", failure->excerpt);
    /* clang-format on */
    g_free(cluster);
    g_free(platform);
    return failure_for_people(explained);
}

int explain_report(json_t **reply, struct app *app, const struct origin *origin, FILE *input,
                   struct error *err)
{
    struct intake intake;
    if (intake_read(&intake, app, origin, input, true, err) < 0)
        return -1;
    const struct report *report = &intake.report;
    json_t *counts = count_results(report), *failures = json_array();
    struct db *db = store_read(app->store);
    for (guint i = 0; i < report->failures->len; i++)
        json_array_append_new(failures, explain_failure(db, &intake, report->failures->pdata[i], counts));
    *reply = json_pack("{s:s?,s:I,s:I,s:I,s:s?,s:o}", "file", origin->file, "tests",
                       (json_int_t)report->tests, "failed", (json_int_t)report->failed, "skipped",
                       (json_int_t)report->skipped, "no_test_ran", report->no_test_ran, "failures", failures);
    if (report->warning)
        json_object_set_new(*reply, "warning", json_text(report->warning));
    json_decref(counts);
    intake_clear(&intake);
    return store_end(app->store, db, 0, err);
}
