/* Whether the failure survives a change in how the test is run: a sequential test at the failing end. */
#pragma once

#include "core/plan/inquiry.h"

enum contrast_side { CONTRAST_USUAL, CONTRAST_CHANGED, CONTRAST_SIDES };

enum contrast_question {
    QUESTION_RARER,      /* is the changed side about four times rarer, rather than the same? */
    QUESTION_MUCH_RARER, /* about ten times? */
    QUESTION_GONE,       /* does it never fail? */
};

struct contrast {
    enum contrast_question question;
    /* What to ask of each side. If the usual one names a host, the changed side is every other host. */
    struct plan_probe probes[CONTRAST_SIDES];
};

enum contrast_result {
    CONTRAST_OPEN,
    CONTRAST_KEPT,
    CONTRAST_LOST,
    CONTRAST_UNKNOWABLE, /* a side does not build, or always fails in some other way */
};

/* Both sides the same, for the caller to change. */
struct contrast contrast_of(const struct inquiry *inquiry, enum contrast_question question,
                            enum plan_phase phase, const struct plan_variant *variant);
/* While the result is open, *next is the probe to ask for, with no runs if those in flight should do. Later
 * trials cannot change a result. */
enum contrast_result contrast_judge(struct plan_probe *next, const struct contrast *contrast,
                                    const struct inquiry *inquiry);
/* The same, and takes the step while the result is open. */
enum contrast_result contrast_pursue(const struct contrast *contrast, const struct inquiry *inquiry);
