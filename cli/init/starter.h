/* The text of a starting configuration, from config/init.yaml. */
#pragma once

#include "cli/init/repository.h"

/* Free both with g_free(). */
struct starter {
    char *text;
    char *kind; /* NULL if it was not recognised, and the commands are left to fill in */
};

/* With a NULL kind, the files in the current folder decide it, or else those at the top. */
int starter_compose(struct starter *out, const struct repository *repository, const char *project,
                    const char *kind, struct error *err);
