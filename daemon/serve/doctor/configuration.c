#include "daemon/serve/doctor/checks.h"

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
    else if (!json_equal(saved->root, exam->config->root) ||
             !json_equal(saved->profiles, exam->config->profiles) ||
             !json_equal(saved->own_rules, exam->config->own_rules))
        examination_add(exam, FINDING_PROBLEM, "Send the daemon SIGHUP: systemctl reload heisen.",
                        "%s has changed since the daemon read it", path);
    else if (!json_object_size(json_object_get(saved->root, "projects")))
        examination_add(exam, FINDING_PROBLEM, "Add one; `heisen init` writes a start.",
                        "%s has no projects, so failures are clustered but not hunted", path);
    else
        examination_add(exam, FINDING_OK, NULL, "%s is valid", path);
    config_unref(saved);
}

int doctor_check_configuration(struct examination *exam, struct error *err)
{
    check_file(exam);
    struct db *db = store_read(exam->app->store);
    json_t *names =
        db_column(db, "SELECT name FROM projects p WHERE EXISTS"
                      " (SELECT 1 FROM signatures WHERE project_id = p.id AND failures) ORDER BY name");
    int rc = store_end(exam->app->store, db, 0, err);
    JSON_EACH (name, names)
        if (exam->app->config_path && !config_project(exam->config, json_string_value(name)))
            examination_add(exam, FINDING_NOTE,
                            "To hunt them, add that project, or have CI give another's name with --project.",
                            "failures were reported for the project '%s', which is not configured",
                            json_string_value(name));
    json_decref(names);
    return rc;
}
