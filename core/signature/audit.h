/* Asks whether the failures that were read from a text account for everything in it that says "failed". The rules
 * that find failures miss some and take others for noise, so a gate cannot go by them alone. */
#pragma once

#include "core/signature/findings.h"

struct audit;

struct audit *audit_new(const struct rules *rules);
void audit_feed(struct audit *audit, const char *text, size_t size);
/* A failure at this point of the text, which the caller has read by other means. */
void audit_note_failure(struct audit *audit);
/* What lies between those positions was printed by tests that passed. */
void audit_note_harmless(struct audit *audit, int64_t start, int64_t end);
/* findings have been resolved. Returns an array of struct unexplained. */
GPtrArray *audit_finish(struct audit *audit, const struct findings *findings);
void audit_free(struct audit *audit);
