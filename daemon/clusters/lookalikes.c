#include "daemon/clusters/lookalikes.h"

#include <stdlib.h>

#include "base/record.h"
#include "base/text_tree.h"
#include "core/signature/overlap.h"

enum { MAX_HITS = 50, LATEST_SAMPLES = 8 };

struct vote {
    int64_t signature_id;
    double weight;
};

/* The signatures that match a full-text query share one vote, so a rare word counts for most. */
static void cast_vote(GArray *votes, struct db *db, const char *query)
{
    struct db_result *hits = db_query(db, "SELECT rowid FROM signature_words(?) LIMIT ?", query, MAX_HITS);
    for (int64_t id; db_next(hits, &id);)
        g_array_append_vals(votes, &(struct vote){id, 1.0 / (double)db_result_size(hits)}, 1);
    db_result_free(hits);
}

static void collect_votes(GArray *votes, struct db *db, const char *text, unsigned max_words)
{
    char **words = overlap_words(text);
    GTree *seen = text_tree_new(NULL, NULL);
    GString *together = g_string_new(NULL);
    for (char **word = words; *word && (unsigned)g_tree_nnodes(seen) < max_words; word++) {
        if (g_tree_lookup(seen, *word))
            continue;
        g_tree_insert(seen, *word, *word);
        char *quoted = g_strconcat("\"", *word, "\" ", NULL);
        cast_vote(votes, db, quoted);
        /* The first and the last word may be cut short. */
        if (!overlap_is_value(*word) && word != words && word[1])
            g_string_append(together, quoted);
        g_free(quoted);
    }
    /* Words that are each common may be rare together. */
    if (together->len)
        cast_vote(votes, db, together->str);
    g_string_free(together, TRUE);
    g_tree_unref(seen);
    g_strfreev(words);
}

static int by_signature(const void *a, const void *b)
{
    const struct vote *first = a, *second = b;
    return (first->signature_id > second->signature_id) - (first->signature_id < second->signature_id);
}

static int heaviest_first(const void *a, const void *b)
{
    const struct vote *first = a, *second = b;
    return (first->weight < second->weight) - (first->weight > second->weight);
}

/* Leaves one vote for each signature, the heaviest first. */
static void count_votes(GArray *votes)
{
    g_array_sort(votes, by_signature);
    struct vote *totals = (struct vote *)votes->data;
    guint count = 0;
    ARRAY_EACH (struct vote, vote, votes) {
        if (count && totals[count - 1].signature_id == vote->signature_id)
            totals[count - 1].weight += vote->weight;
        else
            totals[count++] = *vote;
    }
    g_array_sort(g_array_set_size(votes, count), heaviest_first);
}

GArray *lookalikes_find(struct db *db, int64_t project_id, const char *text, struct lookalike_limits limits)
{
    GArray *votes = g_array_new(FALSE, FALSE, sizeof(struct vote));
    collect_votes(votes, db, text, limits.words);
    count_votes(votes);
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    /* The index still has the words of signatures that were joined into others. */
    ARRAY_EACH (struct vote, vote, votes)
        if (ids->len < limits.signatures &&
            db_int(db, "SELECT 1 FROM signatures WHERE id = ? AND ? IN (0, project_id)", vote->signature_id,
                   project_id))
            g_array_append_val(ids, vote->signature_id);
    g_array_unref(votes);
    return ids;
}

struct db_result *lookalikes_samples(struct db *db, int64_t signature_id)
{
    return db_query(
        db,
        "SELECT s.key, e.line, t.name, e.job, unzstd(e.excerpt) FROM ("
        "  SELECT * FROM (SELECT id FROM failures WHERE signature_id = ?1 ORDER BY created_at DESC, id DESC LIMIT ?2)"
        "  UNION SELECT * FROM (SELECT id FROM failures WHERE signature_id = ?1 AND +report_id ORDER BY created_at DESC, id DESC LIMIT 1)"
        "  UNION SELECT * FROM (SELECT id FROM failures WHERE signature_id = ?1 ORDER BY created_at LIMIT 1)) chosen"
        " CROSS JOIN failures f ON f.id = chosen.id JOIN signatures s ON s.id = f.signature_id"
        " JOIN evidence e ON e.id = f.evidence_id LEFT JOIN tests t ON t.id = f.test_id",
        signature_id, LATEST_SAMPLES);
}

bool lookalikes_next_sample(struct kept_failure *out, struct db_result *samples)
{
    return db_next(samples, &out->key, &out->line, &out->test, &out->job, &out->excerpt);
}
