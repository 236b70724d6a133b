#include "daemon/fleet/scheduler/overview.h"

#include "base/protocol.h"
#include "daemon/common/app/clock.h"
#include "daemon/fleet/scheduler/workers.h"

/* A busy worker renews its leases every five seconds or sooner. An idle one calls once for each long poll. */
enum { BUSY_SILENCE_MS = 12 * 1000, IDLE_SILENCE_MS = PROTOCOL_MAX_WAIT_MS + 2000 };

#define OFFER_SERVES_PROJECT "(?1 IS NULL OR coalesce(offer ->> 'project', ?1) = ?1)"

static json_t *list_workers(struct db *db, const char *project)
{
    return db_rows(
        db,
        "SELECT name, host, (SELECT pool FROM pool_workers p WHERE p.name = w.name) AS pool,"
        " offer -> 'platforms' AS \"platforms:json\","
        " iif(json_type(offer, '$.labels') = 'array', offer -> 'labels', '[]') AS \"labels:json\","
        " offer ->> 'project' AS project, offer ->> 'can_build' AS \"can_build:bool\", slots, busy,"
        " CASE WHEN seen_ms < ?2 - iif(busy, ?3, ?4) THEN 'silent' WHEN busy THEN 'busy'"
        "  WHEN EXISTS (SELECT 1 FROM worker_rests r JOIN projects p ON p.id = r.project_id"
        "  WHERE r.worker = w.name AND until_ms > ?2 AND coalesce(?1, p.name) = p.name) THEN 'resting' ELSE 'idle' END AS state,"
        " (SELECT json_group_array(json_object('id', j.id, 'kind', j.kind, 'hunt', h.id, 'project', p.name,"
        "   'cluster', h.cluster_id, 'commit', j.commit_id, 'platform', h.platform))"
        "  FROM leases l JOIN jobs j ON j.lease = l.secret JOIN hunts h ON h.id = j.hunt_id"
        "  JOIN projects p ON p.id = h.project_id WHERE l.worker = w.name AND coalesce(?1, p.name) = p.name)"
        "  AS \"jobs:json\","
        " (SELECT count(*) FROM worker_builds WHERE worker = w.name) AS builds, faults,"
        " iif(?1 IS offer ->> 'project' OR ?1 IS NULL, fault, NULL) AS fault,"
        " seen_ms / 1000 AS seen_at, created_at"
        " FROM (SELECT *, " WORKER_BUSY_SLOTS " AS busy FROM workers w) w"
        " WHERE NOT offer ->> 'local_hunt' AND " OFFER_SERVES_PROJECT " ORDER BY name",
        project, clock_now_ms(), BUSY_SILENCE_MS, IDLE_SILENCE_MS);
}

static json_t *list_queue(struct db *db, const char *project)
{
    return db_rows(db,
                   "SELECT p.name AS project, h.platform, count(DISTINCT h.id) AS hunts,"
                   " count(j.id) - count(j.lease) AS waiting, count(j.lease) AS running, max(h.note) AS note"
                   " FROM hunts h JOIN projects p ON p.id = h.project_id LEFT JOIN jobs j ON j.hunt_id = h.id"
                   " WHERE h.state = 'running' AND h.origin <> 'local' AND coalesce(?1, p.name) = p.name"
                   " GROUP BY 1, 2 ORDER BY 1, 2",
                   project);
}

static json_t *list_pools(struct db *db, const char *project)
{
    return db_rows(
        db,
        "SELECT p.name, p.platform, iif(retry_ms > ?2, 'backing-off', 'ready') AS state,"
        " count(*) FILTER (WHERE w.state = 'working') AS workers,"
        " count(*) FILTER (WHERE w.state IN ('starting', 'expected')) AS starting, most_workers, p.slots,"
        " failures, problem, iif(retry_ms > ?2, retry_ms / 1000, NULL) AS retry_at"
        " FROM (SELECT * FROM pools WHERE " OFFER_SERVES_PROJECT ") p"
        " LEFT JOIN pool_workers w ON w.pool = p.name AND w.platform = p.platform"
        " GROUP BY 1, 2 ORDER BY 1, 2",
        project, clock_now_ms());
}

json_t *overview_of_fleet(struct db *db, const char *project)
{
    return json_pack("{s:o,s:o,s:o}", "workers", list_workers(db, project), "queue", list_queue(db, project),
                     "pools", list_pools(db, project));
}
