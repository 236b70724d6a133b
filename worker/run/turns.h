/* Slots share a folder that is used as it stands, so a result file that one run finds there may be another's. Once that could have happened,
 * the runs of this worker that collect those files take turns. */
#pragma once

#include "worker/task/task.h"

struct turn {
    struct shared_folder *folder; /* NULL if the task collects nothing, or has a checkout */
    int64_t number;
    bool had_company;
};

/* Waits if runs take turns. Fails only if the slot is stopped; otherwise call turn_end(). */
int turn_begin(struct turn *turn, const struct task *task, struct error *err);
/* Whether another run has been in the folder since this one began. */
bool turn_was_shared(const struct turn *turn);
/* Makes later runs take turns. */
void turn_insist(const struct turn *turn);
void turn_end(const struct turn *turn);
