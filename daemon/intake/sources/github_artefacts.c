#include "daemon/intake/sources/github_artefacts.h"

#include "daemon/common/remote/timestamp.h"
#include "daemon/intake/sources/platform_hint.h"
#include "daemon/intake/sources/source.h"

static int shared_words(char **words, const char *name)
{
    char **others = hint_words(name);
    int count = 0;
    for (char **word = words; *word; word++)
        count += **word && g_strv_contains((const char *const *)others, *word);
    g_strfreev(others);
    return count;
}

/* Of the jobs that were running when it was made, the one whose name is most
 * like its own. If several are alike, the result has only what they share. */
static json_t *maker_of(const json_t *artefact, const json_t *jobs)
{
    int64_t made_at = timestamp_of(artefact, "created_at"), attempt = 1;
    char **words = hint_words(json_get_text(artefact, "name", ""));
    json_t *maker = NULL;
    int best = -1;
    bool cancelled = false;
    JSON_EACH (job, jobs) {
        if (json_get_int(job, "started_at", 0) > made_at)
            continue;
        attempt = MAX(attempt, json_get_int(job, "attempt", 1));
        int score = shared_words(words, json_get_text(job, "name", ""));
        if (json_get_int(job, "finished_at", 0) < made_at || score < best)
            continue;
        cancelled = json_get_bool(job, "cancelled") && (score > best || cancelled);
        maker = score > best ? job : NULL;
        best = score;
    }
    g_strfreev(words);
    return maker ? json_incref(maker)
                 : json_pack("{s:I,s:I,s:b}", "attempt", (json_int_t)attempt, "finished_at",
                             (json_int_t)made_at, "cancelled", cancelled);
}

static bool is_merger(const json_t *named)
{
    return g_regex_match_simple("(?<![a-z])(merge|combine|aggregate)d?(?![a-z])",
                                json_get_text(named, "name", ""), G_REGEX_CASELESS, 0);
}

void github_place_artefacts(json_t *artefacts, const json_t *jobs)
{
    json_t *originals = json_array();
    JSON_EACH (artefact, artefacts) {
        json_t *maker = maker_of(artefact, jobs);
        if (!is_merger(artefact) && !is_merger(maker))
            json_array_append(originals, artefact);
        json_object_set_new(artefact, "maker", maker);
    }
    /* Merging may have deleted them. */
    if (json_array_size(originals)) {
        json_array_clear(artefacts);
        json_array_extend(artefacts, originals);
    }
    json_decref(originals);
}
