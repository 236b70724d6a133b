#include "core/signature/findings.h"

#include <string.h>

#include "core/signature/excerpt.h"
#include "core/signature/redact.h"

/* A block that only goes on until the next report may take in what other programs printed in between. */
static bool holds_only_its_own(const struct rule *rule, const struct block *block)
{
    return block->delimited &&
           (rule->role == ROLE_VERDICT || rule->indented || rule->through || !rule->until);
}

struct finding finding_new(const struct window *window, const struct block *block,
                           struct reduction *reduction, const char *heading, const char *given_test)
{
    const struct block_line *first = block_line(block, block->first),
                            *last = block_line(block, block_last(block, block->delimited));
    struct failure *failure = g_new0(struct failure, 1);
    struct finding finding = {
        .rule = reduction->rule,
        .role = reduction->fatal ? ROLE_CAUSE : reduction->rule->role,
        .start = first->position,
        .end = last->position,
        .own_end = block_line(block, block_last(block, holds_only_its_own(reduction->rule, block)))->position,
        .heading = -1,
        .outer = reduction->rule->outer,
        .failure = failure};
    failure->test = g_steal_pointer(&reduction->test);
    char *given = failure->test || !given_test ? NULL : redact_secrets(given_test);
    finding.test = normalise_test(window->match, window->rules, given ? given : failure->test);
    reduce_to_signature(failure, window->match, window->rules, reduction, &finding.test);
    reduce_parts(failure, window->match, window->rules, reduction, block);
    if (given) {
        /* The caller's name for the test is no evidence that two findings belong together or apart. */
        test_name_clear(&finding.test);
        finding.test = (struct test_name){0};
    }
    bool repeated = heading && g_str_has_prefix(block->text->str + first->start, heading);
    failure->excerpt = excerpt_write(block, repeated ? NULL : heading);
    if (window->hit->number) {
        failure->first_line = window->hit->number + first->distance;
        failure->last_line = window->hit->number + last->distance;
    }
    g_free(given);
    return finding;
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
                                  .last_job_passed = -1,
                                  .survived_to = -1};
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

static int compare_starts(const void *a, const void *b)
{
    int64_t first = ((const struct finding *)a)->start, second = ((const struct finding *)b)->start;
    return (first > second) - (first < second);
}

void findings_merge(struct findings *findings, GArray *more)
{
    g_array_append_vals(findings->list, more->data, more->len);
    g_array_sort(findings->list, compare_starts);
    g_array_unref(more);
}

bool findings_overlap(const struct finding *a, const struct finding *b)
{
    return a->start <= b->end && b->start <= a->end;
}

bool findings_are_near(const struct finding *a, const struct finding *b)
{
    enum { NEAR_BYTES = 64 << 10 };
    return a->start <= b->end + NEAR_BYTES && b->start <= a->end + NEAR_BYTES;
}

bool finding_leads_to(const struct finding *finding, int64_t position)
{
    enum { REPORT_BYTES = 4 << 10 };
    return position > finding->end && position <= finding->end + REPORT_BYTES;
}

bool findings_share_test(const struct finding *a, const struct finding *b)
{
    const char *package = a->failure->package, *other = b->failure->package;
    return test_name_same(&a->test, &b->test) && (!package || !other || strcmp(package, other) == 0);
}

bool verdict_concerns(const struct finding *verdict, const struct finding *finding)
{
    return findings_share_test(verdict, finding) || findings_overlap(verdict, finding);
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

/* What else a harness reported on the test goes with its failure. A one-line verdict only repeats a report. */
static void gather_parts(struct finding *finding, const struct findings *findings)
{
    EACH_FINDING (other, findings)
        if (!finding->failure->fatal && other->dropped && !other->ignored && other->end > other->start &&
            other->failure->parts && findings_share_test(other, finding))
            failure_take_parts(finding->failure, other->failure);
}

void findings_take(GPtrArray *failures, struct findings *findings, const struct scan_context *context)
{
    EACH_FINDING (finding, findings) {
        if (finding->dropped)
            continue;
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
