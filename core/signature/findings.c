#include "core/signature/findings.h"

#include <string.h>

#include "core/signature/redact.h"

/* How far apart two reports of one crash can be. */
enum { NEAR_BYTES = 64 << 10, ADJACENT_BYTES = 512 };

#define EACH_KEPT(item, findings) \
    for (struct finding * (item) = next_kept(findings, NULL); item; (item) = next_kept(findings, item))

/* The first finding after previous (NULL for the start) that has not been dropped. */
static struct finding *next_kept(const struct findings *findings, const struct finding *previous)
{
    struct finding *all = (struct finding *)findings->list->data;
    for (size_t i = previous ? previous - all + 1 : 0; i < findings->list->len; i++)
        if (!all[i].dropped)
            return &all[i];
    return NULL;
}

void finding_clear(void *element)
{
    struct finding *finding = element;
    failure_free(finding->failure);
    test_name_clear(&finding->test);
}

void findings_init(struct findings *findings)
{
    *findings = (struct findings){.list = g_array_new(FALSE, FALSE, sizeof(struct finding)),
                                  .last_passed = -1,
                                  .last_failed = -1,
                                  .last_job_passed = -1};
    g_array_set_clear_func(findings->list, finding_clear);
}

void findings_clear(struct findings *findings)
{
    g_array_unref(findings->list);
    g_free(findings->package);
}

void findings_note_outcome(struct findings *findings, enum rule_role role, int64_t position)
{
    *(role == ROLE_FAILED ? &findings->last_failed : &findings->last_passed) = position;
    if (role == ROLE_JOB_PASSED)
        findings->last_job_passed = position;
    for (; findings->with_outcome < findings->list->len; findings->with_outcome++)
        g_array_index(findings->list, struct finding, findings->with_outcome).next_outcome =
            role == ROLE_FAILED ? ROLE_FAILED : ROLE_PASSED;
}

void findings_note_step_end(struct findings *findings)
{
    for (unsigned i = findings->with_outcome; i < findings->list->len; i++) {
        struct finding *finding = &g_array_index(findings->list, struct finding, i);
        finding->handled = finding->role == ROLE_ERROR;
    }
}

static void give_package(struct failure *failure, const struct rule *rule, const char *name)
{
    if (rule && name && !failure->package && json_has_text(rule->applies_to, failure->rule))
        failure->package = redact_secrets(name);
}

void findings_note_package(struct findings *findings, const struct rule *rule, char *name)
{
    for (; findings->packaged < findings->list->len; findings->packaged++)
        if (!rule->ahead)
            give_package(g_array_index(findings->list, struct finding, findings->packaged).failure, rule,
                         name);
    findings->package_rule = rule->ahead ? rule : NULL;
    g_free(findings->package);
    findings->package = name;
}

void findings_add(struct findings *findings, struct finding finding)
{
    give_package(finding.failure, findings->package_rule, findings->package);
    if (finding.role == ROLE_VERDICT || finding.role >= ROLE_HANG)
        findings_note_outcome(findings, ROLE_FAILED, finding.start);
    findings->bytes += strlen(finding.failure->excerpt) + strlen(finding.failure->line);
    g_array_append_val(findings->list, finding);
}

static bool overlap(const struct finding *a, const struct finding *b)
{
    return a->start <= b->end && b->start <= a->end;
}

static bool near(const struct finding *a, const struct finding *b)
{
    return a->start <= b->end + NEAR_BYTES && b->start <= a->end + NEAR_BYTES;
}

static bool same_test(const struct finding *a, const struct finding *b)
{
    const char *package = a->failure->package, *other = b->failure->package;
    return test_name_same(&a->test, &b->test) && (!package || !other || strcmp(package, other) == 0);
}

bool verdict_concerns(const struct finding *verdict, const struct finding *finding)
{
    return same_test(verdict, finding) || overlap(verdict, finding);
}

static bool could_be_same_test(const struct finding *a, const struct finding *b)
{
    return !a->test.leaf || !b->test.leaf || same_test(a, b);
}

static bool is_crash(const struct finding *finding)
{
    return finding->role == ROLE_CAUSE || finding->role == ROLE_CRASH;
}

static bool is_from_test(const struct finding *finding)
{
    return finding->role == ROLE_CHECK || finding->role == ROLE_ERROR;
}

