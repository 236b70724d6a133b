#include "daemon/clusters/ancestors.h"

#include <string.h>

#include "base/record.h"
#include "daemon/clusters/lookalikes.h"
#include "daemon/clusters/signatures.h"

/* The writer is held meanwhile. */
static const struct lookalike_limits limits = {.words = 40, .signatures = 12};

enum kinship {
    KIN_NONE,
    KIN_SAME_TEXT, /* its excerpt gives another key, as it lacks lines that today's reader goes by */
    KIN_SAME_KEY,  /* its excerpt gives the failure's key, which the upgrade has not yet stored */
};

struct ancestor {
    int64_t id;
    enum kinship kinship;
};

static enum kinship compare_sample(const struct rules *rules, const struct kept_failure *sample,
                                   enum signature_upgrade upgrade, const struct failure *failure)
{
    struct failure *today = reread_failure(rules, sample);
    enum kinship kinship = KIN_NONE;
    if (today && strcmp(today->key, failure->key) == 0)
        kinship = upgrade == UPGRADE_DONE ? KIN_NONE : KIN_SAME_KEY;
    failure_free(today);
    return kinship;
}

static enum kinship compare_signature(struct db *db, const struct rules *rules, int64_t id,
                                      const struct failure *failure)
{
    enum signature_upgrade upgrade = signature_upgrade_state(db, id);
    enum kinship closest = KIN_NONE;
    struct db_result *samples = upgrade == UPGRADE_NONE ? NULL : lookalikes_samples(db, id);
    for (struct kept_failure sample;
         samples && closest < KIN_SAME_KEY && lookalikes_next_sample(&sample, samples);) {
        enum kinship kinship = compare_sample(rules, &sample, upgrade, failure);
        closest = MAX(closest, kinship);
    }
    db_result_free(samples);
    return closest;
}

/* For a failure whose key the project does not have. */
static struct ancestor find_ancestor(struct db *db, const struct rules *rules, int64_t project_id,
                                     const struct failure *failure)
{
    struct ancestor closest = {0};
    if (!signatures_any_inherited(db, project_id))
        return closest;
    char *text = g_strjoin("\n", failure->line, failure->test ? failure->test : "", failure->excerpt, NULL);
    GArray *ids = lookalikes_find(db, project_id, text, limits);
    ARRAY_EACH (int64_t, id, ids) {
        enum kinship kinship =
            closest.kinship < KIN_SAME_KEY ? compare_signature(db, rules, *id, failure) : KIN_NONE;
        if (kinship > closest.kinship)
            closest = (struct ancestor){*id, kinship};
    }
    g_array_unref(ids);
    g_free(text);
    return closest;
}

int64_t ancestors_intern(struct db *db, const struct rules *rules, int64_t project_id,
                         const struct failure *failure, int64_t seen_at)
{
    int64_t id = signature_find(db, project_id, failure->key);
    if (id)
        return id;
    struct ancestor ancestor = find_ancestor(db, rules, project_id, failure);
    if (ancestor.kinship == KIN_SAME_KEY)
        return ancestor.id;
    return signature_create(db, project_id, failure, seen_at, ancestor.id);
}

char *ancestors_stored_key(struct db *db, const struct rules *rules, const char *project,
                           const struct failure *failure)
{
    int64_t project_id = db_int(db, "SELECT id FROM projects WHERE name = ?", project);
    int64_t id =
        signature_find(db, project_id, failure->key) ? 0 : find_ancestor(db, rules, project_id, failure).id;
    char *key = id ? db_text(db, "SELECT key FROM signatures WHERE id = ?", id) : NULL;
    return key ? key : g_strdup(failure->key);
}
