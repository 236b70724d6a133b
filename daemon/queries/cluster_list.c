#include "daemon/queries/cluster_list.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/clock.h"
#include "daemon/clusters/summary.h"
#include "daemon/clusters/tallies.h"

const char *const cluster_sorts[] = {"impact", "failures", "last_seen", "first_seen", "id", NULL};
static const char *const states[] = {"open",    "seen",  "reproduced", "blamed",
                                     "hunting", "fixed", "muted",      NULL};

#define TAGGED(facet) "s.id IN (SELECT signature_id FROM tallies WHERE facet = '" facet "' AND value "
#define FAILS_TEST(words) TAGGED("test") "IN (SELECT id FROM tests WHERE has_words(name, " words ")))"
#define MARKED \
    "(SELECT cluster_id FROM (SELECT cluster_id, min(precedence), state FROM cluster_marks GROUP BY 1) WHERE "

/* Ranks are whole numbers, so that a cursor holds them exactly. */
static const char RANKING[] =
    "SELECT s.cluster_id AS id, CASE ?1 WHEN 'impact' THEN"
    "  coalesce(CAST(1e9 * (?2 + ln(sum(exp(s.impact - ?2)))) AS INTEGER), 0) WHEN 'failures' THEN sum(s.failures)"
    "  WHEN 'last_seen' THEN max(s.last_seen) WHEN 'first_seen' THEN min(s.first_seen) ELSE 0 END AS rank"
    " FROM signatures s WHERE s.failures + s.rerun_failures > 0"
    " AND (?3 IS NULL OR s.project_id = (SELECT id FROM projects WHERE name = ?3))"
    " AND (?4 IS NULL OR iif('seen' IN (SELECT value FROM json_each(?4)),"
    "  +s.cluster_id NOT IN " MARKED "state NOT IN (SELECT value FROM json_each(?4))),"
    "  +s.cluster_id IN " MARKED "state IN (SELECT value FROM json_each(?4)))))"
    " GROUP BY s.cluster_id HAVING max(s.last_seen) >= ?5"
    " AND max(?6 IS NULL OR " TAGGED("arch") "= ?6)) AND max(?7 IS NULL OR " TAGGED(
        "branch") "= ?7))"
                  " AND max(?8 IS NULL OR " FAILS_TEST(
                      "?8") ")"
                            " AND max(?9 IS NULL OR s.id IN (SELECT rowid FROM signature_words(?10)"
                            "  UNION ALL SELECT id FROM signatures WHERE has_words(line, ?9) OR instr(home_id, ?9) = 1) OR " FAILS_TEST(
                                "?9") ")";

static int check_choice(const char *name, const char *word, const char *const *choices, struct error *err)
{
    if (g_strv_contains(choices, word))
        return 0;
    char *list = g_strjoinv(", ", (char **)choices);
    error_format(err, ERR_USAGE, "%s: expected one of %s; found '%s'", name, list, word);
    g_free(list);
    return -1;
}

/* *out is an array, or NULL for any state. */
static int read_states(json_t **out, const char *text, struct error *err)
{
    if (!text)
        return 0;
    char **words = g_strsplit(text, ",", -1);
    int rc = 0;
    for (char **word = words; rc == 0 && *word; word++)
        rc = check_choice("state", *word, states, err);
    if (rc == 0)
        *out = json_from_strv((const char *const *)words);
    if (json_has_text(*out, "open")) {
        json_t *unsettled = json_pack("[s,s,s,s]", "seen", "reproduced", "blamed", "hunting");
        json_array_extend(*out, unsettled);
        json_decref(unsettled);
    }
    g_strfreev(words);
    return rc;
}

/* Each word as an FTS5 string, in which nothing is syntax, that may be the start of a longer word. */
static char *quote_words(const char *words)
{
    GString *query = g_string_new(words);
    g_string_replace(query, "\"", "\"\"", 0);
    g_string_replace(query, " ", "\"* \"", 0);
    g_string_prepend(query, "\"");
    g_string_append(query, "\"*");
    return g_string_free(query, FALSE);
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

int cluster_list(json_t **out, struct db *db, const struct cluster_filter *filter, const char *cursor,
                 int64_t limit, struct error *err)
{
    const char *sort = filter->sort ? filter->sort : cluster_sorts[0], *after_id = "";
    int64_t after_rank = INT64_MAX;
    json_t *wanted = NULL;
    if (check_choice("sort", sort, cluster_sorts, err) < 0 ||
        read_cursor(&after_rank, &after_id, cursor, err) < 0 || read_states(&wanted, filter->states, err) < 0)
        return -1;
    char *quoted = quote_words(filter->words);
    char *sql = g_strconcat(
        "WITH ranking AS MATERIALIZED (", RANKING,
        ") SELECT id, rank, (SELECT count(*) FROM ranking) AS total"
        " FROM ranking WHERE rank < ?11 OR rank = ?11 AND id > ?12 ORDER BY rank DESC, id LIMIT ?13",
        NULL);
    json_t *ranked = db_rows(db, sql, sort, (double)clock_today() * IMPACT_DECAY_PER_DAY, filter->project,
                             wanted, filter->since, filter->arch, filter->branch, filter->test, filter->words,
                             quoted, after_rank, after_id, limit + 1);
    json_t *clusters = json_array(), *next = NULL;
    if (json_array_remove(ranked, limit) == 0) {
        const json_t *last = json_array_get(ranked, limit - 1);
        next = json_sprintf("%" PRId64 ".%s", json_get_int(last, "rank", 0), json_get_text(last, "id", ""));
    }
    JSON_EACH (row, ranked)
        json_array_append_new(clusters, cluster_summary(db, json_get_text(row, "id", NULL)));
    *out = json_pack("{s:o,s:I,s:o?}", "clusters", clusters, "total",
                     (json_int_t)json_get_int(json_array_get(ranked, 0), "total", 0), "next", next);
    json_decref(ranked);
    json_decref(wanted);
    g_free(sql);
    g_free(quoted);
    return 0;
}
