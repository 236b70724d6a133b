#include "daemon/serve/doctor/doctor.h"

#include <string.h>

#include "daemon/common/store/owner.h"
#include "daemon/serve/doctor/checks.h"

static const struct {
    const char *subject;
    examination_check *run;
} project_checks[] = {
    {"repository", doctor_check_repository}, {"rules", doctor_check_rules},
    {"workers", doctor_check_workers}, /* for the needs that the rules found */
    {"tracker", doctor_check_tracker},       {"sources", doctor_check_sources},
};

static int examine_project(struct examination exam, const char *name, const json_t *project,
                           struct error *err)
{
    exam.name = name;
    exam.project = project;
    exam.needs = json_object();
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(project_checks); i++) {
        exam.subject = project_checks[i].subject;
        rc = project_checks[i].run(&exam, err);
    }
    json_decref(exam.needs);
    return rc;
}

static int examine(struct examination *exam, struct error *err)
{
    if (exam->name && !config_project(exam->config, exam->name)) {
        examination_add(exam, FINDING_PROBLEM, "Add it under 'projects'; `heisen init` writes a start.",
                        "the project is not in the configuration");
        return 0;
    }
    if (!exam->name && doctor_check_configuration(exam, err) < 0)
        return -1;
    const char *name;
    json_t *project;
    json_object_foreach (json_object_get(exam->config->root, "projects"), name, project)
        if ((!exam->name || strcmp(exam->name, name) == 0) && examine_project(*exam, name, project, err) < 0)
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
    int rc = examine(&exam, err), problems = 0;
    if (rc == 0 && app->stopping)
        rc = error_set(err, ERR_TRANSIENT, "the daemon is stopping");
    JSON_EACH (finding, exam.findings)
        problems += strcmp(json_get_text(finding, "level", ""), "problem") == 0;
    if (rc == 0)
        *out = json_pack("{s:i,s:O}", "problems", problems, "findings", exam.findings);
    json_decref(exam.findings);
    config_unref(config);
    return rc;
}
