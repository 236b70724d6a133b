/* Bounds the time and memory that one log's matches take, so that a flood of one failure hides no other. */
#pragma once

#include "core/signature/findings.h"

struct quota {
    const struct rules *rules;
    struct findings *findings;
    struct rule_usage *usage; /* by rule */
    GTree *seen;              /* the signatures that were kept, whatever their test */
    unsigned remembered;      /* how many of the findings are in seen */
    GArray *late;             /* the indexes of the findings that were kept although their rule was full */
    struct finding verdict;   /* the latest that was left out; its failure is NULL if there is none */
    const char *flooded;      /* the name of the first rule that may have lost a failure, or NULL */
};

void quota_init(struct quota *quota, const struct rules *rules, struct findings *findings);
void quota_clear(struct quota *quota);
/* Adds a finding of that rule to the findings, or frees it. */
void quota_offer(struct quota *quota, unsigned rule, struct finding finding);
/* Accounts for a block that the rule has read. False if it may read no more. */
bool quota_charge(struct quota *quota, unsigned rule, unsigned lines);
