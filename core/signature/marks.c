/* A log is a series of runs, each closed by a summary, and wrapped in tools such as make that repeat that it failed.
 * A harness is the judge of its own run: if as many failures were read as it counts, whatever else the run printed is
 * noise. A wrapper needs a failure of its own each time that it complains. Anything else is doubted. */
#include "core/signature/marks.h"

#include <inttypes.h>
#include <string.h>

#include "base/text_tree.h"
#include "core/plural.h"
#include "core/signature/unexplained.h"

struct reckoning {
    const struct mark *marks;
    unsigned size;
    const GPtrArray *failed_tests;
    GPtrArray *unexplained;
    bool any_failure, any_fatal;
    bool failed_since_boundary;
    unsigned counted; /* the failures before this mark belong to earlier counts */
    int64_t span_end, run_end;
    /* The next failure, and the next mark that starts or ends a run; size if there is none. */
    unsigned next_failure, next_boundary;
};

static int compare_marks(const void *a, const void *b)
{
    const struct mark *first = a, *second = b;
    if (first->position != second->position)
        return first->position < second->position ? -1 : 1;
    return (int)first->kind - (int)second->kind;
}

/* Counts different failures from the mark *index on, up to the mark end or until there are enough. */
static int64_t count_failures(const struct reckoning *reckoning, unsigned *index, unsigned end,
                              int64_t enough)
{
    GTree *seen = text_tree_new(NULL, NULL);
    int64_t found = 0;
    for (; *index < end && found < enough; ++*index) {
        const struct mark *mark = &reckoning->marks[*index];
        if (mark->kind != MARK_FAILURE || (mark->text && g_tree_lookup(seen, mark->text)))
            continue;
        if (mark->text)
            g_tree_insert(seen, mark->text, mark->text);
        found++;
    }
    g_tree_unref(seen);
    return found;
}

/* Where the failures begin that a wrapper's line can be about. A make repeats what the makes that it called said. */
static unsigned series_start(const struct reckoning *reckoning, unsigned index)
{
    const struct mark *own = &reckoning->marks[index];
    for (; index > 0; index--) {
        const struct mark *other = &reckoning->marks[index - 1];
        if (other->kind == own->kind && other->level <= own->level &&
            strcmp(other->rule->kind, own->rule->kind) == 0)
            break;
    }
    return index;
}

/* What a count announces ends at the next count. */
static unsigned announced_end(const struct reckoning *reckoning, unsigned index)
{
    while (++index < reckoning->size && reckoning->marks[index].kind != MARK_COUNT)
        continue;
    return index;
}

static void check_count(struct reckoning *reckoning, unsigned index)
{
    const struct mark *mark = &reckoning->marks[index];
    const struct rule *rule = mark->rule;
    if (!mark->count)
        return;
    unsigned from = rule->ahead ? index : rule->outer ? series_start(reckoning, index) : reckoning->counted;
    int64_t found =
        count_failures(reckoning, &from, rule->ahead ? announced_end(reckoning, index) : index, mark->count);
    reckoning->counted = MAX(reckoning->counted, MAX(from, index));
    if (found >= mark->count)
        return;
    if (rule->counts)
        unexplained_add(reckoning->unexplained, mark->text,
                        "it counts %" PRId64 " failure%s, and heisen could read %" PRId64, mark->count,
                        plural(mark->count), found);
    else
        unexplained_add(reckoning->unexplained, mark->text,
                        "no failure that heisen could read belongs to it");
}

static bool has_fatal_failure(const struct reckoning *reckoning, unsigned from, unsigned end)
{
    while (from < end && !reckoning->marks[from].fatal)
        from++;
    return from < end;
}

/* A run with no summary is over once another starts, or something counts its failures. */
static unsigned unfinished_end(const struct reckoning *reckoning, unsigned index)
{
    while (++index < reckoning->size && reckoning->marks[index].kind != MARK_RUN &&
           !(reckoning->marks[index].kind == MARK_COUNT && reckoning->marks[index].count))
        continue;
    return index;
}

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '-';
}

static bool names_failed_test(const struct reckoning *reckoning, const char *text)
{
    for (unsigned i = 0; i < reckoning->failed_tests->len; i++) {
        const char *name = reckoning->failed_tests->pdata[i];
        for (const char *at = text; *name && (at = strstr(at, name)); at++)
            if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[strlen(name)]))
                return true;
    }
    return false;
}

static bool is_boundary(const struct mark *mark)
{
    return mark->kind >= MARK_RUN && mark->kind <= MARK_ABORT;
}

