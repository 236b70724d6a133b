#include "daemon/views/lookup.h"

#include "base/record.h"
#include "core/signature/overlap.h"
#include "daemon/clusters/ancestors.h"
#include "daemon/clusters/lookalikes.h"
#include "daemon/common/app/projects.h"
#include "daemon/views/cluster.h"

enum { MAX_FAILURES = 200, MAX_COMPARED_FAILURES = 10, MAX_SIMILAR = 5 };
static const struct lookalike_limits limits = {.words = 300, .signatures = 50};

/* How well a signature's evidence matches a text. Below LIKENESS_PART it is the share of the text that it has. */
static const double LIKENESS_LEAST = 0.5, LIKENESS_PART = 2, LIKENESS_WHOLE = 3;

struct match {
    int64_t signature_id;
    double likeness;
};

static double compare_evidence(const char *excerpt, const char *text)
{
    char *shown = failure_shown_excerpt(excerpt ? excerpt : "");
    double likeness = overlap_equal(shown, text)      ? LIKENESS_WHOLE
                      : overlap_contains(shown, text) ? LIKENESS_PART
                                                      : overlap_share(text, shown);
    g_free(shown);
    return likeness;
}

static int likeliest_first(const void *a, const void *b)
{
    const struct match *first = a, *second = b;
    return (first->likeness < second->likeness) - (first->likeness > second->likeness);
}

/* Adds a struct match for each signature that is at least so like the text. */
static void find_matches(GArray *matches, struct db *db, const char *project, const char *text, double least)
{
    int64_t project_id = project_find(db, project);
    if (project && !project_id)
        return;
    GArray *ids = lookalikes_find(db, project_id, text, limits);
    ARRAY_EACH (int64_t, id, ids) {
        struct match match = {*id};
        struct db_result *samples = lookalikes_samples(db, *id);
        for (struct kept_failure sample; lookalikes_next_sample(&sample, samples);) {
            double likeness = compare_evidence(sample.excerpt, text);
            match.likeness = MAX(match.likeness, likeness);
        }
        db_result_free(samples);
        if (match.likeness >= least)
            g_array_append_val(matches, match);
    }
    g_array_unref(ids);
    g_array_sort(matches, likeliest_first);
}

json_t *lookup_quotation(struct db *db, const char *text)
{
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(struct match));
    find_matches(matches, db, NULL, text, LIKENESS_PART);
    json_t *ids = json_array();
    ARRAY_EACH (struct match, match, matches)
        json_array_append_new(ids, json_integer(match->signature_id));
    g_array_unref(matches);
    return ids;
}

struct lookup {
    struct db *db;
    const char *project;
    const struct intake *intake;
    json_t *failures;
    json_t *named;   /* the ids of the clusters in the reply so far */
    GArray *matches; /* struct match */
};

/* Returns whether a project knows the failure. */
static bool add_failure(struct lookup *lookup, const struct failure *failure)
{
    struct db *db = lookup->db;
    struct db_result *projects = db_query(
        db, "SELECT name FROM projects p WHERE ?1 IS NULL OR name = ?1 ORDER BY name", lookup->project);
    json_t *clusters = json_array();
    for (const char *project; db_next(projects, &project);) {
        char *key = ancestors_stored_key(
            db, project, &(struct descendant){lookup->intake->rules, failure, &lookup->intake->report});
        char *id = db_text(db,
                           "SELECT s.cluster_id FROM projects p JOIN signatures s ON s.project_id = p.id"
                           " WHERE p.name = ? AND s.key = ? AND s.failures + s.rerun_failures > 0",
                           project, key);
        if (id) {
            json_array_append_new(clusters, cluster_summary(db, id));
            json_array_append_new(lookup->named, json_string(id));
        }
        g_free(id);
        g_free(key);
    }
    db_result_free(projects);
    json_array_append_new(lookup->failures,
                          json_pack("{s:s?,s:s,s:s,s:o}", "test", failure->test, "signature", failure->line,
                                    "kind", failure->kind, "clusters", clusters));
    return json_array_size(clusters);
}

/* Free with g_free(). */
static char *cluster_of(struct db *db, const struct match *match)
{
    return db_text(db, "SELECT cluster_id FROM signatures WHERE id = ?", match->signature_id);
}

/* Evidence need not name its test or say that it failed, so reading it as a log may give another signature, or none.
 * Returns whether the failures were replaced with those whose evidence the text is. */
static bool recognise_evidence(struct lookup *lookup)
{
    json_t *failures = json_array(), *named = json_array();
    bool already = false;
    ARRAY_EACH (struct match, match, lookup->matches) {
        char *id = match->likeness >= LIKENESS_WHOLE ? cluster_of(lookup->db, match) : NULL;
        json_t *failure = id ? db_row(lookup->db,
                                      "SELECT t.name AS test, line AS signature, kind FROM signatures s"
                                      " LEFT JOIN tests t ON t.id = main_test_id WHERE s.id = ?",
                                      match->signature_id)
                             : NULL;
        if (failure) {
            json_object_set_new(failure, "clusters", json_pack("[o]", cluster_summary(lookup->db, id)));
            json_array_append_new(failures, failure);
            json_array_append_new(named, json_string(id));
        }
        already |= id && json_has_text(lookup->named, id);
        g_free(id);
    }
    bool replaces = json_array_size(failures) && !already;
    json_decref(replaces ? lookup->failures : failures);
    json_decref(replaces ? lookup->named : named);
    if (replaces) {
        lookup->failures = failures;
        lookup->named = named;
    }
    return replaces;
}

static json_t *similar_clusters(struct lookup *lookup)
{
    json_t *similar = json_array();
    ARRAY_EACH (struct match, match, lookup->matches) {
        char *id = cluster_of(lookup->db, match);
        if (id && json_array_size(similar) < MAX_SIMILAR && !json_has_text(lookup->named, id)) {
            json_array_append_new(similar, cluster_summary(lookup->db, id));
            json_array_append_new(lookup->named, json_string(id));
        }
        g_free(id);
    }
    return similar;
}

json_t *lookup_view(struct db *db, const char *project, const struct intake *intake, const char *text)
{
    struct lookup lookup = {db,           project,      intake,
                            json_array(), json_array(), g_array_new(FALSE, FALSE, sizeof(struct match))};
    const GPtrArray *found = intake->report.failures;
    /* A passing log has much in common with a failing one, so the text as a whole must be in the evidence. */
    if (text)
        find_matches(lookup.matches, db, project, text, LIKENESS_PART);
    GPtrArray *unknown = g_ptr_array_new();
    for (guint i = 0; i < MIN(found->len, MAX_FAILURES); i++)
        if (!add_failure(&lookup, found->pdata[i]))
            g_ptr_array_add(unknown, found->pdata[i]);
    bool is_evidence = !intake->origin->test && recognise_evidence(&lookup);
    for (guint i = 0; !is_evidence && i < MIN(unknown->len, MAX_COMPARED_FAILURES); i++) {
        char *shown = failure_shown_excerpt(((struct failure *)unknown->pdata[i])->excerpt);
        find_matches(lookup.matches, db, project, shown, LIKENESS_LEAST);
        g_free(shown);
    }
    size_t total = is_evidence ? json_array_size(lookup.failures) : found->len;
    json_t *reply = json_pack("{s:o,s:I,s:o}", "failures", lookup.failures, "total", (json_int_t)total,
                              "similar", similar_clusters(&lookup));
    g_ptr_array_unref(unknown);
    g_array_unref(lookup.matches);
    json_decref(lookup.named);
    return reply;
}
