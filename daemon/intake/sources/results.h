/* Writes the test results that a service gives as JSON back into the XML that it had them from, so that they are
 * read, and get their signatures, exactly as an uploaded file would. */
#pragma once

#include <stdio.h>

#include "core/report/report.h"

enum results_dialect { RESULTS_JUNIT, RESULTS_XUNIT };

/* Any string may be NULL. class, type, output and errors are for JUnit alone. */
struct result {
    const char *class, *name;
    enum test_outcome outcome;
    const char *type, *message, *stack, *output, *errors;
};

void results_begin(FILE *file, enum results_dialect dialect);
void results_add(FILE *file, enum results_dialect dialect, const struct result *result);
void results_end(FILE *file, enum results_dialect dialect);
