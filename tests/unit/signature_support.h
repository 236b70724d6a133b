/* What the tests of signatures share. */
#pragma once

#include "core/signature/scanner.h"

#define SIGNATURE_LOGS "tests/unit/signature_logs/"

/* A cmocka group's setup and teardown: the state is the built-in rules. */
int signature_setup(void **state);
int signature_teardown(void **state);

/* Feeds text in pieces whose sizes come from rng, or whole if that is NULL. */
struct scan_result signature_scan(const struct rules *rules, const char *text, struct scan_context context,
                                  GRand *rng);
void signature_result_clear(struct scan_result *result);
/* The key of the only failure in text. Free with g_free(). */
char *signature_key(const struct rules *rules, const char *text, struct scan_context context);
/* A file in SIGNATURE_LOGS. Free with g_free(). */
char *signature_log(const char *name);
