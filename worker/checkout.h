/* Puts a job's source in a folder of heisen's own. Each git process here is paid for at every new commit. */
#pragma once

#include "worker/origin.h"

enum checkout_start {
    CHECKOUT_AFRESH, /* the folder may hold anything */
    CHECKOUT_MOVE,   /* it holds a checkout of this origin, whose ignored files stay */
    CHECKOUT_SCRUB,  /* likewise, but they go */
};

/* ERR_CONFLICT: the commit itself is to blame. */
int checkout_commit(const char *path, const struct origin *origin, const char *commit,
                    enum checkout_start start, struct error *err);
/* Applies source.patch, then writes source.files. ERR_CONFLICT: they do not fit this commit. */
int checkout_overlay(const char *path, const struct origin *origin, const json_t *source, struct error *err);
