/* What a starting configuration says about the repository that holds the current folder. */
#pragma once

#include "base/error.h"

struct repository {
    char *remote; /* without credentials; the same as top if there is none */
    char *branch; /* the default one */
    char *top;    /* of the checkout */
    char *folder; /* from top to the current folder; NULL if they are the same */
};

int repository_describe(struct repository *out, struct error *err);
void repository_clear(struct repository *repository);
