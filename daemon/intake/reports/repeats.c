#include "daemon/intake/reports/repeats.h"

#include <inttypes.h>
#include <string.h>

#include "base/text_tree.h"
#include "core/signature/failure.h"
#include "core/signature/spelling.h"
#include "daemon/clusters/failures.h"
#include "daemon/clusters/test_ids.h"
#include "daemon/intake/reports/results.h"

/* A stored failure that may have a partner in another file. Owns its strings. */
struct pair_candidate {
    int64_t id, report_id, signature_id, test_id;
    char *test, *plain_test; /* NULL if it names no test */
    unsigned sources;        /* enum failure_source */
    char *kind;
    char *file; /* the one in its signature, or NULL */
    bool weak;
    bool is_new; /* of the report that is being stored */
    bool merged; /* into a more exact candidate */
};

enum pair_kind {
    PAIR_SAME_FAILURE,
    PAIR_SAME_RUN, /* one run of a test failed in two ways, as when the runtime asserts and the harness then throws */
};

struct pair {
    enum pair_kind kind;
    struct pair_candidate *exact, *loose;
};

/* How many candidates under one key are tried as a partner. */
enum { MAX_TRIES = 200 };

/* Each of these gives the key that partners share, or NULL for none. */

static char *by_signature_and_test(const struct pair_candidate *candidate)
{
    return g_strdup_printf("%" PRId64 " %" PRId64, candidate->signature_id, candidate->test_id);
}

static char *by_signature(const struct pair_candidate *candidate)
{
    return g_strdup_printf("%" PRId64, candidate->signature_id);
}

static char *by_last_word(const struct pair_candidate *candidate)
{
    return candidate->plain_test ? g_strdup(test_last_word(candidate->plain_test)) : NULL;
}

static char *by_program(const struct pair_candidate *candidate)
{
    return candidate->file ? g_strndup(candidate->file, strcspn(candidate->file, "."))
                           : g_strdup(candidate->test);
}

static char *by_nothing(const struct pair_candidate *candidate)
{
    return g_strdup("");
}

static bool ends_with_words(const char *whole, const char *end)
{
    return g_str_has_suffix(whole, end) &&
           (strlen(whole) == strlen(end) || strchr(". ", whole[strlen(whole) - strlen(end) - 1]));
}

static bool same_test(const struct pair_candidate *a, const struct pair_candidate *b)
{
    return ends_with_words(a->plain_test, b->plain_test) || ends_with_words(b->plain_test, a->plain_test);
}

static bool same_test_and_signature(const struct pair_candidate *a, const struct pair_candidate *b)
{
    return a->signature_id == b->signature_id && same_test(a, b);
}

/* One of the files may cut a stack short, or leave it out. */
static bool same_test_and_kind(const struct pair_candidate *a, const struct pair_candidate *b)
{
    return same_test(a, b) && (a->weak || b->weak || strcmp(a->kind, b->kind) == 0);
}

/* The log says no more than that its job failed. */
static bool is_bare_ending(const struct pair_candidate *exact, const struct pair_candidate *loose)
{
    return !loose->test && strcmp(loose->kind, "unrecognised") == 0;
}

/* The log says no more than that the test failed, as CTest and Meson do of a whole program. */
static bool is_bare_verdict(const struct pair_candidate *exact, const struct pair_candidate *loose)
{
    return same_test(exact, loose) && strcmp(loose->kind, "unrecognised") == 0;
}

/* The log says no more than that a program failed, and that is named after the source file of a failed test. */
static bool is_bare_program(const struct pair_candidate *exact, const struct pair_candidate *loose)
{
    return exact->file && !loose->file && strcmp(loose->kind, "unrecognised") == 0;
}

/* The surest come first. Files may name a test differently, or word its failure differently; seldom both. */
static const struct rule {
    char *(*key)(const struct pair_candidate *candidate);
    bool (*holds)(const struct pair_candidate *exact,
                  const struct pair_candidate *loose); /* NULL if the key is enough */
    enum pair_kind kind;
    bool shares_partner;
} rules[] = {
    {by_signature_and_test},
    {by_last_word, same_test_and_signature},
    {by_last_word, same_test_and_kind},
    {by_signature},
    {by_last_word, is_bare_verdict},
    {by_program, is_bare_program},
    {by_nothing, is_bare_ending, .shares_partner = true},
    {by_last_word, same_test, PAIR_SAME_RUN, .shares_partner = true},
};

static unsigned most_exact(unsigned sources)
{
    return sources & -sources;
}

