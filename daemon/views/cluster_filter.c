#include "daemon/views/cluster_filter.h"

#include <string.h>

/* Bit n of a mask stands for state n. A state's number is its precedence in the view cluster_marks, where the
 * last has no rows. */
static const char *const states[] = {"open", "muted", "fixed", "hunting", "blamed", "reproduced", "seen"};
enum { STATE_OPEN, STATE_MUTED, STATE_FIXED, STATE_SEEN = G_N_ELEMENTS(states) - 1 };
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
        unsigned state = 0;
        while (state <= STATE_SEEN && strcmp(states[state], *word) != 0)
            state++;
        if (state > STATE_SEEN)
            rc = error_set(
                err, ERR_USAGE,
                "state: expected open, seen, reproduced, blamed, hunting, fixed or muted, found '%s'", *word);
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

static GBytes *with_tally(struct db *db, const char *facet, const char *value)
{
    return or_empty(db_bytes(db,
                             "SELECT id_set(signature_id) FROM tallies WHERE facet = ? AND value = ?"
                             " AND (facet = 'arch' OR facet = 'branch' OR facet = 'test')",
                             facet, value));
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
    return or_empty(set);
}

int cluster_filter_sets(GBytes *sets[SET_COUNT], struct db *db, const struct cluster_filter *filter,
                        struct error *err)
{
    unsigned mask = 0;
    if (filter->states && read_states(&mask, filter->states, err) < 0)
        return -1;
    bool takes_seen = mask >> STATE_SEEN;
    sets[SET_STATES] = mask && !takes_seen ? in_states(db, mask) : NULL;
    sets[SET_OTHER_STATES] = takes_seen ? in_states(db, ALL_STATES & ~mask) : NULL;
    sets[SET_ARCH] = filter->arch ? with_tally(db, "arch", filter->arch) : NULL;
    sets[SET_BRANCH] = filter->branch ? with_tally(db, "branch", filter->branch) : NULL;
    sets[SET_TEST] =
        filter->test
            ? or_empty(db_bytes(db, "SELECT id_set(signature_id)" FAILING_TESTS_WITH_WORDS, filter->test))
            : NULL;
    sets[SET_WORDS] = filter->words ? with_words(db, filter->words) : NULL;
    return 0;
}
