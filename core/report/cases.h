/* Makes a report of test results that come already decoded, as a CI service's API gives them. They get the names
 * and signatures that they would get in the result file that the service had them from. */
#pragma once

#include "core/report/report.h"

/* The kind of that file. */
enum case_style { CASES_JUNIT, CASES_XUNIT };

/* One attempt at a test. Any string may be NULL. class, type, output and errors are for JUnit alone. */
struct test_case {
    const char *class, *name;
    enum test_outcome outcome; /* not TEST_FLAKY */
    const char *type, *message, *stack, *output, *errors;
};

struct case_reader;

/* Borrows rules and job, which may be NULL. */
struct case_reader *case_reader_new(enum case_style style, const struct rules *rules, const char *job);
void case_reader_add(struct case_reader *reader, const struct test_case *test);
int case_reader_finish(struct report *out, struct case_reader *reader, struct error *err);
/* Accepts NULL. */
void case_reader_free(struct case_reader *reader);
