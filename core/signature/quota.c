/* A rule that is full goes on reading, but only what is new is kept: a signature that differs from the others in
 * more than its test's name, and the verdicts on that test. */
#include "core/signature/quota.h"

#include <string.h>

#include "base/text_tree.h"

enum {
    MAX_FINDINGS_PER_RULE = 1000,
    MAX_FINDINGS = 4000,
    MAX_FINDINGS_BYTES = 24 << 20,
    MAX_LATE_FINDINGS_PER_RULE = 100,
    MAX_LINES_PER_RULE = 2000000,
    BLOCK_OVERHEAD_LINES = 10,
};

struct rule_usage {
    unsigned lines, findings, late_findings;
};

static const struct rule *rule_at(const struct quota *quota, unsigned index)
{
    return &g_array_index(quota->rules->list, struct rule, index);
}

void quota_init(struct quota *quota, const struct rules *rules, struct findings *findings)
{
    *quota = (struct quota){.rules = rules,
                            .findings = findings,
                            .usage = g_new0(struct rule_usage, rules->list->len),
                            .seen = text_tree_new(g_free, NULL),
                            .late = g_array_new(FALSE, FALSE, sizeof(unsigned))};
}

void quota_clear(struct quota *quota)
{
    finding_clear(&quota->verdict);
    g_array_unref(quota->late);
    g_tree_unref(quota->seen);
    g_free(quota->usage);
}

static const struct finding *finding_at(const struct quota *quota, unsigned index)
{
    return &g_array_index(quota->findings->list, struct finding, index);
}

static bool is_full(const struct quota *quota, const struct rule_usage *used)
{
    const struct findings *findings = quota->findings;
    return used->findings >= MAX_FINDINGS_PER_RULE ||
           (used->findings && (findings->list->len >= MAX_FINDINGS || findings->bytes >= MAX_FINDINGS_BYTES));
}

static void note_loss(struct quota *quota, unsigned rule)
{
    if (!quota->flooded)
        quota->flooded = rule_at(quota, rule)->name;
}

/* Returns whether the signature, less its test, was new. */
static bool remember(struct quota *quota, const struct failure *failure)
{
    json_t *fields = json_copy(failure->fields);
    json_object_del(fields, "test");
    json_object_del(fields, "suite");
    json_t *identity = json_pack("[so]", failure->kind, fields);
    int before = g_tree_nnodes(quota->seen);
    g_tree_insert(quota->seen, json_digest(identity), NULL);
    json_decref(identity);
    return g_tree_nnodes(quota->seen) > before;
}

/* Most logs fill no rule, so nothing is remembered until one does. */
static bool is_new(struct quota *quota, const struct finding *finding)
{
    for (; quota->remembered < quota->findings->list->len; quota->remembered++)
        remember(quota, finding_at(quota, quota->remembered)->failure);
    return remember(quota, finding->failure);
}

static bool judges_late_finding(const struct quota *quota, const struct finding *verdict)
{
    for (unsigned i = 0; i < quota->late->len; i++)
        if (verdict_concerns(verdict, finding_at(quota, g_array_index(quota->late, unsigned, i))))
            return true;
    return false;
}

/* Its verdict may have come first. */
static void add_late_finding(struct quota *quota, struct finding finding)
{
    if (quota->verdict.failure && verdict_concerns(&quota->verdict, &finding)) {
        findings_add(quota->findings, quota->verdict);
        quota->verdict = (struct finding){0};
    }
    g_array_append_val(quota->late, quota->findings->list->len);
    findings_add(quota->findings, finding);
}

void quota_offer(struct quota *quota, unsigned rule, struct finding finding)
{
    struct rule_usage *used = &quota->usage[rule];
    if (!is_full(quota, used)) {
        used->findings++;
        findings_add(quota->findings, finding);
    } else if (finding.role == ROLE_VERDICT && judges_late_finding(quota, &finding)) {
        used->late_findings++;
        findings_add(quota->findings, finding);
    } else if (is_new(quota, &finding)) {
        used->late_findings++;
        add_late_finding(quota, finding);
    } else if (finding.role == ROLE_VERDICT) {
        note_loss(quota, rule);
        findings_note_outcome(quota->findings, ROLE_FAILED, finding.start);
        finding_clear(&quota->verdict);
        quota->verdict = finding;
    } else {
        if (finding.failure->test)
            note_loss(quota, rule);
        finding_clear(&finding);
    }
}

bool quota_charge(struct quota *quota, unsigned rule, unsigned lines)
{
    struct rule_usage *used = &quota->usage[rule];
    used->lines += lines + BLOCK_OVERHEAD_LINES;
    if (used->lines < MAX_LINES_PER_RULE && used->late_findings < MAX_LATE_FINDINGS_PER_RULE)
        return true;
    note_loss(quota, rule);
    return false;
}