/* Some runtimes end an uncaught error with abort(). */
static bool ends_in_abort(const struct finding *error, const struct finding *signal)
{
    return error->role == ROLE_ERROR && signal->role == ROLE_SIGNAL && signal->start > error->end &&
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

/* A harness may spell a test's name in full only in its summary, and that is the name to rerun it by. */
static void take_fuller_name(struct finding *finding, const struct findings *findings)
{
    const char *best = NULL;
    size_t best_fit = 0;
    EACH_KEPT (other, findings) {
        if (other->role != ROLE_VERDICT || !other->test.leaf || !verdict_concerns(other, finding))
            continue;
        if (!finding->failure->test)
            finding->failure->test = g_strdup(other->failure->test);
        size_t fit = fit_of_name(finding, other);
        if (fit > best_fit) {
            best = other->failure->test;
            best_fit = fit;
        }
    }
    if (best) {
        g_free(finding->failure->test);
        finding->failure->test = g_strdup(best);
    }
}

static void confirm_findings(struct findings *findings, const struct scan_context *context)
{
    EACH_KEPT (finding, findings) {
        finding->confirmed = context->known_failed && context->test && !finding->failure->test;
        EACH_KEPT (other, findings)
            if (other->role == ROLE_VERDICT && other->test.leaf && verdict_concerns(other, finding))
                finding->claimed = finding->confirmed = true;
            else if (ends_in_abort(finding, other))
                finding->confirmed = true;
        if (finding->claimed)
            take_fuller_name(finding, findings);
    }
}

/* Whether the run went on to pass in spite of the finding. */
static bool was_survived(const struct finding *finding, const struct findings *findings,
                         const struct scan_context *context)
{
    if (findings->last_job_passed > MAX(finding->start, findings->last_failed))
        return true;
    if (finding->confirmed || finding->role == ROLE_SIGNAL || finding->role == ROLE_HANG)
        return false;
    /* A sanitizer's report fails the run only after the tests have all passed. */
    if (is_crash(finding) || finding->role == ROLE_CHECK)
        return findings->last_passed > finding->start && findings->last_failed < finding->start;
    return (finding->handled && !context->known_failed) || finding->next_outcome == ROLE_PASSED;
}

/* A harness that reports one test twice in the same words has two things to say, such as a failed teardown. */
static bool same_report(const struct finding *a, const struct finding *b)
{
    return a->failure->test && g_strcmp0(a->failure->test, b->failure->test) == 0 &&
           g_strcmp0(a->failure->package, b->failure->package) == 0 &&
           (a->heading < 0 || b->heading < 0 || a->heading == b->heading ||
            strcmp(a->failure->rule, b->failure->rule) != 0);
}

/* Whether other is a better account of the same event. Of two equally good ones, the first is kept. */
static bool explains(const struct finding *other, const struct finding *finding)
{
    bool earlier = other < finding;
    switch (finding->role) {
    case ROLE_CRASH:
        return other->role == ROLE_CAUSE && (overlap(other, finding) || (earlier && near(other, finding) &&
                                                                         could_be_same_test(other, finding)));
    case ROLE_CHECK:
    case ROLE_ERROR:
        if (other->role == ROLE_INFRASTRUCTURE)
            return finding->role == ROLE_ERROR && overlap(other, finding);
        /* A wrapper that names no test goes on to complain of the crashed program's exit code. */
        if (is_crash(other))
            return overlap(other, finding) || same_test(other, finding) ||
                   (earlier && near(other, finding) && !finding->test.leaf && !finding->confirmed);
        return is_from_test(other) && (other->role == finding->role ? earlier : other->role == ROLE_CHECK) &&
               (overlap(other, finding) || same_report(other, finding));
    case ROLE_HANG:
    case ROLE_SIGNAL:
        if (is_from_test(other))
            return ends_in_abort(other, finding) ||
                   (other->confirmed && finding->role == ROLE_SIGNAL && same_test(other, finding));
        return could_be_same_test(other, finding) &&
               (is_crash(other) || (other->role == finding->role ? earlier : other->role == ROLE_HANG));
    default:
        return false;
    }
}

static void drop_echoes(struct findings *findings)
{
    EACH_KEPT (finding, findings)
        EACH_KEPT (other, findings)
            if (other != finding && explains(other, finding)) {
                finding->dropped = true;
                break;
            }
}

/* How much a finding says by itself. Below WEIGHT_CERTAIN it may be mere noise. */
enum weight { WEIGHT_EXIT, WEIGHT_ASIDE, WEIGHT_VERDICT, WEIGHT_LOGGED, WEIGHT_CERTAIN };

static enum weight weight(const struct finding *finding)
{
    if (finding->role == ROLE_EXIT || finding->role == ROLE_VERDICT)
        return finding->role == ROLE_EXIT ? WEIGHT_EXIT : WEIGHT_VERDICT;
    if (finding->confirmed || (finding->role != ROLE_ERROR && finding->role != ROLE_INFRASTRUCTURE))
        return WEIGHT_CERTAIN;
    return finding->role == ROLE_INFRASTRUCTURE || finding->test.leaf ? WEIGHT_ASIDE : WEIGHT_LOGGED;
}

/* Noise is kept only if nothing says more: then the last error, or the first exit status. */
static void drop_noise(struct findings *findings)
{
    const struct finding *best = NULL;
    EACH_KEPT (finding, findings)
        if (!best || weight(finding) > weight(best) ||
            (weight(finding) == weight(best) && finding->role != ROLE_EXIT))
            best = finding;
    EACH_KEPT (finding, findings)
        finding->dropped = finding->ignored =
            finding != best && finding->role != ROLE_VERDICT && weight(finding) < WEIGHT_CERTAIN;
}

/* Marks each verdict that some other finding accounts for. One that no verdict claims accounts for those
 * nearby, since harnesses within harnesses know a test by different names. */
static void drop_explained_verdicts(struct findings *findings)
{
    EACH_KEPT (finding, findings) {
        if (finding->role == ROLE_VERDICT || finding->role == ROLE_EXIT)
            continue;
        struct finding *nearest = NULL;
        EACH_KEPT (verdict, findings) {
            if (verdict->role != ROLE_VERDICT)
                continue;
            if (!finding->claimed && near(verdict, finding) &&
                (!nearest || ABS(verdict->start - finding->start) < ABS(nearest->start - finding->start)))
                nearest = verdict;
            verdict->dropped = verdict_concerns(verdict, finding);
        }
        if (nearest && !finding->failure->test)
            finding->failure->test = g_strdup(nearest->failure->test);
        if (nearest)
            nearest->dropped = true;
    }
}

/* The verdict on the program that printed the finding: the one that holds it, or else the next. */
static struct finding *outer_verdict(const struct findings *findings, const struct finding *finding)
{
    struct finding *all = (struct finding *)findings->list->data;
    for (unsigned i = 0; i < findings->list->len; i++)
        if (all[i].outer && all[i].end >= finding->start)
            return near(&all[i], finding) ? &all[i] : NULL;
    return NULL;
}

/* A program failed because its own tests did. */
static void drop_outer_verdicts(struct findings *findings)
{
    EACH_KEPT (finding, findings) {
        struct finding *verdict =
            finding->claimed && !finding->outer ? outer_verdict(findings, finding) : NULL;
        if (verdict)
            verdict->dropped = true;
    }
}

/* Harnesses list their failed tests again at the end, and name a failed group as well as its members. */
static void drop_repeated_verdicts(struct findings *findings)
{
    struct finding *all = (struct finding *)findings->list->data;
    EACH_KEPT (verdict, findings)
        for (unsigned i = 0; i < findings->list->len && verdict->role == ROLE_VERDICT && !verdict->dropped;
             i++) {
            const struct finding *other = &all[i];
            if (other->role == ROLE_VERDICT && other != verdict)
                verdict->dropped = same_test(other, verdict) ? other->dropped || other < verdict
                                                             : other > verdict && overlap(other, verdict);
        }
}

static struct failure *find_listed(const GPtrArray *failures, const struct failure *failure)
{
    for (unsigned i = 0; i < failures->len; i++) {
        struct failure *other = failures->pdata[i];
        if (failure->test ? failure_compare(other, failure) == 0 : strcmp(other->key, failure->key) == 0)
            return other;
    }
    return NULL;
}

/* A result file gives a test's message first, and then whatever the test logged. */
static void keep_first_error(struct findings *findings)
{
    bool seen = false;
    EACH_KEPT (finding, findings)
        if (is_crash(finding))
            seen = true;
    EACH_KEPT (finding, findings)
        if (is_from_test(finding)) {
            finding->dropped = seen && !finding->failure->test;
            seen = true;
        }
}

void findings_resolve(struct findings *findings, const struct scan_context *context, bool exit_counts)
{
    confirm_findings(findings, context);
    EACH_KEPT (finding, findings)
        finding->dropped = finding->ignored =
            was_survived(finding, findings, context) || (finding->role == ROLE_EXIT && !exit_counts);
    drop_echoes(findings);
    if (context->test)
        keep_first_error(findings);
    drop_noise(findings);
    struct finding *first = next_kept(findings, NULL);
    drop_outer_verdicts(findings);
    drop_explained_verdicts(findings);
    drop_repeated_verdicts(findings);
    /* Verdicts can give way to one another in a circle. */
    if (first && !next_kept(findings, NULL))
        first->dropped = false;
}

/* What else a harness reported on the test goes with its failure. A one-line verdict only repeats a report. */
static void gather_parts(struct finding *finding, const struct findings *findings)
{
    const struct finding *all = (const struct finding *)findings->list->data;
    for (unsigned i = 0; !finding->failure->fatal && i < findings->list->len; i++)
        if (all[i].dropped && !all[i].ignored && all[i].end > all[i].start && all[i].failure->parts &&
            same_test(&all[i], finding))
            failure_take_parts(finding->failure, all[i].failure);
}

void findings_take(GPtrArray *failures, struct findings *findings, const struct scan_context *context)
{
    EACH_KEPT (finding, findings) {
        if (context->test) {
            g_free(finding->failure->test);
            finding->failure->test = redact_secrets(context->test);
        }
        gather_parts(finding, findings);
        struct failure *listed = find_listed(failures, finding->failure);
        if (listed)
            failure_take_parts(listed, finding->failure);
        else
            g_ptr_array_add(failures, g_steal_pointer(&finding->failure));
    }
}
