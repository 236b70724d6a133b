#include "daemon/views/place.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/platform.h"
#include "daemon/clusters/tallies.h"
#include "daemon/common/app/clock.h"

enum { MAX_BRANCHES = 50 };

/* The rows p for the arch ?1, the branch ?2 and the time ?3. What only hunts have met has no time. */
#define IN_PLACE " p.branch = coalesce(?2, '') AND (p.last_seen >= ?3 OR p.failures = 0) AND p.arch"
#define FROM_PLACE " FROM place_tallies p WHERE" IN_PLACE " BETWEEN coalesce(?1, '') AND coalesce(?1, '~')"
/* The same, in the cluster ?4. */
#define FROM_CLUSTER                                                                      \
    " FROM signatures s CROSS JOIN place_tallies p ON p.signature_id = s.id AND" IN_PLACE \
    " IN (" TALLIED("s.id", "arch") ") WHERE s.cluster_id = ?4 AND (?1 IS NULL OR +p.arch = ?1)"
#define FIRST_DAY "?3 / 86400"
#define FAILURES "iif(?3, days_sum(p.days, " FIRST_DAY ", 0, 0), p.failures)"

bool place_is_narrow(const struct place *place)
{
    return place->arch || place->branch || place->since;
}

bool place_has_arch(const json_t *row, const char *arch)
{
    struct platform platform;
    struct error ignored;
    return !arch || (platform_parse(&platform, json_get_text(row, "platform", ""), &ignored) == 0 &&
                     g_str_equal(platform.arch, arch));
}

GBytes *place_measure(struct db *db, const struct place *place, enum place_measure measure)
{
    const char *arch = place->arch, *branch = place->branch;
    if (measure == PLACE_IMPACT)
        return db_bytes(db, "SELECT id_sums(signature_id, days_sum(days, " FIRST_DAY ", ?4, ?5))" FROM_PLACE,
                        arch, branch, place->since, clock_today(), IMPACT_DECAY_PER_DAY);
    if (measure == PLACE_FAILURES)
        return db_bytes(db, "SELECT id_sums(signature_id, " FAILURES ")" FROM_PLACE, arch, branch,
                        place->since);
    return db_bytes(db, "SELECT id_maxima(signature_id, last_seen)" FROM_PLACE, arch, branch, place->since);
}

/* What a cluster's rows in a place add up to. */
struct place_counts {
    int64_t failures, last_seen;
    double impact;
    json_t *trend;
};

/* days is compact JSON such as {"20820":3}. A full parser would take longer than the rest of a list. */
static void add_days(struct place_counts *counts, const char *days, int64_t first_day)
{
    int64_t today = clock_today(), first_shown = today + 1 - (int64_t)json_array_size(counts->trend);
    for (char *at = strchr(days, '"'); at; at = strchr(at, '"')) {
        int64_t day = strtoll(at + 1, &at, 10), failures = strtoll(at + strlen("\":"), &at, 10);
        if (day < first_day)
            continue;
        counts->failures += failures;
        counts->impact += (double)failures * exp((double)(day - today) * IMPACT_DECAY_PER_DAY);
        json_t *shown = day >= first_shown ? json_array_get(counts->trend, day - first_shown) : NULL;
        json_integer_set(shown, json_integer_value(shown) + failures);
    }
}

static int64_t nightly_failures(struct db *db, const struct place *place, const char *id)
{
    return db_int(
        db,
        "SELECT count(*) FROM signatures s CROSS JOIN failures f INDEXED BY failures_in_nights"
        " ON f.signature_id = s.id AND f.observation_id IS NOT NULL AND f.on_branch"
        " WHERE s.cluster_id = ?4 AND (?1 IS NULL OR f.arch = ?1) AND f.created_at / 86400 >= " FIRST_DAY
        " AND (?2 IS NULL OR " NIGHTS_BRANCH " = ?2)",
        place->arch, place->branch, place->since, id);
}

void place_narrow_counts(json_t *summary, struct db *db, const struct place *place)
{
    const char *id = json_get_text(summary, "id", NULL);
    struct place_counts counts = {.trend = json_object_get(summary, "trend")};
    JSON_EACH (shown, counts.trend)
        json_integer_set(shown, 0);
    struct db_result *rows =
        db_query(db, "SELECT p.last_seen, p.days" FROM_CLUSTER, place->arch, place->branch, place->since, id);
    const char *days;
    for (int64_t last_seen; db_next(rows, &last_seen, &days);) {
        counts.last_seen = MAX(counts.last_seen, last_seen);
        add_days(&counts, days, place->since / SECONDS_PER_DAY);
    }
    db_result_free(rows);
    json_object_set(summary, "all_failures", json_object_get(summary, "failures"));
    json_object_set_new(summary, "failures", json_integer(counts.failures));
    json_object_set_new(summary, "impact", json_real(counts.impact));
    if (counts.last_seen)
        json_object_set_new(summary, "last_seen", json_integer(counts.last_seen));
    if (json_get_int(summary, "nightly_failures", 0))
        json_object_set_new(summary, "nightly_failures", json_integer(nightly_failures(db, place, id)));
}

json_t *place_branches(struct db *db, const char *project)
{
    return db_column(db,
                     "SELECT b.name FROM projects p CROSS JOIN failing_branches b ON b.project_id = p.id"
                     " WHERE ?1 IS NULL OR p.name = ?1 GROUP BY 1 ORDER BY max(last_day) DESC, 1 LIMIT ?2",
                     project, MAX_BRANCHES);
}
