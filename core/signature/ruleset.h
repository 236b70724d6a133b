/* What compiled rules hold. docs/signatures.md explains each member under the same name. */
#pragma once

#include "core/signature/pattern.h"
#include "core/signature/rules.h"
#include "core/signature/triggers.h"

/* A line is offered to the roles in this order. */
enum rule_role {
    ROLE_SIGN,
    ROLE_SETTING,
    ROLE_PACKAGE,
    ROLE_HARMLESS,
    ROLE_VERDICT,
    ROLE_INFRASTRUCTURE,
    ROLE_CAUSE,
    ROLE_CRASH,
    ROLE_CHECK,
    ROLE_ERROR,
    ROLE_HANG,
    ROLE_SIGNAL,
    ROLE_EXIT,
    /* The rest say how the run went, and make no failure. */
    ROLE_NO_TESTS,
    ROLE_TEST_SKIPPED,
    ROLE_TEST_PASSED,
    ROLE_FAILED,
    ROLE_JOB_PASSED,
    ROLE_PASSED,
    ROLE_STEP_ENDED,
    /* Only an audit reads these. */
    ROLE_RUN_START,
    ROLE_RUN_END,
    ROLE_QUIET,
    ROLE_STOP,
    ROLE_ABORT,
    ROLE_RECAP,
    ROLE_COUNT,
    ROLE_ALARM,
    ROLE_LIMIT,
};

struct stack_grammar {
    struct pattern *frame, *drop, *below, *skip, *overflow;
    bool innermost_last, with_file, one_run;
};

struct rule {
    const char *name, *kind, *title;
    enum rule_role role;
    struct pattern *start, *since, *until, *through, *continues, *unless, *unless_before, *generic, *counts,
        *parts;
    int before, lines;
    bool indented, weak, outer, replaces, ahead, repeats;
    bool general;                  /* it has no triggers, and the general reader tries it */
    bool fallback;                 /* it does so only if nothing else was found */
    GPtrArray *find, *find_before; /* struct pattern */
    const struct stack_grammar *stack;
    const json_t *defaults, *require, *key, *key_if_generic, *applies_to;
};

/* The patterns with which the general reader finds tests. config/rules/general.yaml describes each. */
struct vocabulary {
    struct pattern *test_line, *loose_line, *summary, *name_noise, *test_name, *complaint, *margin, *listed,
        *place, *odd_word;
};

struct rules {
    json_t *documents;                          /* lends the rules their text */
    GPtrArray *patterns;                        /* owns every pattern */
    GHashTable *stacks;                         /* struct stack_grammar, by name */
    GArray *list;                               /* struct rule, by role and then as written */
    struct triggers *triggers, *audit_triggers; /* they know a rule by its index in list */
    struct pattern *prefix, *wrapper, *test_marker, *test_decoration, *test_code, *variable;
    GPtrArray *arch, *os; /* struct pattern, the most trusted first */
    struct vocabulary vocabulary;
    char *const *known_secrets;
};
