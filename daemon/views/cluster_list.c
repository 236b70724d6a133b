#include "daemon/views/cluster_list.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/clusters/tallies.h"
#include "daemon/common/app/clock.h"
#include "daemon/views/cluster_summary.h"

/* As in the view cluster_totals. */
#define LAST_SEEN "coalesce(max(last_seen), max(last_hunted))"

const char *const cluster_sorts[] = {"impact", "failures", "last_seen", "first_seen", "id", NULL};

/* Whole numbers, so that a cursor holds them exactly. In the order of cluster_sorts. */
static const char *const ranks[] = {"coalesce(CAST(1e9 * (?1 + ln(sum(exp(impact - ?1)))) AS INTEGER), 0)",
                                    "sum(failures)", LAST_SEEN, "min(first_seen)", "0"};

static int read_sort(const char **rank, const char *sort, struct error *err)
{
    for (size_t i = 0; cluster_sorts[i]; i++)
        if (!sort || strcmp(sort, cluster_sorts[i]) == 0) {
            *rank = ranks[i];
            return 0;
        }
    return error_set(err, ERR_USAGE,
                     "sort: expected impact, failures, last_seen, first_seen or id, found '%s'", sort);
}

/* A cursor is RANK.ID. */
static int read_cursor(int64_t *rank, const char **id, const char *cursor, struct error *err)
{
    if (!cursor)
        return 0;
    char *end;
    *rank = g_ascii_strtoll(cursor, &end, 10);
    *id = end + 1;
    return *end == '.' ? 0 : error_set(err, ERR_USAGE, "cursor: expected the `next` of an earlier page");
}

/* Has only the conditions that are needed, as each costs something for every signature. Free with g_free(). */
static char *ranking_sql(const char *rank, const struct cluster_filter *filter, GBytes *const *sets)
{
    enum { FIRST_SET_PARAMETER = 4 };
    GString *sql = g_string_new(NULL);
    g_string_printf(sql,
                    "WITH ranking AS MATERIALIZED (SELECT cluster_id AS id, %s AS rank FROM signatures s"
                    " WHERE failures + rerun_failures > 0%s GROUP BY cluster_id HAVING %s",
                    rank,
                    filter->project ? " AND +project_id = (SELECT id FROM projects WHERE name = ?2)" : "",
                    filter->since ? LAST_SEEN " >= ?3" : "true");
    for (int i = 0; i < SET_COUNT; i++)
        if (sets[i])
            g_string_append_printf(sql, " AND %smax(has_id(?%d, s.id))", i == SET_OTHER_STATES ? "NOT " : "",
                                   FIRST_SET_PARAMETER + i);
    g_string_append(sql, ") SELECT id, rank, (SELECT count(*) FROM ranking) AS total FROM ranking"
                         " WHERE rank < ?10 OR rank = ?10 AND id > ?11 ORDER BY rank DESC, id LIMIT ?12");
    return g_string_free(sql, FALSE);
}

/* Takes ranked, which has one row too many if there is another page. */
static json_t *summarise(struct db *db, json_t *ranked, int64_t limit)
{
    json_t *clusters = json_array(), *next = NULL;
    if (json_array_remove(ranked, limit) == 0) {
        const json_t *last = json_array_get(ranked, limit - 1);
        next = json_sprintf("%" PRId64 ".%s", json_get_int(last, "rank", 0), json_get_text(last, "id", ""));
    }
    JSON_EACH (row, ranked)
        json_array_append_new(clusters, cluster_summary(db, json_get_text(row, "id", NULL)));
    json_t *page = json_pack("{s:o,s:I,s:o?}", "clusters", clusters, "total",
                             (json_int_t)json_get_int(json_array_get(ranked, 0), "total", 0), "next", next);
    json_decref(ranked);
    return page;
}

int cluster_list(json_t **out, struct db *db, const struct cluster_filter *filter,
                 const struct cluster_page *page, struct error *err)
{
    const char *rank, *after_id = "";
    int64_t after_rank = INT64_MAX;
    GBytes *sets[SET_COUNT];
    if (read_sort(&rank, page->sort, err) < 0 || read_cursor(&after_rank, &after_id, page->cursor, err) < 0 ||
        cluster_filter_sets(sets, db, filter, err) < 0)
        return -1;
    char *sql = ranking_sql(rank, filter, sets);
    json_t *ranked = db_rows(db, sql, (double)clock_today() * IMPACT_DECAY_PER_DAY, filter->project,
                             filter->since, sets[SET_ARCH], sets[SET_BRANCH], sets[SET_TEST], sets[SET_WORDS],
                             sets[SET_STATES], sets[SET_OTHER_STATES], after_rank, after_id, page->limit + 1);
    *out = summarise(db, ranked, page->limit);
    for (int i = 0; i < SET_COUNT; i++)
        g_bytes_unref(sets[i]);
    g_free(sql);
    return 0;
}
