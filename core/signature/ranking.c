/* Verdicts make the failed tests, and every other finding is evidence. The evidence is taken best first: each piece
 * is a failure unless it is noise, or a better one tells of the same event. A failed test that is left without
 * evidence is known by its verdict. */
#include "core/signature/ranking.h"

#include <string.h>

enum { ADJACENT_BYTES = 512 };

/* How well a piece of evidence identifies a bug, the best first. */
enum rank {
    RANK_CAUSE,
    RANK_GENERAL_CAUSE,
    RANK_CRASH,
    RANK_INFRASTRUCTURE,
    RANK_CHECK,
    RANK_ERROR,
    RANK_GENERAL_CRASH,
    RANK_HANG,
    RANK_GENERAL_ERROR,
    RANK_GENERAL_HANG,
    RANK_SIGNAL,
    RANK_EXIT,
};

/* How surely it shows that something failed. Below WEIGHT_CERTAIN it may be mere noise. */
enum weight { WEIGHT_EXIT, WEIGHT_ASIDE, WEIGHT_VERDICT, WEIGHT_LOGGED, WEIGHT_CERTAIN };

/* A harness may give its verdict on a test several times: as it ends, above its output, and in a summary. */
struct failed_test {
    struct finding *first;
    bool explained; /* by evidence, or by the failed tests within it */
};

struct verdict {
    struct finding *finding;
    struct failed_test *test;
};

struct model {
    struct findings *findings;
    const struct scan_context *context;
    struct verdict *verdicts; /* in order of position */
    struct failed_test *tests;
    size_t verdict_count, test_count;
    GPtrArray *evidence; /* struct finding, the best first */
};

static enum rank rank(const struct finding *finding)
{
    static const enum rank ranks[][2] = {
        [ROLE_CAUSE] = {RANK_CAUSE, RANK_GENERAL_CAUSE},
        [ROLE_CRASH] = {RANK_CRASH, RANK_GENERAL_CRASH},
        [ROLE_INFRASTRUCTURE] = {RANK_INFRASTRUCTURE, RANK_INFRASTRUCTURE},
        [ROLE_CHECK] = {RANK_CHECK, RANK_GENERAL_ERROR},
        [ROLE_ERROR] = {RANK_ERROR, RANK_GENERAL_ERROR},
        [ROLE_HANG] = {RANK_HANG, RANK_GENERAL_HANG},
        [ROLE_SIGNAL] = {RANK_SIGNAL, RANK_SIGNAL},
        [ROLE_EXIT] = {RANK_EXIT, RANK_EXIT},
    };
    return ranks[finding->role][finding->general];
}

static int compare_ranks(const void *a, const void *b)
{
    return (int)rank(*(struct finding *const *)a) - (int)rank(*(struct finding *const *)b);
}

static enum weight weight(const struct finding *finding)
{
    if (finding->role == ROLE_EXIT)
        return WEIGHT_EXIT;
    if (finding->confirmed || (finding->role != ROLE_ERROR && finding->role != ROLE_INFRASTRUCTURE))
        return WEIGHT_CERTAIN;
    return finding->role == ROLE_INFRASTRUCTURE || finding->test.leaf || finding->general ? WEIGHT_ASIDE
                                                                                          : WEIGHT_LOGGED;
}

static bool could_be_same_test(const struct finding *a, const struct finding *b)
{
    return !a->test.leaf || !b->test.leaf || findings_share_test(a, b);
}

static bool is_crash(const struct finding *finding)
{
    return finding->role == ROLE_CAUSE || finding->role == ROLE_CRASH;
}

static bool is_from_test(const struct finding *finding)
{
    return finding->role == ROLE_CHECK || finding->role == ROLE_ERROR;
}

/* Some runtimes end an uncaught error with abort(), and some harnesses a failed check. */
static bool ends_in_abort(const struct finding *error, const struct finding *signal)
{
    return (error->role == ROLE_ERROR || (error->role == ROLE_CHECK && error->general)) &&
           signal->role == ROLE_SIGNAL && signal->start > error->end &&
           signal->start <= error->end + ADJACENT_BYTES &&
           strcmp(json_get_text(signal->failure->fields, "signal", ""), "SIGABRT") == 0;
}

/* Whether the finding's stack is in the file of a pytest id. */
static bool is_in_file_of(const struct finding *finding, const char *id)
{
    char *file = g_strndup(id, strcspn(id, ":"));
    bool is_in = json_has_text(finding->failure->files, file);
    g_free(file);
    return is_in;
}

/* How well a verdict's name does for a finding's shorter one; 0 for not at all. Files may have tests of one name. */
static size_t fit_of_name(const struct finding *finding, const struct finding *verdict)
{
    const char *own = finding->failure->test, *other = verdict->failure->test;
    const char *ending = strstr(own, verdict->test.leaf);
    if (!ending || strlen(other) <= strlen(own) || !g_str_has_suffix(other, ending))
        return 0;
    return is_in_file_of(finding, other) ? SIZE_MAX : strlen(other);
}

/* Finds whether the finding's test failed. A harness may spell a test's name in full only in its summary, and that is
 * the name to rerun it by. */