/* Queues of the candidates that could take a partner from source, by the rule's key. */
static GTree *index_partners(GArray *candidates, const struct rule *rule, unsigned source, bool only_new)
{
    GTree *index = text_tree_new(g_free, (GDestroyNotify)g_queue_free);
    for (guint i = 0; i < candidates->len; i++) {
        struct pair_candidate *candidate = &g_array_index(candidates, struct pair_candidate, i);
        bool fits = !candidate->merged && most_exact(candidate->sources) < source &&
                    !(candidate->sources & source) && (candidate->is_new || !only_new);
        char *key = fits ? rule->key(candidate) : NULL;
        if (!key)
            continue;
        GQueue *queue = g_tree_lookup(index, key);
        if (!queue)
            g_tree_insert(index, g_strdup(key), queue = g_queue_new());
        g_queue_push_tail(queue, candidate);
        g_free(key);
    }
    return index;
}

static struct pair_candidate *take_partner(GTree *index, const struct rule *rule,
                                           const struct pair_candidate *loose)
{
    char *key = rule->key(loose);
    GQueue *queue = key ? g_tree_lookup(index, key) : NULL;
    g_free(key);
    GList *link = queue ? queue->head : NULL;
    for (int tries = 0; link && tries < MAX_TRIES; link = link->next, tries++) {
        struct pair_candidate *exact = link->data;
        if ((exact->sources & loose->sources) || (rule->holds && !rule->holds(exact, loose)))
            continue;
        if (!rule->shares_partner) {
            exact->sources |= loose->sources;
            g_queue_delete_link(queue, link);
        }
        return exact;
    }
    return NULL;
}

/* Finds partners for the new candidates from source, or for the earlier ones. */
static void apply(GArray *pairs, GArray *candidates, const struct rule *rule, unsigned source, bool for_new)
{
    GTree *index = index_partners(candidates, rule, source, !for_new);
    for (guint i = 0; i < candidates->len; i++) {
        struct pair_candidate *loose = &g_array_index(candidates, struct pair_candidate, i);
        if (loose->merged || loose->is_new != for_new || most_exact(loose->sources) != source)
            continue;
        struct pair pair = {rule->kind, take_partner(index, rule, loose), loose};
        if (!pair.exact)
            continue;
        loose->merged = rule->kind == PAIR_SAME_FAILURE;
        g_array_append_val(pairs, pair);
    }
    g_tree_unref(index);
}

/* Returns struct pair, in the order in which to join them, and updates the candidates' sources and merged. At least
 * one candidate of each pair is new. */
static GArray *find_pairs(GArray *candidates)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct pair));
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        for (unsigned source = SOURCE_STREAM; source <= SOURCE_JOB_LOG; source <<= 1) {
            apply(pairs, candidates, &rules[i], source, true);
            apply(pairs, candidates, &rules[i], source, false);
        }
    return pairs;
}

#define CANDIDATE_COLUMNS \
    "SELECT f.id, f.report_id, f.signature_id, f.test_id, f.sources, t.name, s.kind, s.weak, s.fields ->> 'file'"
#define CANDIDATE_JOINS " JOIN signatures s ON s.id = f.signature_id LEFT JOIN tests t ON t.id = f.test_id"

static void candidate_clear(void *data)
{
    struct pair_candidate *candidate = data;
    g_free(candidate->test);
    g_free(candidate->plain_test);
    g_free(candidate->kind);
    g_free(candidate->file);
}

/* Takes rows. */
static void add_candidates(GArray *candidates, struct db_result *rows, bool is_new)
{
    struct pair_candidate next = {.is_new = is_new};
    const char *test, *kind, *file;
    int sources;
    while (db_next(rows, &next.id, &next.report_id, &next.signature_id, &next.test_id, &sources, &test, &kind,
                   &next.weak, &file)) {
        next.test = g_strdup(test);
        next.plain_test = test ? spelling_plain(test) : NULL;
        next.sources = (unsigned)sources;
        next.kind = g_strdup(kind);
        next.file = g_strdup(file);
        g_array_append_val(candidates, next);
    }
    db_result_free(rows);
}

/* The job's failures that at least one of these sources has not yet reported. */
static struct db_result *earlier_rows(struct db *db, const struct job_files *job, unsigned sources)
{
    if (!job->key)
        return db_query(db,
                        CANDIDATE_COLUMNS
                        " FROM json_each(?1) CROSS JOIN failures f ON f.report_id = value" CANDIDATE_JOINS
                        " WHERE f.sources & ?2 <> ?2 ORDER BY f.id",
                        job->report_ids, sources);
    /* Naming each set of sources keeps a job's many files of one kind from reading each other. */
    return db_query(db,
                    CANDIDATE_COLUMNS
                    " FROM (VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11), (12), (13), (14))"
                    " CROSS JOIN failures f"
                    "  ON f.job_key = ?1 AND f.sources = column1 AND f.created_at BETWEEN ?3 AND ?4"
                    " CROSS JOIN reports r ON r.id = f.report_id" CANDIDATE_JOINS
                    " WHERE column1 & ?2 <> ?2 AND coalesce(r.platform = ?5, 1)",
                    job->key, sources, job->from, job->until, job->platform);
}

