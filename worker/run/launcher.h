/* Launchers: the operator's settings for running another platform's tests. docs/workers.md gives the file. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Lists of these end with a NULL platform. */
struct launcher {
    char *platform;
    bool emulated;
    char **run;   /* goes before the test's arguments or, with a folder, before one line for a POSIX shell */
    char *folder; /* on the target; NULL if the target sees this host's files */
    char *deploy; /* shell lines for this host; may be NULL */
    char *kill;
};

int launcher_load(struct launcher **out, const char *path, struct error *err);
void launcher_free(struct launcher *launchers);
/* launchers may be NULL. */
const struct launcher *launcher_find(const struct launcher *launchers, const char *platform, bool emulated);
