#include "daemon/intake/reports/explain.h"

#include "base/text_tree.h"
#include "daemon/clusters/ancestors.h"
#include "daemon/clusters/clusters.h"

const struct field explained_failure_fields[] = FIELDS(
    struct explained_failure, test, package, cluster, signature, key, kind, rule, lines, fields,
    OPTIONAL(parts), weak, any_test, infrastructure, platform, arch, stress, passed, failed, passed_on_retry,
    excerpt, OPTIONAL(file), OPTIONAL(reason), OPTIONAL(issue), OPTIONAL(known), OPTIONAL(quarantine));

const struct field unexplained_line_fields[] = FIELDS(struct unexplained_line, text, reason, OPTIONAL(file));

struct explained_failure explained_failure_decode(const json_t *object)
{
    struct explained_failure failure = {
        .signature = "", .key = "", .excerpt = "", .failed = 1, .file = "", .reason = ""};
    record_decode(&failure, explained_failure_fields, object);
    return failure;
}

struct unexplained_line unexplained_line_decode(const json_t *object)
{
    struct unexplained_line line = {"", "", ""};
    record_decode(&line, unexplained_line_fields, object);
    return line;
}

/* How a test that failed fared in this very file. */
struct test_runs {
    int64_t passed, failed;
    bool recovered, failed_for_good;
};

/* struct test_runs, by the name of each test that failed. */
static GTree *count_results(const struct report *report)
{
    GTree *records = text_tree_new(NULL, g_free);
    for (guint i = 0; i < report->failures->len; i++) {
        const struct failure *failure = report->failures->pdata[i];
        if (failure->test)
            g_tree_insert(records, failure->test, g_new0(struct test_runs, 1));
    }
    for (guint i = 0; i < report->results->len; i++) {
        const struct test_result *result = &g_array_index(report->results, struct test_result, i);
        struct test_runs *record = result->name ? g_tree_lookup(records, result->name) : NULL;
        if (!record || result->outcome == TEST_SKIPPED)
            continue;
        record->passed += result->outcome != TEST_FAILED;
        record->failed += result->outcome != TEST_PASSED;
        record->recovered |= result->outcome == TEST_FLAKY;
        record->failed_for_good |= result->outcome == TEST_FAILED;
    }
    return records;
}

static json_t *explain_failure(struct db *db, const struct intake *intake, const struct failure *failure,
                               GTree *records)
{
    const struct test_runs *record =
        failure->test ? g_tree_lookup(records, failure->test) : &(struct test_runs){0};
    struct platform chosen;
    char *platform = intake_platform(&chosen, intake, failure);
    char *key = ancestors_stored_key(db, intake->origin->project,
                                     &(struct descendant){intake->rules, failure, &intake->report});
    char *cluster = signature_cluster(db, intake->origin->project, key);
    char *excerpt = failure_shown_excerpt(failure->excerpt);
    json_t *lines = json_pack("[I,I]", (json_int_t)failure->first_line, (json_int_t)failure->last_line);
    struct explained_failure explained = {
        .test = failure->test,
        .package = failure->package,
        .cluster = cluster,
        .signature = failure->line,
        .key = key,
        .kind = failure->kind,
        .rule = failure->rule,
        .platform = platform,
        .arch = chosen.arch,
        .excerpt = excerpt,
        .lines = lines,
        .fields = failure->fields,
        .parts = failure->parts,
        .stress = failure->stress,
        .weak = failure->weak,
        .any_test = failure->any_test,
        .infrastructure = failure->infrastructure,
        .passed = record->passed,
        .failed = MAX(1, record->failed),
        .passed_on_retry = record->recovered && !record->failed_for_good,
    };
    json_t *encoded = record_encode(&explained, explained_failure_fields);
    json_decref(lines);
    g_free(excerpt);
    g_free(cluster);
    g_free(key);
    g_free(platform);
    return encoded;
}

static json_t *list_unexplained(const struct report *report)
{
    json_t *list = json_array();
    for (guint i = 0; i < report->unexplained->len; i++) {
        const struct unexplained *line = report->unexplained->pdata[i];
        json_array_append_new(list, record_encode(&(struct unexplained_line){line->text, line->reason},
                                                  unexplained_line_fields));
    }
    return list;
}

int explain_report(json_t **reply, struct app *app, const struct report_origin *origin, FILE *input,
                   struct error *err)
{
    struct intake intake;
    if (intake_read(&intake, app, origin, input, true, err) < 0)
        return -1;
    const struct report *report = &intake.report;
    GTree *records = count_results(report);
    json_t *failures = json_array();
    struct db *db = store_read(app->store);
    for (guint i = 0; i < report->failures->len; i++)
        json_array_append_new(failures, explain_failure(db, &intake, report->failures->pdata[i], records));
    *reply =
        json_pack("{s:s?,s:I,s:I,s:I,s:s?,s:o,s:o}", "file", origin->file, "tests", (json_int_t)report->tests,
                  "failed", (json_int_t)report->failed, "skipped", (json_int_t)report->skipped, "no_test_ran",
                  report->no_test_ran, "failures", failures, "unexplained_lines", list_unexplained(report));
    if (report->warning)
        json_object_set_new(*reply, "warning", json_text(report->warning));
    g_tree_unref(records);
    intake_clear(&intake);
    return store_end(app->store, db, 0, err);
}
