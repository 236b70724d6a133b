/* Fills in the variables of a test's shell line without running a shell. */
#pragma once

#include "base/job.h"

enum shell_style {
    SHELL_BARE,  /* values go in as they are, and the line loses its quotes */
    SHELL_QUOTED /* the variables stand in double quotes, and the result parses to the same words */
};

/* Replaces $NAME and ${NAME} from test->env, $1 from "sh -c LINE sh ARGUMENT" in test->argv, and $HEISEN_CHECKOUT with
 * checkout, which may be NULL. Unknown variables are empty. Free with g_free(). */
char *shell_fill(const char *line, const struct job_test *test, const char *checkout, enum shell_style style);
