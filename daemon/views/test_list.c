#include "daemon/views/test_list.h"

#include "base/record.h"
#include "daemon/clusters/quarantines.h"
#include "daemon/common/app/clock.h"
#include "daemon/views/tests.h"

enum { RECENT_DAYS = 30 };
/* A rate takes a look at each day, so only the tests that have failed most are ranked by it. */
enum { RATED_TESTS = 200 };

enum sort { SORT_ID, SORT_FAILURES, SORT_RATE };
static const char *const sorts[] = {"id", "failures", "rate", NULL};

static int64_t first_day(void)
{
    return clock_today() - RECENT_DAYS + 1;
}

static double failing_share(const json_t *rate)
{
    int64_t hits = json_get_int(rate, "hits", 0);
    return hits ? (double)hits / (double)(hits + json_get_int(rate, "passes", 0)) : 0;
}

/* That of the platform where the greatest share of runs failed, or NULL. Where no platform has a pass, there is no
 * share to speak of. */
static json_t *worst_rate(struct db *db, int64_t test_id)
{
    json_t *rates =
        ci_rates_by_platform(db, &(struct ci_subject){.test_id = test_id, .first_day = first_day()});
    json_t *worst = json_array_get(rates, 0);
    bool has_passes = false;
    JSON_EACH (rate, rates) {
        has_passes = has_passes || json_get_bool(rate, "passes");
        if (failing_share(rate) > failing_share(worst))
            worst = rate;
    }
    worst = has_passes ? json_incref(worst) : NULL;
    json_decref(rates);
    return worst;
}

/* ranks is for id_value(). */
static json_t *ranked_tests(struct db *db, const struct test_query *query, GBytes *ranks)
{
    if (!ranks)
        return db_rows(db,
                       "SELECT id FROM tests WHERE id > ?3"
                       " AND (?1 IS NULL OR +project_id = (SELECT id FROM projects WHERE name = ?1))"
                       " AND (?2 IS NULL OR has_words(name, ?2)) ORDER BY id LIMIT ?4",
                       query->project, query->words, query->after_id, query->limit);
    return db_rows(db,
                   "SELECT id, CAST(coalesce(id_value(?6, id), 0) AS INTEGER) AS rank FROM tests NOT INDEXED"
                   " WHERE (rank < ?5 OR rank = ?5 AND id > ?3)"
                   " AND (?1 IS NULL OR project_id = (SELECT id FROM projects WHERE name = ?1))"
                   " AND (?2 IS NULL OR has_words(name, ?2)) ORDER BY rank DESC, id LIMIT ?4",
                   query->project, query->words, query->after_id, query->limit, query->after_rank, ranks);
}

/* In millionths. */
static GBytes *rank_by_rate(struct db *db, const struct test_query *query, GBytes *failures)
{
    json_t *tests = ranked_tests(
        db, &(struct test_query){query->project, query->words, .after_rank = INT64_MAX, .limit = RATED_TESTS},
        failures);
    JSON_EACH (test, tests) {
        json_t *rate = json_get_bool(test, "rank") ? worst_rate(db, json_get_int(test, "id", 0)) : NULL;
        json_object_set_new(test, "rank", json_real(1e6 * failing_share(rate)));
        json_decref(rate);
    }
    GBytes *ranks = db_bytes(db, "SELECT id_sums(value ->> 'id', value ->> 'rank') FROM json_each(?)", tests);
    json_decref(tests);
    return ranks;
}

static void describe(json_t *test, struct db *db)
{
    int64_t id = json_get_int(test, "id", 0);
    json_object_update_new(
        test,
        db_row(
            db,
            "WITH RECURSIVE days (day) AS (SELECT ?2 UNION ALL SELECT day + 1 FROM days WHERE day < ?3)"
            " SELECT p.name AS project, t.name,"
            " (SELECT coalesce(sum(failures), 0) FROM tallies WHERE facet = 'test' AND value = +t.id) AS failures,"
            " (SELECT coalesce(sum(hits), 0) FROM days CROSS JOIN hit_days h ON h.day = days.day AND h.test_id = ?1)"
            "  AS recent_failures FROM tests t CROSS JOIN projects p ON p.id = t.project_id WHERE t.id = ?1",
            id, first_day(), clock_today() + 1));
    json_object_update_new(test, json_pack("{s:o?,s:o?}", "ci_rate", worst_rate(db, id), "quarantine",
                                           quarantine_view(db, quarantine_naming_test(db, id))));
}

int test_list(json_t **out, struct db *db, const struct test_query *query, struct error *err)
{
    int sort = query->sort ? enum_parse(sorts, query->sort) : SORT_ID;
    if (sort < 0)
        return error_set(err, ERR_USAGE, "sort: expected failures, rate or id, found '%s'", query->sort);
    GBytes *failures =
        sort == SORT_ID
            ? NULL
            : db_bytes(db, "SELECT id_sums(test_id, hits) FROM hit_days WHERE day >= ?", first_day());
    GBytes *rates = sort == SORT_RATE ? rank_by_rate(db, query, failures) : NULL;
    *out = ranked_tests(db, query, rates ? rates : failures);
    JSON_EACH (test, *out)
        describe(test, db);
    g_bytes_unref(rates);
    g_bytes_unref(failures);
    return 0;
}
