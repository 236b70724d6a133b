/* Everything that was recognised in a text. ranking.h decides which of it are failures. */
#pragma once

#include "core/signature/reduce.h"
#include "core/signature/scanner.h"

struct finding {
    const struct rule *rule;
    enum rule_role role;
    int64_t start, end;      /* positions of its first and last lines */
    int64_t own_end;         /* of the last line that is surely its own */
    int64_t heading;         /* the position of the verdict that it was printed under, or -1 */
    struct failure *failure; /* its test is the one that the text names */
    struct test_name test;
    enum rule_role next_outcome; /* ROLE_PASSED or ROLE_FAILED, whichever the text said first after it */
    bool handled;                /* an error after which its step ended without failing */
    bool excused;                /* the tests around it show that it is no failure of its own */
    bool outer;                  /* a verdict on a whole program */
    bool general;                /* the general reader found it */
    bool claimed;                /* a verdict names its test, or holds it */
    bool confirmed;              /* its test is known to have failed */
    bool dropped;
    bool ignored; /* dropped as noise, and not because another finding tells of the same event */
};

struct findings {
    GArray *list;                    /* struct finding, in order of position */
    unsigned with_outcome;           /* how many of them know their next outcome */
    unsigned packaged;               /* how many of them came before the latest line that named a package */
    const struct rule *package_rule; /* if that line announced the tests that follow it */
    char *package;
    size_t bytes;
    int64_t last_passed, last_failed, last_job_passed; /* positions, or -1 */
    int64_t survived_to; /* of a last summary without failures that the general reader has seen, or -1 */
};

#define EACH_FINDING(item, findings)                                         \
    for (struct finding * (item) = (struct finding *)(findings)->list->data; \
         (item) && (item) != (struct finding *)(findings)->list->data + (findings)->list->len; (item)++)

/* Takes over the reduction's test. heading is the line that names it, and given_test the caller's name for it; either
 * may be NULL. */
struct finding finding_new(const struct window *window, const struct block *block,
                           struct reduction *reduction, const char *heading, const char *given_test);
/* element is a struct finding. */
void finding_clear(void *element);
bool findings_overlap(const struct finding *a, const struct finding *b);
/* Whether they are close enough to be two reports of one crash. */
bool findings_are_near(const struct finding *a, const struct finding *b);
/* Whether the position follows the finding so closely that it may be in the rest of its report. */
bool finding_leads_to(const struct finding *finding, int64_t position);
bool findings_share_test(const struct finding *a, const struct finding *b);
/* Whether the verdict names the finding's test, or holds the finding. */
bool verdict_concerns(const struct finding *verdict, const struct finding *finding);
void findings_init(struct findings *findings);
void findings_clear(struct findings *findings);
/* Takes over what finding owns. */
void findings_add(struct findings *findings, struct finding finding);
/* Takes over an array of findings, once the whole text has been read. */
void findings_merge(struct findings *findings, GArray *more);
/* role is ROLE_PASSED, ROLE_JOB_PASSED or ROLE_FAILED. */
void findings_note_outcome(struct findings *findings, enum rule_role role, int64_t position);
void findings_note_step_end(struct findings *findings);
/* rule has matched a line that names a package. Takes over name, which may be NULL. */
void findings_note_package(struct findings *findings, const struct rule *rule, char *name);
/* Moves the failures that were not dropped to the array. */
void findings_take(GPtrArray *failures, struct findings *findings, const struct scan_context *context);