static void place_in_test(struct finding *finding, const struct model *model)
{
    finding->confirmed |= model->context->known_failed && model->context->test && !finding->failure->test;
    const char *fullest = NULL;
    size_t best_fit = 0;
    EACH_FINDING (other, model->findings) {
        finding->confirmed |= ends_in_abort(finding, other);
        if (other->role != ROLE_VERDICT || !other->test.leaf || !verdict_concerns(other, finding))
            continue;
        finding->claimed = finding->confirmed = true;
        if (!finding->failure->test)
            finding->failure->test = g_strdup(other->failure->test);
        size_t fit = other->failure->test && finding->failure->test ? fit_of_name(finding, other) : 0;
        if (fit > best_fit) {
            fullest = other->failure->test;
            best_fit = fit;
        }
    }
    if (fullest) {
        g_free(finding->failure->test);
        finding->failure->test = g_strdup(fullest);
    }
}

/* Whether the run, or its tests, went on to pass in spite of the finding. */
static bool was_survived(const struct finding *finding, const struct model *model)
{
    const struct findings *findings = model->findings;
    if (finding->excused || findings->last_job_passed > MAX(finding->start, findings->last_failed))
        return true;
    if (finding->confirmed || finding->role == ROLE_SIGNAL || finding->role == ROLE_HANG)
        return false;
    /* A sanitizer's report fails the run only after the tests have all passed. */
    if (is_crash(finding) || finding->role == ROLE_CHECK)
        return findings->last_passed > finding->start && findings->last_failed < finding->start;
    return (finding->handled && !model->context->known_failed) || finding->next_outcome == ROLE_PASSED;
}

static void add_verdict(struct model *model, struct finding *verdict)
{
    struct failed_test *test = NULL;
    for (size_t i = 0; i < model->verdict_count && !test; i++)
        if (findings_share_test(model->verdicts[i].finding, verdict))
            test = model->verdicts[i].test;
    if (!test) {
        test = &model->tests[model->test_count++];
        test->first = verdict;
    }
    model->verdicts[model->verdict_count++] = (struct verdict){verdict, test};
}

static void build_model(struct model *model, bool exit_counts)
{
    EACH_FINDING (finding, model->findings) {
        place_in_test(finding, model);
        finding->dropped = true;
        finding->ignored = was_survived(finding, model) || (finding->role == ROLE_EXIT && !exit_counts);
        if (finding->ignored)
            continue;
        if (finding->role == ROLE_VERDICT)
            add_verdict(model, finding);
        else
            g_ptr_array_add(model->evidence, finding);
    }
    g_ptr_array_sort(model->evidence, compare_ranks);
}

/* A harness that reports one test twice in the same words has two things to say, such as a failed teardown. */
static bool same_report(const struct finding *a, const struct finding *b)
{
    return a->failure->test && g_strcmp0(a->failure->test, b->failure->test) == 0 &&
           g_strcmp0(a->failure->package, b->failure->package) == 0 &&
           (a->heading < 0 || b->heading < 0 || a->heading == b->heading ||
            strcmp(a->failure->rule, b->failure->rule) != 0);
}

/* The general reader cannot know where a report ends, so it takes what is near a failure for a part of it. Only
 * another assertion, or another report of the same form, is a failure of its own. */
static bool takes_in(const struct finding *better, const struct finding *general)
{
    if (findings_overlap(better, general) || findings_share_test(better, general))
        return true;
    bool alike = strcmp(better->failure->rule, general->failure->rule) == 0 && !general->failure->weak;
    bool adjoins = !better->general && finding_leads_to(better, general->start);
    /* A process that is dying may trip over more on its way. */
    if (adjoins && is_crash(better) && could_be_same_test(better, general))
        return true;
    return general->role != ROLE_CAUSE && !alike && (adjoins || weight(better) >= weight(general)) &&
           findings_are_near(better, general) && could_be_same_test(better, general);
}

/* Whether worse is one more account of the event that better tells of. */
static bool same_event(const struct finding *better, const struct finding *worse, const struct model *model)
{
    bool overlap = findings_overlap(better, worse),
         follows = better < worse && findings_are_near(better, worse);
    /* A result file gives a test's message first, and then whatever the test logged. */
    if (model->context->test && is_from_test(worse) && !worse->failure->test &&
        (is_crash(better) || (is_from_test(better) && (better < worse || worse->general))))
        return true;
    if (worse->general)
        return takes_in(better, worse);
    switch (worse->role) {
    case ROLE_CRASH:
        return better->role == ROLE_CAUSE && (overlap || (follows && could_be_same_test(better, worse)));
    case ROLE_CHECK:
    case ROLE_ERROR:
        if (better->role == ROLE_INFRASTRUCTURE)
            return worse->role == ROLE_ERROR && overlap;
        /* A wrapper that names no test goes on to complain of the crashed program's exit code. */
        if (is_crash(better))
            return overlap || findings_share_test(better, worse) ||
                   (follows && !worse->test.leaf && !worse->confirmed);
        return overlap || same_report(better, worse);
    case ROLE_HANG:
    case ROLE_SIGNAL:
        if (is_from_test(better))
            return ends_in_abort(better, worse) ||
                   (better->confirmed && worse->role == ROLE_SIGNAL && findings_share_test(better, worse));
        return better->role != ROLE_INFRASTRUCTURE && could_be_same_test(better, worse);
    default:
        return false;
    }
}

