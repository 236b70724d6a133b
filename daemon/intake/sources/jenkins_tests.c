#include "daemon/intake/sources/jenkins_tests.h"

#include "daemon/intake/sources/results.h"

static enum test_outcome outcome_of(const json_t *test)
{
    if (source_says(test, "status", "FAILED") || source_says(test, "status", "REGRESSION"))
        return TEST_FAILED;
    return source_says(test, "status", "SKIPPED") ? TEST_SKIPPED : TEST_PASSED;
}

static void write_case(FILE *file, const json_t *test)
{
    struct result result = {json_get_text(test, "className", NULL), json_get_text(test, "name", NULL),
                            TEST_FAILED};
    JSON_EACH (failure, json_object_get(test, "flakyFailures")) {
        result.type = json_get_text(failure, "type", NULL);
        result.message = json_get_text(failure, "message", NULL);
        result.stack = json_get_text(failure, "stackTrace", NULL);
        results_add(file, RESULTS_JUNIT, &result);
    }
    results_add(file, RESULTS_JUNIT,
                &(struct result){result.class, result.name, outcome_of(test), NULL,
                                 json_get_text(test, "errorDetails", NULL),
                                 json_get_text(test, "errorStackTrace", NULL),
                                 json_get_text(test, "stdout", NULL), json_get_text(test, "stderr", NULL)});
}

/* The suites of one Pipeline stage, or of one configuration of a matrix, share a platform, so each such part is a
 * report. parts holds arrays of suites, by name. */
static void sort_suites(json_t *parts, const json_t *report, const char *configuration)
{
    JSON_EACH (suite, json_object_get(report, "suites")) {
        char **blocks = json_to_strv(json_object_get(suite, "enclosingBlockNames"));
        char *name = *blocks ? g_strjoinv(" in ", blocks) : g_strdup(configuration);
        if (!json_object_get(parts, name))
            json_object_set_new(parts, name, json_array());
        json_array_append(json_object_get(parts, name), suite);
        g_free(name);
        g_strfreev(blocks);
    }
    JSON_EACH (child, json_object_get(report, "childReports")) {
        /* .../job/NAME/CONFIGURATION/NUMBER/ */
        char **steps = g_strsplit(json_get_text(json_object_get(child, "child"), "url", ""), "/", -1);
        guint count = g_strv_length(steps);
        sort_suites(parts, json_object_get(child, "result"), count >= 3 ? steps[count - 3] : "");
        g_strfreev(steps);
    }
}

static int store_part(struct reading *reading, const struct run_file *whole, const char *name,
                      const json_t *suites, struct error *err)
{
    char *key = g_strjoin("/", whole->key, name, NULL);
    json_t *job = json_copy((json_t *)whole->job);
    if (*name)
        json_object_set_new(job, "name", json_string(name));
    FILE *content = NULL;
    int rc = reading_has(reading, key) ? 0 : reading_scratch(&content, reading, err);
    if (content) {
        results_begin(content, RESULTS_JUNIT);
        JSON_EACH (suite, suites)
            JSON_EACH (test, json_object_get(suite, "cases"))
                write_case(content, test);
        results_end(content, RESULTS_JUNIT);
        rc = reading_store(reading, &(struct run_file){FILE_RESULTS, key, whole->name, job}, content, err);
    }
    json_decref(job);
    g_free(key);
    return rc;
}

static int get_report(json_t **out, struct reading *reading, bool with_output, struct error *err)
{
    char *suites = g_strdup_printf("suites[enclosingBlockNames,cases[className,name,status,errorDetails,"
                                   "errorStackTrace,flakyFailures[type,message,stackTrace]%s]]",
                                   with_output ? ",stdout,stderr" : "");
    char *path = g_strconcat(json_get_text(reading->run, "path", ""), "testReport/api/json", NULL);
    json_t *query =
        json_pack("{s:o}", "tree", json_sprintf("%s,childReports[child[url],result[%s]]", suites, suites));
    int rc = client_get(out, &reading->source->client, path, query, NULL, err);
    g_free(path);
    g_free(suites);
    return rc;
}

int jenkins_read_tests(struct reading *reading, const json_t *job, struct error *err)
{
    struct run_file whole = {FILE_RESULTS, "tests", "test report", job};
    json_t *report = NULL, *parts = json_object(), *suites;
    bool with_output = !json_get_bool(reading->run, "passed");
    int rc = get_report(&report, reading, with_output, err);
    /* Jenkins repeats a suite's output in each of its cases. */
    if (rc < 0 && with_output && err->code == ERR_TOO_LARGE)
        rc = get_report(&report, reading, false, err);
    if (rc == 0 && !json_object_get(report, "suites") && !json_object_get(report, "childReports"))
        rc = error_set(err, ERR_INPUT, "the test report has no suites");
    if (rc < 0)
        rc = reading_excuse(reading, &whole, err);
    sort_suites(parts, report, "");
    const char *name;
    json_object_foreach (parts, name, suites)
        if (rc == 0)
            rc = store_part(reading, &whole, name, suites, err);
    json_decref(parts);
    json_decref(report);
    return rc;
}