GArray *repeats_begin(struct db *db, const struct job_files *job, const GPtrArray *failures)
{
    unsigned sources = 0;
    for (guint i = 0; i < failures->len; i++)
        sources |= ((const struct failure *)failures->pdata[i])->sources;
    if (!sources)
        return NULL;
    struct db_result *earlier = earlier_rows(db, job, sources);
    bool of_several_kinds = sources & (sources - 1);
    if (!db_result_size(earlier) && !of_several_kinds) {
        db_result_free(earlier);
        return NULL;
    }
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct pair_candidate));
    g_array_set_clear_func(candidates, candidate_clear);
    add_candidates(candidates, earlier, false);
    return candidates;
}

json_t *repeats_earlier_results(struct db *db, const struct job_files *job, unsigned sources)
{
    unsigned kind = sources & (SOURCE_RESULTS | SOURCE_STREAM);
    if (!job->key || !kind)
        return NULL;
    return db_rows(
        db,
        "SELECT id, created_at FROM reports WHERE job_key = ?1 AND result_sources = ?2 AND result_sources > 0"
        " AND created_at BETWEEN ?3 AND ?4 AND coalesce(platform = ?5, 1)",
        job->key, kind ^ (SOURCE_RESULTS | SOURCE_STREAM), job->from, job->until, job->platform);
}

/* Keeps the failure as its own report gave it, so that sending the report again gets the same reply. */
static void keep_as_reported(struct db *db, const struct pair_candidate *candidate)
{
    db_exec(
        db,
        "INSERT OR IGNORE INTO told_failures SELECT f.report_id, f.id, f.signature_id, ?2, e.line, f.arch, f.stress"
        " FROM failures f JOIN evidence e ON e.id = f.evidence_id WHERE f.id = ?1",
        candidate->id, candidate->test);
}

static void join(struct db *db, const struct pair *pair)
{
    struct pair_candidate *exact = pair->exact;
    const struct pair_candidate *loose = pair->loose;
    bool counted_twice = exact->test_id && loose->test_id &&
                         (exact->report_id != loose->report_id || exact->test_id != loose->test_id);
    if (counted_twice)
        results_forget_failure(db, loose->report_id, loose->test_id, exact->report_id != loose->report_id);
    if (pair->kind != PAIR_SAME_FAILURE)
        return;
    keep_as_reported(db, exact);
    keep_as_reported(db, loose);
    /* Some result files say only that a test failed, where its log shows how. */
    bool takes_signature = exact->weak && !loose->weak;
    failures_join(db, exact->id, loose->id, exact->sources, takes_signature);
    exact->weak = exact->weak && !takes_signature;
}

void repeats_finish(GArray *candidates, struct db *db, int64_t report_id)
{
    if (!candidates)
        return;
    add_candidates(candidates,
                   db_query(db,
                            CANDIDATE_COLUMNS " FROM failures f" CANDIDATE_JOINS
                                              " WHERE f.report_id = ? ORDER BY f.id",
                            report_id),
                   true);
    GArray *pairs = find_pairs(candidates);
    for (guint i = 0; i < pairs->len; i++)
        join(db, &g_array_index(pairs, struct pair, i));
    g_array_unref(pairs);
    g_array_unref(candidates);
}

json_t *repeats_reported_failures(struct db *db, int64_t report_id)
{
    return db_rows(
        db,
        "SELECT test, s.cluster_id AS cluster, reported.line AS signature, s.kind, arch, stress AS \"stress:json\" FROM"
        " (SELECT failure_id, signature_id, test, line, arch, stress FROM told_failures WHERE report_id = ?1"
        "  UNION ALL SELECT f.id, f.signature_id, t.name, e.line, f.arch, f.stress FROM failures f"
        "  JOIN evidence e ON e.id = f.evidence_id LEFT JOIN tests t ON t.id = f.test_id WHERE f.report_id = ?1"
        "  AND NOT EXISTS (SELECT 1 FROM told_failures WHERE report_id = ?1 AND failure_id = f.id)) reported"
        " CROSS JOIN signatures s ON s.id = signature_id ORDER BY failure_id",
        report_id);
}

void repeats_move_signature(struct db *db, int64_t from_id, int64_t to_id)
{
    db_exec(db, "UPDATE told_failures SET signature_id = ? WHERE signature_id = ?", to_id, from_id);
}

void repeats_scrub(struct db *db, const struct db_filter *text, const struct db_filter *json)
{
    db_filter_column(db, "told_failures", "test", text);
    db_filter_column(db, "told_failures", "line", text);
    db_filter_column(db, "told_failures", "stress", json);
}
