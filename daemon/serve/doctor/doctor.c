#include "daemon/serve/doctor/doctor.h"

#include "core/signature/redact.h"
#include "daemon/common/store/owner.h"

void examination_add(struct examination *exam, enum finding_level level, const char *mend, const char *fmt,
                     ...)
{
    static const char *const levels[] = {
        [FINDING_OK] = "ok", [FINDING_NOTE] = "note", [FINDING_PROBLEM] = "problem"};
    va_list args;
    va_start(args, fmt);
    char *text = g_strdup_vprintf(fmt, args);
    va_end(args);
    char *clean = g_strdelimit(redact_secrets(text), "\n", ' ');
    json_array_append_new(exam->findings, json_pack("{s:s?,s:s,s:s,s:o,s:o}", "project", exam->name,
                                                    "subject", exam->subject, "level", levels[level], "text",
                                                    json_text(clean), "mend", json_text(mend)));
    exam->problems += level == FINDING_PROBLEM;
    g_free(clean);
    g_free(text);
}

static void check_file(struct examination *exam)
{
    const char *path = exam->app->config_path;
    struct config *saved = NULL;
    struct error why;
    if (!path)
        examination_add(exam, FINDING_PROBLEM,
                        "Name yours with --config or HEISEN_CONFIG; `heisen init` writes one.",
                        "there is no configuration, so failures are clustered but not hunted");
    else if (config_load(&saved, path, &why) < 0 || config_check_rules(saved, &why) < 0)
        examination_add(exam, FINDING_PROBLEM,
                        "Correct the file: the daemon runs on an older one, and could not start again.", "%s",
                        why.message);
    else if (!config_equal(saved, exam->config))
        examination_add(exam, FINDING_PROBLEM, "Send the daemon SIGHUP: systemctl reload heisen.",
                        "%s has changed since the daemon read it", path);
    else if (!saved->projects->len)
        examination_add(exam, FINDING_PROBLEM, "Add one; `heisen init` writes a start.",
                        "%s has no projects, so failures are clustered but not hunted", path);
    else
        examination_add(exam, FINDING_OK, NULL, "%s is valid", path);
    config_unref(saved);
}

static int check_configuration(struct examination *exam, struct error *err)
{
    check_file(exam);
    struct db *db = store_read(exam->app->store);
    json_t *names =
        db_column(db, "SELECT name FROM projects p WHERE EXISTS"
                      " (SELECT 1 FROM signatures WHERE project_id = p.id AND failures) ORDER BY name");
    int rc = store_end(exam->app->store, db, 0, err);
    JSON_EACH (name, names)
        if (exam->app->config_path && !config_find_project(exam->config, json_string_value(name)))
            examination_add(exam, FINDING_NOTE,
                            "To hunt them, add that project, or have CI give another's name with --project.",
                            "failures were reported for the project '%s', which is not configured",
                            json_string_value(name));
    json_decref(names);
    return rc;
}

static const struct {
    const char *subject;
    examination_check *run;
} project_checks[] = {
    {"repository", doctor_check_repository}, {"rules", doctor_check_rules},
    {"workers", doctor_check_workers}, /* for the needs that the rules found */
    {"tracker", doctor_check_tracker},       {"sources", doctor_check_sources},
    {"routing", doctor_check_routing},       {"webhooks", doctor_check_webhooks},
};

/* Projects are examined side by side, since their checks mostly wait for other machines. */
enum { PROJECTS_AT_ONCE = 8 };

struct project_visit {
    struct examination exam;
    int rc;
    struct error err;
};

static void examine_project(void *data, void *unused)
{
    struct project_visit *visit = data;
    for (size_t i = 0; visit->rc == 0 && i < G_N_ELEMENTS(project_checks); i++) {
        visit->exam.subject = project_checks[i].subject;
        visit->rc = project_checks[i].run(&visit->exam, &visit->err);
    }
}

static int examine_projects(struct examination *whole, struct error *err)
{
    struct project_visit *visits = g_new0(struct project_visit, whole->config->projects->len);
    size_t count = 0;
    GThreadPool *threads = g_thread_pool_new(examine_project, NULL, PROJECTS_AT_ONCE, TRUE, NULL);
    ARRAY_EACH (const struct project, project, whole->config->projects) {
        if (whole->name && !g_str_equal(whole->name, project->name))
            continue;
        struct examination *exam = &visits[count].exam;
        *exam = *whole;
        exam->name = project->name;
        exam->project = project;
        exam->needs = json_object();
        exam->findings = json_array();
        exam->problems = 0;
        g_thread_pool_push(threads, &visits[count++], NULL);
    }
    g_thread_pool_free(threads, FALSE, TRUE);
    int rc = 0;
    for (size_t i = 0; i < count; i++) {
        if (rc == 0 && (rc = visits[i].rc) < 0)
            *err = visits[i].err;
        json_array_extend(whole->findings, visits[i].exam.findings);
        whole->problems += visits[i].exam.problems;
        json_decref(visits[i].exam.findings);
        json_decref(visits[i].exam.needs);
    }
    g_free(visits);
    return rc;
}

static int examine(struct examination *exam, struct error *err)
{
    if (exam->name && !config_find_project(exam->config, exam->name)) {
        examination_add(exam, FINDING_PROBLEM, "Add it under 'projects'; `heisen init` writes a start.",
                        "the project is not in the configuration");
        return 0;
    }
    if (!exam->name && check_configuration(exam, err) < 0)
        return -1;
    if (examine_projects(exam, err) < 0)
        return -1;
    exam->subject = "sandbox";
    if (doctor_check_sandbox(exam, err) < 0)
        return -1;
    exam->subject = "fleet";
    return doctor_check_fleet(exam, err);
}

int doctor_examine(json_t **out, struct app *app, const char *project, struct error *err)
{
    struct config *config = app_config(app);
    struct examination exam = {.app = app,
                               .config = config,
                               .has_daemon = owner_exists(app->store, OWNER_FLEET),
                               .name = project,
                               .subject = "configuration",
                               .findings = json_array()};
    int rc = examine(&exam, err);
    if (rc == 0 && app->stopping)
        rc = error_set(err, ERR_TRANSIENT, "the daemon is stopping");
    if (rc == 0)
        *out = json_pack("{s:i,s:O}", "problems", exam.problems, "findings", exam.findings);
    json_decref(exam.findings);
    config_unref(config);
    return rc;
}
