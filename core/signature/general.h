/* Reads what no rule for a particular harness or runtime has: the tests in a passage, and the evidence in each. */
#pragma once

#include "core/signature/findings.h"
#include "core/signature/passages.h"

struct sign {
    int64_t position;
    bool weak; /* the rest of a crash's report may hold it */
};

/* Whether the findings leave something open: a test without evidence, a struct sign that is no part of them, or the
 * whole log. */
bool general_is_needed(const struct findings *findings, const GArray *signs);
/* Whether the sign may be of a failure that the findings lack. */
bool general_sign_is_open(const struct findings *findings, struct sign sign);
/* Adds what the passages hold to the findings, and their summaries. harmless holds the first and last position
 * (int64_t) of each block that must be left out. False if there was too much to read it all. */
bool general_read(struct findings *findings, struct match *match, const struct rules *rules,
                  const struct scan_context *context, const GArray *passages, const GArray *harmless);
