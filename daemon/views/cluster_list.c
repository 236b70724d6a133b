#include "daemon/views/cluster_list.h"

#include "base/record.h"
#include "daemon/clusters/tallies.h"
#include "daemon/common/app/clock.h"
#include "daemon/views/lookup.h"

/* Each part of a filter becomes a set of signatures, for the SQL function has_id(). */
enum filter_set { SET_TEST, SET_WORDS, SET_STATES, SET_OTHER_STATES, SET_COUNT };

/* Bit n of a mask stands for state n. A state's number is its precedence in the view cluster_marks, where the
 * last has no rows. */
static const char *const states[] = {"open",   "muted",      "fixed", "hunting",
                                     "blamed", "reproduced", "seen",  NULL};
enum { STATE_OPEN, STATE_MUTED, STATE_FIXED, STATE_SEEN = G_N_ELEMENTS(states) - 2 };
enum {
    ALL_STATES = (1 << (STATE_SEEN + 1)) - 1,
    OPEN_STATES = ALL_STATES & ~(1 << STATE_MUTED | 1 << STATE_FIXED)
};

#define FAILING_TESTS_WITH_WORDS \
    " FROM tests t CROSS JOIN tallies ON facet = 'test' AND value = +t.id WHERE has_words(t.name, ?1)"

static int read_states(unsigned *mask, const char *text, struct error *err)
{
    char **words = g_strsplit(text, ",", -1);
    int rc = 0;
    for (char **word = words; rc == 0 && *word; word++) {
        int state = enum_parse(states, *word);
        if (state < 0)
            rc = error_set(
                err, ERR_USAGE,
                "state: expected open, seen, reproduced, blamed, hunting, fixed or muted, found '%s'", *word);
        else
            *mask |= state == STATE_OPEN ? OPEN_STATES : 1U << state;
    }
    g_strfreev(words);
    return rc;
}

/* SQLite gives an empty blob no bytes. */
static GBytes *or_empty(GBytes *set)
{
    return set ? set : g_bytes_new(NULL, 0);
}

