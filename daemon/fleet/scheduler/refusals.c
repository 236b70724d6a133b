#include "daemon/fleet/scheduler/refusals.h"

#include "core/profile/refusal.h"

enum { SHELL_SIGNAL_BASE = 128, LAST_SIGNAL = 64, MAX_REMARKS = 10 };

static bool has_crashed(const json_t *run)
{
    int64_t signal = json_get_int(run, "exit_code", 0) - SHELL_SIGNAL_BASE;
    return json_get_int(run, "signal", 0) || json_get_bool(run, "timed_out") ||
           (signal > 0 && signal <= LAST_SIGNAL);
}

char *refusal_of_result(const json_t *result, const json_t *stress, const json_t *runtime)
{
    char *line = NULL;
    if (json_get_int(result, "passes", 0) > 0)
        return NULL;
    JSON_EACH (run, json_object_get(result, "failures")) {
        g_free(line);
        line = refusal_find(json_get_text(run, "output", ""), has_crashed(run), stress, runtime);
        if (!line)
            break;
    }
    return line;
}

bool refusal_is_disproved(struct db *db, int64_t job_id, const char *host)
{
    return db_int(
        db,
        "SELECT 1 FROM jobs j JOIN observations o ON o.hunt_id = j.hunt_id WHERE j.id = ? AND o.host = ?"
        " AND o.commit_id IS j.commit_id AND o.passes > 0"
        " AND json_remove(o.probe -> 'variant', '$.seed', '$.apart')"
        "  = json_remove(j.probe -> 'variant', '$.seed', '$.apart')",
        job_id, host);
}

/* Minimising may leave out an option that another needs, and that drops nothing. */
char *refusals_remark(struct db *db, int64_t hunt_id)
{
    return db_text(
        db,
        "SELECT group_concat(line, char(10)) FROM ("
        " SELECT 'dropped ' || group_concat(what, ', ') || ', because ' || message AS line FROM ("
        "  SELECT CASE WHEN probe ->> '$.variant.switches' THEN 'the switch ' || (stress ->> '$[#-1]')"
        "   WHEN probe ->> '$.variant.knob' >= 0 THEN 'the knob ' || (stress ->> '$[#-1]')"
        "   WHEN NOT probe ->> '$.variant.dropped' THEN scenario END AS what, message, min(id) AS id"
        "  FROM observations WHERE hunt_id = ? AND refused AND what IS NOT NULL"
        "  GROUP BY probe ->> '$.variant.switches', probe ->> '$.variant.knob', scenario ORDER BY id)"
        " GROUP BY message ORDER BY min(id) LIMIT ?)",
        hunt_id, MAX_REMARKS);
}
