#include "daemon/views/similar.h"

enum { MAX_SIMILAR = 5, LEAST_LIKENESS = 3 };

json_t *cluster_similar(struct db *db, const char *id)
{
    /* Fields are stored in one spelling, so a substring test finds them without parsing every signature. The same
     * file, type or caller is common among unrelated bugs, and needs a second sign. */
    return db_rows(
        db,
        "WITH own AS MATERIALIZED (SELECT project_id, fields FROM signatures WHERE cluster_id = ?1"
        "  ORDER BY failures DESC LIMIT 1),"
        " signs (name, weight, text) AS MATERIALIZED ("
        "  SELECT key, CASE key WHEN 'expression' THEN iif(length(value) > 12, 3, 1) WHEN 'message' THEN 2 ELSE 1 END,"
        "   json_quote(key) || ':' || json_quote(value) FROM own, json_each(fields) WHERE type = 'text'"
        "  UNION ALL SELECT 'frames', iif(key = 0, 2, 1), json_quote(value) FROM own, json_each(fields, '$.frames'))"
        " SELECT cluster_id AS id, line AS signature, failures, shares AS \"shares:json\" FROM ("
        "  SELECT cluster_id, line, failures, shares, max(likeness) AS likeness FROM ("
        "   SELECT s.cluster_id, s.line, s.failures, sum(weight) AS likeness, json_group_array(DISTINCT name) AS shares"
        "   FROM own CROSS JOIN signatures s NOT INDEXED CROSS JOIN signs"
        "   WHERE s.project_id = own.project_id AND s.cluster_id <> ?1 AND instr(s.fields, text)"
        "   GROUP BY s.id HAVING likeness >= ?2) GROUP BY cluster_id)"
        " ORDER BY likeness DESC, failures DESC, id LIMIT ?3",
        id, LEAST_LIKENESS, MAX_SIMILAR);
}