/* Evidence that may be noise is a failure only if nothing says more: then the last error, or the first exit status. */
static bool outweighs(const struct finding *a, const struct finding *b)
{
    if (weight(a) != weight(b))
        return weight(a) > weight(b);
    return a->general != b->general ? b->general : a->role == ROLE_EXIT ? a < b : a > b;
}

static void choose_evidence(struct model *model)
{
    GPtrArray *events = g_ptr_array_new();
    const struct finding *heaviest = NULL;
    for (unsigned i = 0; i < model->evidence->len; i++) {
        struct finding *finding = model->evidence->pdata[i];
        g_assert(finding);
        unsigned known = 0;
        while (known < events->len && !same_event(events->pdata[known], finding, model))
            known++;
        if (known < events->len)
            continue;
        g_ptr_array_add(events, finding);
        if (!heaviest || outweighs(finding, heaviest))
            heaviest = finding;
    }
    for (unsigned i = 0; i < events->len; i++) {
        struct finding *finding = events->pdata[i];
        g_assert(finding);
        bool last_resort = finding == heaviest && (!model->test_count || weight(finding) > WEIGHT_VERDICT);
        finding->dropped = finding->ignored = weight(finding) < WEIGHT_CERTAIN && !last_resort;
    }
    g_ptr_array_unref(events);
}

/* Whether the finding is in the source file that the verdict's program is named after. */
static bool is_in_program(const struct finding *finding, const struct finding *verdict)
{
    const char *file = json_get_text(finding->failure->fields, "file", ""), *program = verdict->test.leaf;
    return program && g_str_has_prefix(file, program) && file[strlen(program)] == '.';
}

/* A program failed because its own tests did. Its verdict is an earlier one that has their own or their file's name, the
 * one that holds the finding, or else the next. */
static void explain_program(const struct model *model, const struct finding *finding)
{
    for (size_t i = 0; finding->claimed && !finding->outer && i < model->verdict_count; i++) {
        const struct verdict *verdict = &model->verdicts[i];
        if (verdict->finding->outer &&
            (verdict->finding->end >= finding->start || findings_share_test(finding, verdict->finding) ||
             is_in_program(finding, verdict->finding))) {
            verdict->test->explained |= findings_are_near(verdict->finding, finding);
            return;
        }
    }
}

/* Evidence that no verdict claims explains the nearest, since harnesses within harnesses know a test by different
 * names. */
static void explain_tests(const struct model *model, struct finding *evidence)
{
    const struct verdict *nearest = NULL;
    for (size_t i = 0; i < model->verdict_count; i++) {
        const struct verdict *verdict = &model->verdicts[i];
        if (!evidence->claimed && !verdict->test->explained &&
            findings_are_near(verdict->finding, evidence) &&
            (!nearest ||
             ABS(verdict->finding->start - evidence->start) < ABS(nearest->finding->start - evidence->start)))
            nearest = verdict;
        verdict->test->explained |= verdict_concerns(verdict->finding, evidence);
    }
    if (nearest && !evidence->failure->test)
        evidence->failure->test = g_strdup(nearest->finding->failure->test);
    if (nearest)
        nearest->test->explained = true;
}

/* Harnesses name a failed group as well as its members. */
static bool is_group(const struct model *model, const struct failed_test *test)
{
    for (size_t i = 0; i < model->verdict_count; i++) {
        const struct verdict *other = &model->verdicts[i];
        if (other->test != test && other->finding > test->first &&
            findings_overlap(other->finding, test->first))
            return true;
    }
    return false;
}

static void choose_verdicts(struct model *model)
{
    bool any = false;
    EACH_FINDING (finding, model->findings)
        if (!finding->dropped || (finding->role == ROLE_VERDICT && !finding->ignored))
            explain_program(model, finding);
    EACH_FINDING (finding, model->findings)
        if (!finding->dropped && finding->role != ROLE_EXIT) {
            explain_tests(model, finding);
            any = true;
        }
    for (size_t i = 0; i < model->test_count; i++) {
        struct failed_test *test = &model->tests[i];
        test->first->dropped = test->explained || is_group(model, test);
        any |= !test->first->dropped;
    }
    /* Verdicts can give way to one another in a circle. */
    if (!any && model->test_count)
        model->tests[0].first->dropped = false;
}

void rank_findings(struct findings *findings, const struct scan_context *context, bool exit_counts)
{
    struct model model = {.findings = findings,
                          .context = context,
                          .verdicts = g_new(struct verdict, findings->list->len),
                          .tests = g_new0(struct failed_test, findings->list->len),
                          .evidence = g_ptr_array_new()};
    build_model(&model, exit_counts);
    choose_evidence(&model);
    choose_verdicts(&model);
    g_ptr_array_unref(model.evidence);
    g_free(model.tests);
    g_free(model.verdicts);
}
