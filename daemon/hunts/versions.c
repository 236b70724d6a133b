#include "daemon/hunts/versions.h"

#include "daemon/common/git/repo.h"

enum { MAX_REPORTS_TO_LOOK_BACK = 20000 };

/* A job's log often gives the versions, while its result file has the failure. */
static json_t *versions_of_report(struct db *db, int64_t report_id)
{
    json_t *versions = json_object();
    struct db_result *rows = db_query(
        db,
        "SELECT o.versions FROM reports r CROSS JOIN reports o ON o.project_id = r.project_id AND o.run = r.run"
        " WHERE r.id = ?1 AND o.job IS r.job AND o.attempt = r.attempt AND o.pull_request = r.pull_request"
        " AND coalesce(o.platform = r.platform, 1) AND o.versions NOTNULL"
        " UNION ALL SELECT versions FROM reports WHERE id = ?1 AND versions NOTNULL",
        report_id);
    for (json_t *some; db_next(rows, &some);)
        json_object_update(versions, some);
    db_result_free(rows);
    return versions;
}

json_t *versions_of_failure(struct db *db, int64_t failure_id)
{
    struct db_result *row = db_query(db,
                                     "SELECT f.report_id, o.probe -> 'pins' FROM failures f"
                                     " LEFT JOIN observations o ON o.id = f.observation_id WHERE f.id = ?",
                                     failure_id);
    int64_t report_id = 0;
    json_t *pins = NULL;
    db_next(row, &report_id, &pins);
    json_t *versions = versions_of_report(db, report_id);
    json_object_update(versions, pins);
    db_result_free(row);
    return versions;
}

void versions_apply(struct hunt_spec *spec, const struct project *project, enum plan_goal goal,
                    const json_t *versions)
{
    json_t *pins = hunt_spec_keep(spec, json_object());
    ARRAY_EACH (const struct project_part, part, project->parts) {
        const char *version = json_get_text(versions, part->name, "");
        if (part->repository && commit_is_id(version)) {
            json_object_set_new(pins, part->name, json_string(version));
        } else if (json_has_text(part->values, version)) {
            json_object_set_new(spec->build.env, part->name, json_string(version));
            json_object_set_new(spec->test.env, part->name, json_string(version));
        }
    }
    if (json_object_size(pins))
        *(hunt_fails_at_old_end(goal) ? &spec->old_pins : &spec->source.pins) = pins;
}

int versions_vary(struct hunt_spec *spec, const struct project *project, const char *variable,
                  const json_t *versions, struct error *err)
{
    const json_t *declared = NULL;
    ARRAY_EACH (const struct project_part, part, project->parts)
        if (g_str_equal(part->name, variable) && part->values)
            declared = part->values;
    if (!declared)
        return error_set(err, ERR_INPUT, "the project's 'variables' list no values of '%s'", variable);
    spec->variable = hunt_spec_copy(spec, variable);
    spec->values = hunt_spec_keep(spec, json_array());
    JSON_EACH (value, declared)
        if (!json_has_text(spec->values, json_string_value(value)) &&
            !json_has_text(spec->values, json_get_text(versions, variable, "")))
            json_array_append_new(spec->values, json_deep_copy(value));
    return json_array_size(spec->values) > 1
               ? 0
               : error_set(err, ERR_INPUT,
                           "it failed with the first value of %s, so there is no good one to start from",
                           variable);
}

static void add_differences(GString *out, json_t *good, json_t *bad)
{
    const char *name;
    json_t *now;
    json_object_foreach (bad, name, now) {
        const char *before = json_get_text(good, name, NULL);
        if (before && !g_str_equal(before, json_string_value(now)))
            g_string_append_printf(out, "%s%s went from %s to %s", out->len ? ", " : "", name, before,
                                   json_string_value(now));
    }
}

struct ci_run {
    int64_t report_id;
    const char *name, *commit, *platform;
};

static json_t *facts_of(struct db *db, const struct ci_run *run)
{
    json_t *facts = versions_of_report(db, run->report_id);
    json_object_del(facts, VERSION_OF_COMMIT);
    json_object_update_new(facts, json_pack("{s:s*}", "the platform", run->platform));
    return facts;
}

char *versions_remark(struct db *db, int64_t hunt_id)
{
    /* A job that runs on several platforms is compared on the same one. */
    struct db_result *row = db_query(
        db,
        "WITH bad AS MATERIALIZED (SELECT r.* FROM hunts h CROSS JOIN clusters c ON c.id = h.cluster_id"
        "  CROSS JOIN signatures s ON s.cluster_id = c.current_id CROSS JOIN failures f ON f.signature_id = s.id"
        "  CROSS JOIN reports r ON r.id = f.report_id WHERE h.id = ?1 AND NOT r.pull_request"
        "  ORDER BY r.created_at, r.id LIMIT 1)"
        " SELECT good.id, good.run, good.commit_id, good.platform, bad.id, bad.run, bad.commit_id, bad.platform"
        " FROM bad, (SELECT * FROM reports WHERE NOT pull_request AND project_id = (SELECT project_id FROM bad)"
        "  AND created_at <= (SELECT created_at FROM bad) ORDER BY created_at DESC LIMIT ?2) good"
        " WHERE (good.created_at, good.id) < (bad.created_at, bad.id) AND good.job IS bad.job"
        " AND good.branch IS bad.branch AND coalesce(good.run <> bad.run, 1)"
        " ORDER BY good.platform IS NOT bad.platform, good.created_at DESC, good.id DESC LIMIT 1",
        hunt_id, MAX_REPORTS_TO_LOOK_BACK);
    struct ci_run good, bad;
    char *remark = NULL;
    if (db_next(row, &good.report_id, &good.name, &good.commit, &good.platform, &bad.report_id, &bad.name,
                &bad.commit, &bad.platform)) {
        json_t *before = facts_of(db, &good), *after = facts_of(db, &bad);
        GString *text = g_string_new(NULL);
        add_differences(text, before, after);
        if (!text->len)
            g_string_append(text, "the reports show no other difference; `ingest --with` records versions");
        remark = g_strdup_printf(
            "between the last good CI run (%s) and the first bad one (%s)%s, %s",
            good.name ? good.name : "unnamed", bad.name ? bad.name : "unnamed",
            good.commit && g_strcmp0(good.commit, bad.commit) == 0 ? ", at the same commit" : "", text->str);
        g_string_free(text, TRUE);
        json_decref(after);
        json_decref(before);
    }
    db_result_free(row);
    return remark;
}
