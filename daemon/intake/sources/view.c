#include "daemon/intake/sources/view.h"

enum { MAX_SKIPPED_SHOWN = 10 };

json_t *source_view(struct db *db, const struct source *source)
{
    json_t *row = source->repeated ? NULL : source_row(db, source);
    int64_t id = json_get_int(row, "id", 0);
    json_t *view = db_row(
        db,
        "SELECT ?2 AS project, ?3 AS kind, ?4 AS name, listed_at AS polled_at, since, sweep_to AS sweeping_at,"
        " coalesce(asked, 0) > 0 AS \"polling:bool\","
        " nullif(max((backoffs ->> '$[0].not_before_ms') / 1000, unixepoch()), unixepoch()) AS paused_until,"
        " (SELECT count(*) FROM source_runs WHERE source_id = ?1) AS runs,"
        " (SELECT count(*) FROM source_runs WHERE source_id = ?1 AND waiting) AS waiting,"
        " (SELECT count(*) FROM source_files f CROSS JOIN source_runs r ON r.id = run_id"
        "  WHERE skipped IS NOT NULL AND source_id = ?1) AS skipped,"
        " coalesce(?5, error, (SELECT format('%s %s: %s', run ->> 'pipeline', run ->> 'id', error) FROM source_runs"
        "  WHERE source_id = ?1 AND waiting AND tries > 0 LIMIT 1)) AS error"
        " FROM (SELECT 1) LEFT JOIN sources ON id = ?1",
        id, source->project, source->adapter->kind, source->name,
        source->repeated ? "the project lists it twice, and only the first is polled" : NULL);
    json_object_set_new(
        view, "last_skipped",
        db_rows(db,
                "SELECT format('%s %s', r.run ->> 'pipeline', r.run ->> 'id') AS run,"
                " r.run ->> 'url' AS url, f.name AS file, skipped AS why"
                " FROM source_files f CROSS JOIN source_runs r ON r.id = run_id"
                " WHERE skipped IS NOT NULL AND source_id = ? ORDER BY finished_at DESC, f.key LIMIT ?",
                id, MAX_SKIPPED_SHOWN));
    json_decref(row);
    return view;
}