static GBytes *in_states(struct db *db, unsigned mask)
{
    return or_empty(db_bytes(
        db,
        "SELECT id_set(s.id) FROM (SELECT cluster_id, min(precedence) AS state FROM cluster_marks"
        "  WHERE ?1 >> precedence GROUP BY 1) m CROSS JOIN signatures s ON s.cluster_id = m.cluster_id"
        " WHERE ?1 >> state & 1",
        mask));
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

static GBytes *with_words(struct db *db, const char *words)
{
    char *quoted = quote_words(words);
    GBytes *set = db_bytes(
        db,
        "SELECT id_set(id) FROM (SELECT rowid AS id FROM signature_words(?2)"
        " UNION ALL SELECT id FROM signatures WHERE has_words(line, ?1)"
        " UNION ALL SELECT id FROM signatures WHERE cluster_id >= ?1 AND cluster_id < ?1 || 'g' AND instr(cluster_id, ?1) = 1"
        " UNION ALL SELECT signature_id" FAILING_TESTS_WITH_WORDS ")",
        words, quoted);
    g_free(quoted);
    /* Only a signature's first failure is indexed, and a line of a later one has other numbers in it. */
    if (!set && strpbrk(words, G_CSET_DIGITS) && strchr(words, ' ')) {
        json_t *ids = lookup_quotation(db, words);
        set = db_bytes(db, "SELECT id_set(value) FROM json_each(?)", ids);
        json_decref(ids);
    }
    return or_empty(set);
}

/* A cluster passes if it has a signature in each set that is not NULL, but none in SET_OTHER_STATES. Free each with
 * g_bytes_unref(). */
static int filter_sets(GBytes *sets[SET_COUNT], struct db *db, const struct cluster_filter *filter,
                       struct error *err)
{
    unsigned mask = 0;
    if (filter->states && read_states(&mask, filter->states, err) < 0)
        return -1;
    bool takes_seen = mask >> STATE_SEEN;
    sets[SET_STATES] = mask && !takes_seen ? in_states(db, mask) : NULL;
    sets[SET_OTHER_STATES] = takes_seen ? in_states(db, ALL_STATES & ~mask) : NULL;
    sets[SET_TEST] =
        filter->test
            ? or_empty(db_bytes(db, "SELECT id_set(signature_id)" FAILING_TESTS_WITH_WORDS, filter->test))
            : NULL;
    sets[SET_WORDS] = filter->words ? with_words(db, filter->words) : NULL;
    return 0;
}

/* As in the view cluster_totals. */
#define LAST_SEEN "coalesce(max(last_seen), max(last_hunted))"

const char *const cluster_sorts[] = {"impact", "failures", "last_seen", "first_seen", "id", NULL};

/* The signature's measure in the filter's place. */
#define MEASURE "id_value(?4, s.id)"
#define IMPACT_RANK(sum) "coalesce(CAST(1e9 * (?1 + ln(" sum ")) AS INTEGER), 0)"

/* Whole numbers, so that a cursor holds them exactly. In the order of cluster_sorts. */
static const struct rank {
    const char *anywhere, *in_place;
    enum place_measure measure;
} ranks[] = {
    {IMPACT_RANK("sum(exp(impact - ?1))"), IMPACT_RANK("sum(" MEASURE ")"), PLACE_IMPACT},
    {"sum(failures)", "CAST(sum(" MEASURE ") AS INTEGER)", PLACE_FAILURES},
    {LAST_SEEN, "coalesce(nullif(CAST(max(" MEASURE ") AS INTEGER), 0), " LAST_SEEN ")", PLACE_LAST_SEEN},
    {"min(first_seen)", "min(first_seen)", PLACE_LAST_SEEN},
    {"0", "0", PLACE_LAST_SEEN},
};

/* The clusters that pass. Has only the conditions that are needed, as each costs something for every signature. Free
 * with g_free(). */
static char *passing_sql(const struct rank *rank, const struct cluster_filter *filter, GBytes *const *sets)
{
    enum { FIRST_SET_PARAMETER = 5 };
    bool narrow = place_is_narrow(&filter->place);
    GString *sql = g_string_new(NULL);
    g_string_printf(sql,
                    "SELECT cluster_id AS id, %s AS rank FROM signatures s"
                    " WHERE failures + rerun_failures > 0%s GROUP BY cluster_id HAVING %s%s",
                    narrow ? rank->in_place : rank->anywhere,
                    filter->project ? " AND +project_id = (SELECT id FROM projects WHERE name = ?2)" : "",
                    filter->place.since ? LAST_SEEN " >= ?3" : "true",
                    narrow ? " AND sum(" MEASURE ") NOTNULL" : "");
    for (int i = 0; i < SET_COUNT; i++)
        if (sets[i])
            g_string_append_printf(sql, " AND %smax(has_id(?%d, s.id))", i == SET_OTHER_STATES ? "NOT " : "",
                                   FIRST_SET_PARAMETER + i);
    return g_string_free(sql, FALSE);
}

/* In the order of ids, which is for reading every page, a page reads only its own clusters. The first counts them
 * all, and that count travels in the cursor in place of a rank. Free with g_free(). */
static char *page_sql(const char *passing, bool by_id)
{
    if (by_id)
        return g_strdup_printf(
            "WITH counted AS MATERIALIZED (SELECT iif(?10 <> '' AND ?9 > 0, ?9, (SELECT count(*) FROM (%s))) AS total)"
            " SELECT id, total AS rank, total FROM counted,"
            " (%s AND cluster_id > ?10 ORDER BY cluster_id LIMIT ?11) ORDER BY id",
            passing, passing);
    return g_strdup_printf(
        "WITH ranking AS MATERIALIZED (%s) SELECT id, rank, (SELECT count(*) FROM ranking) AS total"
        " FROM ranking WHERE rank < ?9 OR rank = ?9 AND id > ?10 ORDER BY rank DESC, id LIMIT ?11",
        passing);
}

int cluster_list(json_t **out, struct db *db, const struct cluster_filter *filter,
                 const struct cluster_order *order, int64_t limit, struct error *err)
{
    int sort = order->sort ? enum_parse(cluster_sorts, order->sort) : 0;
    if (sort < 0)
        return error_set(err, ERR_USAGE,
                         "sort: expected impact, failures, last_seen, first_seen or id, found '%s'",
                         order->sort);
    GBytes *sets[SET_COUNT];
    if (filter_sets(sets, db, filter, err) < 0)
        return -1;
    GBytes *measures =
        place_is_narrow(&filter->place) ? place_measure(db, &filter->place, ranks[sort].measure) : NULL;
    char *passing = passing_sql(&ranks[sort], filter, sets);
    char *sql = page_sql(passing, g_str_equal(cluster_sorts[sort], "id"));
    g_free(passing);
    *out = db_rows(db, sql, (double)clock_today() * IMPACT_DECAY_PER_DAY, filter->project,
                   filter->place.since, measures, sets[SET_TEST], sets[SET_WORDS], sets[SET_STATES],
                   sets[SET_OTHER_STATES], order->after_rank, order->after_id, limit);
    for (int i = 0; i < SET_COUNT; i++)
        g_bytes_unref(sets[i]);
    g_bytes_unref(measures);
    g_free(sql);
    return 0;
}
