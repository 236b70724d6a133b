/* Tries a project's rules on the names of its stored failures and its nightly tests, as a hunt would. */
#include <inttypes.h>

#include "core/plural.h"
#include "daemon/fleet/scheduler/enqueue.h"
#include "daemon/hunts/isolation.h"
#include "daemon/hunts/request.h"
#include "daemon/serve/doctor/checks.h"

enum { RECENT_FAILURES = 100000, NAMES_TRIED = 1000, EXAMPLES_SHOWN = 5 };

struct trial {
    struct examination *exam;
    bool *matched; /* for each rule */
    int64_t tried, refused;
};

static json_t *stored_names(struct db *db, const char *project)
{
    return db_rows(db,
                   "SELECT r.job, t.name AS test, f.platform, max(s.cluster_id) AS cluster FROM failures f"
                   " CROSS JOIN signatures s ON s.id = f.signature_id JOIN reports r ON r.id = f.report_id"
                   " LEFT JOIN tests t ON t.id = f.test_id"
                   " WHERE f.id > (SELECT max(id) FROM failures) - ? AND NOT s.infrastructure"
                   " AND s.project_id = (SELECT id FROM projects WHERE name = ?)"
                   " GROUP BY 1, 2, 3 ORDER BY max(f.id) DESC LIMIT ?",
                   RECENT_FAILURES, project, NAMES_TRIED);
}

static void add_nightly_names(json_t *names, const json_t *project)
{
    const json_t *nightly = json_object_get(project, "nightly");
    const json_t *platforms =
        json_object_get(json_object_get(nightly, "platforms") ? nightly : project, "platforms");
    JSON_EACH (test, json_object_get(nightly, "tests"))
        JSON_EACH (platform, platforms)
            json_array_append_new(names, json_pack("{s:O,s:O,s:O}", "job", json_object_get(nightly, "job"),
                                                   "test", test, "platform", platform));
}

static void note_needs(struct examination *exam, json_t *spec, const char *platform)
{
    struct hunt_spec decoded = hunt_spec_decode(json_incref(spec));
    struct hunt hunt = {.project = exam->name,
                        .platform = platform,
                        .labels = decoded.labels,
                        .build_on = decoded.build_on,
                        .has_outputs = json_array_size(decoded.build.outputs)};
    struct job_needs needs[] = {needs_to_run(&hunt), needs_to_build(&hunt)};
    for (int i = 0; i < 1 + hunt.has_outputs; i++) {
        json_t *stored = job_needs_encode(&needs[i]);
        char *key = json_canonical(stored);
        json_object_set_new(exam->needs, key, stored);
        g_free(key);
    }
    hunt_spec_clear(&decoded);
}

static int resolve(struct examination *exam, const struct test_names *names, struct error *err)
{
    json_t *spec;
    if (commands_resolve(&spec, exam->config, exam->project, names, err) < 0)
        return -1;
    note_needs(exam, spec, names->platform);
    json_decref(spec);
    return 0;
}

static void try_names(struct trial *trial, const json_t *row)
{
    struct examination *exam = trial->exam;
    char *platform = NULL;
    struct error why;
    int rc = hunt_choose_platform(&platform, config_find_project(exam->config, exam->name),
                                  json_get_text(row, "platform", NULL), &why);
    struct test_names names = {json_get_text(row, "job", NULL), json_get_text(row, "test", NULL), platform};
    JSON_EACH (rule, json_object_get(exam->project, "rules"))
        trial->matched[rule_index] |= commands_rule_matches(rule, &names);
    trial->tried++;
    if ((rc < 0 || resolve(exam, &names, &why) < 0) && trial->refused++ < EXAMPLES_SHOWN)
        examination_add(
            exam, FINDING_PROBLEM,
            "Add a rule that matches it and has a 'test', or give the project one for all the rest.",
            "%s%s gets no command: %s", json_object_get(row, "cluster") ? "cluster " : "the night",
            json_get_text(row, "cluster", ""), why.message);
    g_free(platform);
}

static void conclude(const struct trial *trial)
{
    struct examination *exam = trial->exam;
    if (trial->refused > EXAMPLES_SHOWN)
        examination_add(exam, FINDING_PROBLEM, "Mend those above, and run this again.",
                        "%" PRId64 " more get no command", trial->refused - EXAMPLES_SHOWN);
    if (!trial->refused)
        examination_add(exam, FINDING_OK, NULL, "tried on %" PRId64 " test name%s, and each gets a command",
                        trial->tried, plural(trial->tried));
    JSON_EACH (rule, json_object_get(exam->project, "rules")) {
        if (trial->matched[rule_index])
            continue;
        char **conditions = g_new0(char *, json_object_size(json_object_get(rule, "match")) + 1);
        const char *key;
        json_t *pattern;
        size_t count = 0;
        json_object_foreach (json_object_get(rule, "match"), key, pattern)
            conditions[count++] = g_strdup_printf("%s: %s", key, json_string_value(pattern));
        char *text = g_strjoinv(", ", conditions);
        examination_add(exam, FINDING_NOTE,
                        "If it should, compare it with the names that `heisen show` prints.",
                        "rule %zu matches no stored failure (%s)", rule_index + 1, text);
        g_free(text);
        g_strfreev(conditions);
    }
}

static bool has_test_command(const json_t *project)
{
    bool found = json_object_get(project, "test");
    JSON_EACH (rule, json_object_get(project, "rules"))
        found |= json_object_get(rule, "test") != NULL;
    return found;
}

/* settings are the project's, or a rule's. */
static void check_build(struct examination *exam, const json_t *settings)
{
    struct error why;
    if (isolation_check_build(json_get_text(settings, "build", NULL), &why) < 0)
        examination_add(exam, FINDING_PROBLEM, "Until then, a hunt may blame the wrong commit.", "%s",
                        why.message);
}

int doctor_check_rules(struct examination *exam, struct error *err)
{
    if (!json_object_get(exam->project, "repository"))
        return 0;
    if (!has_test_command(exam->project)) {
        examination_add(exam, FINDING_PROBLEM,
                        "Set 'test' to a line that runs the test named in $HEISEN_TEST.",
                        "there is no test command, so nothing can be hunted");
        return 0;
    }
    check_build(exam, exam->project);
    JSON_EACH (rule, json_object_get(exam->project, "rules"))
        check_build(exam, rule);
    /* Before anything has failed, the project's own command shows which workers it will need. */
    JSON_EACH (platform, json_object_get(exam->project, "platforms"))
        resolve(exam, &(struct test_names){.platform = json_string_value(platform)}, &(struct error){0});

    struct db *db = store_read(exam->app->store);
    json_t *rows = stored_names(db, exam->name);
    int rc = store_end(exam->app->store, db, 0, err);
    add_nightly_names(rows, exam->project);
    struct trial trial = {exam, g_new0(bool, json_array_size(json_object_get(exam->project, "rules")) + 1)};
    JSON_EACH (row, rows)
        try_names(&trial, row);
    if (trial.tried)
        conclude(&trial);
    else
        examination_add(exam, FINDING_NOTE,
                        "Give `heisen ingest` the log of a failed job, and run this again.",
                        "there are no failures to try them on");
    g_free(trial.matched);
    json_decref(rows);
    return rc;
}
