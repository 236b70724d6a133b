/* Tries a project's rules on the names of its stored failures and its nightly tests, as a hunt would. */
#include <inttypes.h>

#include "core/plural.h"
#include "daemon/fleet/scheduler/enqueue.h"
#include "daemon/hunts/request.h"
#include "daemon/serve/doctor/doctor.h"

enum { RECENT_FAILURES = 100000, NAMES_TRIED = 1000, EXAMPLES_SHOWN = 5 };

struct trial {
    struct examination *exam;
    bool *matched; /* for each rule */
    int64_t tried, refused;
};

static struct db_result *stored_names(struct db *db, const char *project)
{
    return db_query(db,
                    "SELECT r.job, t.name, f.platform, max(s.cluster_id) FROM signatures s"
                    " CROSS JOIN failures f ON f.signature_id = s.id JOIN reports r ON r.id = f.report_id"
                    " LEFT JOIN tests t ON t.id = f.test_id"
                    " WHERE +f.id > (SELECT max(id) FROM failures) - ? AND NOT s.infrastructure"
                    " AND s.project_id = (SELECT id FROM projects WHERE name = ?)"
                    " GROUP BY 1, 2, 3 ORDER BY max(f.id) DESC LIMIT ?",
                    RECENT_FAILURES, project, NAMES_TRIED);
}

static void note_needs(struct examination *exam, const struct hunt_spec *spec, const char *platform)
{
    struct hunt hunt = {.project = exam->name,
                        .platform = platform,
                        .labels = spec->labels,
                        .build_on = spec->build_on,
                        .has_outputs = json_array_size(spec->build.outputs)};
    struct job_needs needs[] = {needs_to_run(&hunt), needs_to_build(&hunt)};
    for (int i = 0; i < 1 + hunt.has_outputs; i++) {
        json_t *stored = job_needs_encode(&needs[i]);
        char *key = json_canonical(stored);
        json_object_set_new(exam->needs, key, stored);
        g_free(key);
    }
}

static int resolve(struct examination *exam, const struct test_names *names, struct error *err)
{
    struct hunt_spec spec;
    if (commands_resolve(&spec, exam->config, exam->project, names, err) < 0)
        return -1;
    note_needs(exam, &spec, names->platform);
    hunt_spec_clear(&spec);
    return 0;
}

/* cluster is NULL for a nightly test. */
static void try_names(struct trial *trial, struct test_names names, const char *cluster)
{
    struct examination *exam = trial->exam;
    char *platform = NULL;
    struct error why;
    int rc = hunt_choose_platform(&platform, exam->project, names.platform, &why);
    names.platform = platform;
    for (guint i = 0; i < exam->project->rules->len; i++)
        trial->matched[i] |=
            project_rule_matches(&g_array_index(exam->project->rules, struct project_rule, i), &names);
    trial->tried++;
    if ((rc < 0 || resolve(exam, &names, &why) < 0) && trial->refused++ < EXAMPLES_SHOWN)
        examination_add(
            exam, FINDING_PROBLEM,
            "Add a rule that matches it and has a 'test', or give the project one for all the rest.",
            "%s%s gets no command: %s", cluster ? "cluster " : "the night", cluster ? cluster : "",
            why.message);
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
    for (guint i = 0; i < exam->project->rules->len; i++) {
        const struct project_rule *rule = &g_array_index(exam->project->rules, struct project_rule, i);
        GString *text = g_string_new(NULL);
        const char *key;
        json_t *pattern;
        json_object_foreach ((json_t *)rule->written_match, key, pattern)
            g_string_append_printf(text, "%s%s: %s", text->len ? ", " : "", key, json_string_value(pattern));
        if (!trial->matched[i])
            examination_add(exam, FINDING_NOTE,
                            "If it should, compare it with the names that `heisen show` prints.",
                            "rule %u matches no stored failure (%s)", i + 1, text->str);
        g_string_free(text, TRUE);
    }
}

static bool has_test_command(const struct project *project)
{
    bool found = project->commands.test;
    ARRAY_EACH (const struct project_rule, rule, project->rules)
        found |= rule->commands.test != NULL;
    return found;
}

int doctor_check_rules(struct examination *exam, struct error *err)
{
    const struct project *project = exam->project;
    if (!project->repository)
        return 0;
    if (!has_test_command(project)) {
        examination_add(exam, FINDING_PROBLEM,
                        "Set 'test' to a line that runs the test named in $HEISEN_TEST.",
                        "there is no test command, so nothing can be hunted");
        return 0;
    }
    /* Before anything has failed, the project's own command shows which workers it will need. */
    JSON_EACH (platform, project->platforms)
        resolve(exam, &(struct test_names){.platform = json_string_value(platform)}, &(struct error){0});

    struct db *db = store_read(exam->app->store);
    struct db_result *rows = stored_names(db, exam->name);
    int rc = store_end(exam->app->store, db, 0, err);
    struct trial trial = {exam, g_new0(bool, project->rules->len + 1)};
    const char *cluster;
    for (struct test_names names; db_next(rows, &names.job, &names.test, &names.platform, &cluster);)
        try_names(&trial, names, cluster);
    const struct nightly_config *nightly = &project->nightly;
    JSON_EACH (test, nightly->tests)
        JSON_EACH (platform, nightly->platforms ? nightly->platforms : project->platforms)
            try_names(&trial,
                      (struct test_names){nightly->job, json_string_value(test), json_string_value(platform)},
                      NULL);
    if (trial.tried)
        conclude(&trial);
    else
        examination_add(exam, FINDING_NOTE,
                        "Give `heisen ingest` the log of a failed job, and run this again.",
                        "there are no failures to try them on");
    g_free(trial.matched);
    db_result_free(rows);
    return rc;
}