static void look_ahead(struct reckoning *reckoning, unsigned index)
{
    unsigned *failure = &reckoning->next_failure, *boundary = &reckoning->next_boundary;
    while (*failure < reckoning->size &&
           (*failure <= index || reckoning->marks[*failure].kind != MARK_FAILURE))
        ++*failure;
    while (*boundary < reckoning->size && (*boundary <= index || !is_boundary(&reckoning->marks[*boundary])))
        ++*boundary;
}

/* Many harnesses print nothing when they start, so their runs reach back as far as they can. */
static bool summary_follows(const struct reckoning *reckoning)
{
    if (reckoning->next_boundary == reckoning->size)
        return false;
    const struct mark *next = &reckoning->marks[reckoning->next_boundary];
    return next->kind == MARK_SUMMARY || (next->kind == MARK_COUNT && !next->rule->outer);
}

static bool is_noise(struct reckoning *reckoning, unsigned index)
{
    const struct mark *mark = &reckoning->marks[index];
    if (mark->position <= MAX(reckoning->span_end, reckoning->run_end))
        return true;
    look_ahead(reckoning, index);
    if (mark->kind == MARK_EXCEPTION)
        return summary_follows(reckoning);
    if (mark->rule->weak &&
        (summary_follows(reckoning) || reckoning->next_failure < reckoning->next_boundary))
        return true;
    return names_failed_test(reckoning, mark->text);
}

/* Why nothing accounts for the mark, or NULL. */
static const char *doubt(struct reckoning *reckoning, unsigned index)
{
    const struct mark *mark = &reckoning->marks[index];
    switch (mark->kind) {
    case MARK_RUN:
        return mark->unfinished && !has_fatal_failure(reckoning, index, unfinished_end(reckoning, index))
                   ? "the run that starts here has no summary, and no crash explains that"
                   : NULL;
    case MARK_ABORT:
        return has_fatal_failure(
                   reckoning, mark->rule->outer ? series_start(reckoning, index) : reckoning->counted, index)
                   ? NULL
                   : "the run was cut short, and no crash explains that";
    case MARK_STOP:
        return mark->rule->title ? mark->rule->title : "no flaky test can explain it";
    case MARK_RECAP:
        return reckoning->any_failure || mark->position <= MAX(reckoning->span_end, reckoning->run_end)
                   ? NULL
                   : "heisen could read no failure";
    case MARK_ALARM:
    case MARK_EXCEPTION:
        return is_noise(reckoning, index) ? NULL : "it belongs to no failure that heisen could read";
    case MARK_ECHO:
        look_ahead(reckoning, index);
        return reckoning->any_fatal || reckoning->failed_since_boundary ||
                       reckoning->next_failure < reckoning->next_boundary
                   ? NULL
                   : "no failure of its run explains it";
    case MARK_CRASH:
        return "a summary that says \"passed\" does not cancel it";
    default:
        return NULL;
    }
}

GPtrArray *marks_reckon(GArray *marks, const GPtrArray *failed_tests)
{
    g_array_sort(marks, compare_marks);
    struct reckoning reckoning = {(const struct mark *)marks->data, marks->len,     failed_tests,
                                  unexplained_list_new(),           .span_end = -1, .run_end = -1};
    for (unsigned i = 0; i < reckoning.size; i++) {
        reckoning.any_failure |= reckoning.marks[i].kind == MARK_FAILURE;
        reckoning.any_fatal |= reckoning.marks[i].fatal;
    }
    for (unsigned i = 0; i < reckoning.size && !unexplained_is_full(reckoning.unexplained); i++) {
        const struct mark *mark = &reckoning.marks[i];
        const char *reason = doubt(&reckoning, i);
        reckoning.failed_since_boundary =
            mark->kind == MARK_FAILURE || (reckoning.failed_since_boundary && !is_boundary(mark));
        if (reason)
            unexplained_add(reckoning.unexplained, mark->text, "%s", reason);
        else if (mark->kind == MARK_COUNT)
            check_count(&reckoning, i);
        else if (mark->kind == MARK_ABORT && !mark->rule->outer)
            reckoning.counted = i;
        else if (mark->kind == MARK_SPAN)
            reckoning.span_end = MAX(reckoning.span_end, mark->end);
        else if (mark->kind == MARK_RUN && !mark->unfinished)
            reckoning.run_end = MAX(reckoning.run_end, mark->end);
    }
    return reckoning.unexplained;
}
