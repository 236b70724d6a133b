#include "core/signature/reread.h"

#include <string.h>
#include <xxhash.h>

#include "core/asset.h"
#include "core/signature/overlap.h"
#include "core/signature/ruleset.h"

/* An excerpt may now hold several failures. The one that it was kept for has the same key as before, or else the
 * nearest wording. */
static guint choose_failure(const GPtrArray *failures, const struct kept_failure *kept)
{
    guint chosen = 0;
    double best = 0;
    for (guint i = 0; failures->len > 1 && i < failures->len; i++) {
        const struct failure *failure = failures->pdata[i];
        if (strcmp(failure->key, kept->key) == 0)
            return i;
        double share = overlap_share(kept->line, failure->line);
        if (share > best) {
            best = share;
            chosen = i;
        }
    }
    return chosen;
}

struct failure *reread_failure(const struct rules *rules, const struct kept_failure *kept)
{
    struct scan_context context = {.test = kept->test, .job = kept->job, .known_failed = true};
    char *excerpt = g_utf8_make_valid(kept->excerpt ? kept->excerpt : "", -1);
    struct scanner *scanner = scanner_new(rules, &context);
    struct scan_result found;
    scanner_feed(scanner, excerpt, strlen(excerpt));
    scanner_finish(&found, scanner);
    scanner_free(scanner);
    g_free(excerpt);

    struct failure *failure =
        found.failures->len ? g_ptr_array_steal_index(found.failures, choose_failure(found.failures, kept))
                            : NULL;
    g_ptr_array_unref(found.failures);
    g_free(found.no_test_ran);
    return failure;
}

bool reread_knows_kind(const struct rules *rules, const char *kind)
{
    for (guint i = 0; i < rules->list->len; i++)
        if (strcmp(g_array_index(rules->list, struct rule, i).kind, kind) == 0)
            return true;
    return false;
}

char *reread_version(void)
{
    uint64_t digest = 0;
    for (const struct asset *file = NULL; (file = asset_next(file, "config/rules/"));)
        digest = XXH3_64bits_withSeed(file->text, file->end - file->text, digest);
    return g_strdup_printf("%s %016" G_GINT64_MODIFIER "x", HEISEN_VERSION, digest);
}
