#include "daemon/fleet/scheduler/forms.h"

#include "daemon/fleet/scheduler/aliases.h"
#include "daemon/fleet/scheduler/probe.h"
#include "daemon/hunts/observations.h"

/* A suite that is broken throughout shows any number of them. */
enum { MAX_HUNTED = 32, MAX_OTHERS = 256 };

void forms_init(struct forms *forms)
{
    *forms =
        (struct forms){g_ptr_array_new_with_free_func(form_free), g_ptr_array_new_with_free_func(form_free),
                       g_array_new(FALSE, FALSE, sizeof(struct form_count))};
}

void forms_clear(struct forms *forms)
{
    g_ptr_array_unref(forms->hunted);
    g_ptr_array_unref(forms->others);
    g_array_unref(forms->counts);
    g_free(forms->hunted_ids);
}

bool forms_is_hunted(const struct forms *forms, const struct form *form)
{
    return g_ptr_array_find(forms->hunted, form, NULL);
}

/* NULL if there is no room for it. */
static const struct form *intern(GPtrArray *known, guint room, struct db *db, int64_t id)
{
    for (guint i = 0; i < known->len; i++)
        if (((struct form *)known->pdata[i])->id == id)
            return known->pdata[i];
    struct form *form = known->len < room ? form_read(db, id) : NULL;
    if (form)
        g_ptr_array_add(known, form);
    return form;
}

/* A run with the text that a hunt looks for is a hit already, whatever its signature. */
static void count_failures(struct forms *forms, struct db *db, const struct hunt *hunt,
                           int64_t observation_id, struct form_count count)
{
    struct db_result *rows = db_query(
        db,
        "SELECT s.id, s.cluster_id = ?2 AS hunted, count(DISTINCT f.run) FROM failures f"
        " CROSS JOIN signatures s ON s.id = f.signature_id WHERE f.observation_id = ?1 AND (hunted OR NOT EXISTS"
        " (SELECT 1 FROM run_outcomes WHERE observation_id = ?1 AND run = f.run AND matches)) GROUP BY +s.id",
        observation_id, hunt->cluster_id);
    bool hunted;
    for (int64_t id; db_next(rows, &id, &hunted, &count.runs);) {
        count.form =
            hunted ? intern(forms->hunted, MAX_HUNTED, db, id) : intern(forms->others, MAX_OTHERS, db, id);
        if (count.form)
            g_array_append_val(forms->counts, count);
    }
    db_result_free(rows);
}

static void start_over(struct forms *forms, struct db *db, const struct hunt *hunt)
{
    forms_clear(forms);
    forms_init(forms);
    struct db_result *rows =
        db_query(db, "SELECT id FROM signatures WHERE cluster_id = ? ORDER BY id DESC LIMIT ?",
                 hunt->cluster_id, MAX_HUNTED / 2);
    for (int64_t id; db_next(rows, &id);)
        intern(forms->hunted, MAX_HUNTED, db, id);
    db_result_free(rows);
}

bool forms_update(struct forms *forms, const struct search *search, struct db *db, const struct hunt *hunt)
{
    bool changed = g_strcmp0(forms->hunted_ids, search->hunted_signatures) != 0;
    if (changed) {
        start_over(forms, db, hunt);
        forms->hunted_ids = g_strdup(search->hunted_signatures);
    }
    struct db_result *rows = db_query(
        db,
        "SELECT e.id, e.commit_id, e.probe, e.status, e.runs, o.passes, o.clean AND o.hunt_id = ?1, o.hunt_id = ?1"
        " FROM hunt_evidence e"
        " CROSS JOIN observations o ON o.id = e.id"
        " WHERE for_hunt = ?1 AND e.id > ?2 AND e.emulated = ?3 ORDER BY e.id",
        hunt->id, forms->last_observation, hunt->emulated);
    const char *commit;
    const json_t *probe;
    bool own;
    for (struct form_count count = {0}; db_next(rows, &forms->last_observation, &commit, &probe,
                                                DB_ENUM(&count.status, observation_status_names), &count.runs,
                                                &count.passes, &count.clean, &own);) {
        uint64_t point;
        if ((count.passes == 0 && aliases_explained(search, commit, probe)) ||
            !probe_from_json(&count.probe, probe, &search->spec.profile, search->problem.pause_pool) ||
            !search->axis->ops->locate(&point, search->axis,
                                       &(struct job_setup){commit, count.probe.variant}))
            continue;
        count.clean |= own && count.probe.generation > 0;
        count.probe.commit = (int32_t)point;
        g_array_append_val(forms->counts, count);
        if (count.passes < count.runs)
            count_failures(forms, db, hunt, forms->last_observation, count);
    }
    db_result_free(rows);
    return changed;
}
