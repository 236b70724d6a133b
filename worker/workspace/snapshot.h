/* Keeps runs apart where there are no overlays. The build is copied once, inotify says what a run wrote, and that is put
 * back before the next.
 *
 * Slots run in a checkout together until one of them writes there. The runs that may have seen that do not count, and
 * from then on slots take turns. The checkout is only restored by a slot that has it to itself. */
#pragma once

#include "base/process/runner.h"
#include "worker/workspace/site.h"

struct snapshot;

/* runner is borrowed. With takes_turns, it never tries to share. */
struct snapshot *snapshot_new(struct runner *runner, bool takes_turns);
void snapshot_free(struct snapshot *snapshot);

int snapshot_enter(struct snapshot *snapshot, const struct site *site, struct error *err);
/* Call snapshot_end_run() even if this fails. */
int snapshot_begin_run(struct snapshot *snapshot, struct error *err);
/* Whether the run counts. */
bool snapshot_is_undisturbed(struct snapshot *snapshot);
void snapshot_end_run(struct snapshot *snapshot);
/* Restores the checkout, since the next build may start from it. */
void snapshot_leave(struct snapshot *snapshot);
