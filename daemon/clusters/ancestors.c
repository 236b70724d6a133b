#include "daemon/clusters/ancestors.h"

#include <string.h>

#include "base/record.h"
#include "core/signature/overlap.h"
#include "daemon/clusters/lookalikes.h"
#include "daemon/clusters/printings.h"
#include "daemon/clusters/signatures.h"
#include "daemon/common/app/projects.h"

/* The writer is held meanwhile. */
static const struct lookalike_limits limits = {.words = 40, .signatures = 12};

/* How much of an old excerpt a new failure must repeat. That of a weak signature is mostly chance output. */
static const double LEAST_SHARE = 0.95, LEAST_SHARE_IF_WEAK = 0.7;
enum { LAST_WORDS_BYTES = 300 };

enum kinship {
    KIN_NONE,
    KIN_SAME_TEXT, /* its excerpt gives another key, as it lacks lines that today's reader goes by */
    KIN_SAME_KEY,  /* its excerpt gives the failure's key, which the upgrade has not stored */
};

struct ancestor {
    int64_t id;
    enum kinship kinship;
    double share;
};

struct inquiry {
    struct db *db;
    const struct descendant *new;
    char *text; /* all that is known to be about the failure */
    struct ancestor closest;
};

static bool shows_fields(const char *text, json_t *value)
{
    bool shown = !json_is_string(value) || !strpbrk(json_string_value(value), G_CSET_a_2_z G_CSET_A_2_Z) ||
                 overlap_contains(text, json_string_value(value));
    const char *name;
    json_t *member;
    json_object_foreach (value, name, member)
        shown = shown && shows_fields(text, member);
    JSON_EACH (item, value)
        shown = shown && shows_fields(text, item);
    return shown;
}

/* Whether the old excerpt gives the failure's key once its test is known. */
static bool lacks_only_test(const struct descendant *new, struct kept_failure sample)
{
    if (sample.test || !new->failure->test)
        return false;
    sample.test = new->failure->test;
    struct failure *named = reread_failure(new->rules, &sample);
    bool same = named && strcmp(named->key, new->failure->key) == 0;
    failure_free(named);
    return same;
}

/* old is what the sample gives today. If that is of the failure's own kind, the excerpt had what the rule needs, and
 * another key means another bug. */
static bool could_be_cut_from(const struct inquiry *inquiry, const struct kept_failure *sample,
                              const struct failure *old)
{
    const struct failure *failure = inquiry->new->failure;
    if (!old->weak && sample->test && g_strcmp0(sample->test, failure->test) != 0)
        return false;
    return shows_fields(inquiry->text, old->fields) &&
           (strcmp(old->kind, failure->kind) != 0 || lacks_only_test(inquiry->new, *sample));
}

static void compare_sample(struct inquiry *inquiry, int64_t id, enum signature_upgrade upgrade,
                           const struct kept_failure *sample)
{
    struct failure *old = reread_failure(inquiry->new->rules, sample);
    char *shown = failure_shown_excerpt(sample->excerpt ? sample->excerpt : "");
    /* Once a signature is done, another key means that the user has changed the rules, and will recluster. */
    bool is_current = old && (upgrade != UPGRADE_DONE || strcmp(old->key, sample->key) == 0);
    if (is_current && strcmp(old->key, inquiry->new->failure->key) == 0) {
        inquiry->closest = (struct ancestor){id, KIN_SAME_KEY};
    } else if (is_current && could_be_cut_from(inquiry, sample, old)) {
        double share = overlap_share(shown, inquiry->text);
        if (share >= (old->weak ? LEAST_SHARE_IF_WEAK : LEAST_SHARE) && share > inquiry->closest.share)
            inquiry->closest = (struct ancestor){id, KIN_SAME_TEXT, share};
    }
    g_free(shown);
    failure_free(old);
}

static void compare_lookalikes(struct inquiry *inquiry, int64_t project_id, const char *words)
{
    GArray *ids = lookalikes_find(inquiry->db, project_id, words, limits);
    for (guint i = 0; i < ids->len && inquiry->closest.kinship < KIN_SAME_KEY; i++) {
        int64_t id = g_array_index(ids, int64_t, i);
        enum signature_upgrade upgrade = signature_upgrade_state(inquiry->db, id);
        if (upgrade == UPGRADE_NONE)
            continue;
        struct db_result *samples = lookalikes_samples(inquiry->db, id);
        for (struct kept_failure sample;
             inquiry->closest.kinship < KIN_SAME_KEY && lookalikes_next_sample(&sample, samples);)
            compare_sample(inquiry, id, upgrade, &sample);
        db_result_free(samples);
    }
    g_array_unref(ids);
}

/* For a failure whose key the project does not have. */
static struct ancestor find_ancestor(struct db *db, int64_t project_id, const struct descendant *new)
{
    if (!signatures_any_inherited(db, project_id))
        return (struct ancestor){0};
    /* A reader that missed a log's only failure kept the log's last lines instead. */
    const char *ending = new->report &&new->report->failures->len == 1 ? new->report->ending : NULL;
    const struct failure *failure = new->failure;
    struct inquiry inquiry = {
        db, new,
        g_strjoin("\n", failure->line, failure->test ? failure->test : "", failure->excerpt, ending, NULL)};
    compare_lookalikes(&inquiry, project_id, inquiry.text);
    if (!inquiry.closest.id && ending)
        compare_lookalikes(&inquiry, project_id,
                           ending + strlen(ending) - MIN(strlen(ending), LAST_WORDS_BYTES));
    g_free(inquiry.text);
    return inquiry.closest;
}

int64_t ancestors_intern(struct db *db, int64_t project_id, const struct descendant *new, int64_t seen_at)
{
    int64_t id = signature_meet(db, project_id, new->failure->key);
    if (id)
        return id;
    struct ancestor ancestor = find_ancestor(db, project_id, new);
    if (ancestor.kinship == KIN_SAME_KEY)
        return ancestor.id;
    /* Its text may be common to several bugs, and only the first of them takes its place. */
    if (ancestor.id && signature_upgrade_state(db, ancestor.id) == UPGRADE_DONE)
        signature_set_upgrade(db, ancestor.id, UPGRADE_NONE);
    int64_t kin_id = ancestor.id ? ancestor.id : printings_find_other(db, project_id, new->failure);
    return signature_create(db, project_id, new->failure, seen_at, kin_id,
                            ancestor.id ? "upgrade" : "heisen");
}

char *ancestors_stored_key(struct db *db, const char *project, const struct descendant *new)
{
    int64_t project_id = project_find(db, project);
    int64_t id =
        signature_find(db, project_id, new->failure->key) ? 0 : find_ancestor(db, project_id, new).id;
    char *key = id ? db_text(db, "SELECT key FROM signatures WHERE id = ?", id) : NULL;
    return key ? key : g_strdup(new->failure->key);
}
