#include "daemon/views/pauses.h"

#include "daemon/hunts/recipe.h"
#include "daemon/hunts/wording_pauses.h"

/* Gives the pause its function and source line, as a run reported them. Sets *has_held if one did. */
static json_t *with_source(bool *has_held, struct db *db, const struct hunt_view *view, const char *commit,
                           const json_t *given)
{
    struct job_pause pause = {.place = ""}, held = {0};
    record_decode(&pause, job_pause_fields, given);
    struct db_result *row = db_query(
        db,
        "SELECT p.value FROM hunts h CROSS JOIN observations o ON o.commands = h.commands, json_each(o.held) p"
        " WHERE h.id = ?1 AND o.commit_id IS ?2 AND (?2 NOTNULL OR o.hunt_id = ?1) AND p.value ->> 'place' = ?3 LIMIT 1",
        view->hunt.id, commit, pause.place);
    const json_t *reported = NULL;
    db_next(row, &reported);
    *has_held |= reported != NULL;
    record_decode(&held, job_pause_fields, reported);
    pause.function = held.function;
    pause.path = held.path;
    pause.text = held.text;
    json_t *described = record_encode(&pause, job_pause_fields);
    db_result_free(row);
    return described;
}

/* All runs with no stress at all. NULL if there were none. */
static json_t *unpaused_runs(struct db *db, const struct hunt_view *view, const char *commit)
{
    return db_row(
        db,
        "SELECT sum(hits) AS hits, sum(passes) AS passes FROM hunt_evidence WHERE for_hunt = ?1"
        " AND commit_id IS ?2 AND emulated = ?3 AND status = 'ran' AND json_array_length(stress) = 0"
        " HAVING sum(hits + passes) > 0",
        view->hunt.id, commit, view->hunt.emulated);
}

void pauses_describe(json_t *hunt, struct db *db, const struct hunt_view *view, const char *commit)
{
    struct job_tracing tracing = {0};
    struct recipe recipe = recipe_decode(view->recipe);
    record_decode(&tracing, job_tracing_fields, recipe.test.host);
    if (!json_array_size(tracing.pauses) || !view->reproduced || !view->best.hits)
        return;
    json_t *pauses = json_array();
    bool has_held = false;
    JSON_EACH (given, tracing.pauses)
        json_array_append_new(pauses, with_source(&has_held, db, view, commit, given));
    if (!has_held) {
        json_decref(pauses);
        return;
    }
    json_t *unpaused = unpaused_runs(db, view, commit);
    struct hunt_view described = *view;
    described.pauses = pauses;
    described.unpaused = unpaused;
    char *sentence = wording_on_demand(&described, NULL), *lines = wording_source_lines(pauses);
    json_object_update_new(hunt,
                           json_pack("{s:o,s:o*,s:o,s:o}", "pauses", pauses, "unpaused", unpaused,
                                     "on_demand", json_text(sentence), "source_lines", json_text(lines)));
    g_free(lines);
    g_free(sentence);
}
