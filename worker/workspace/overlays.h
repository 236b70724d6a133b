/* Overlays that catch what a sandbox's commands write in some folders. Whether a run left anything then shows in their
 * upper folders, which are almost always empty. */
#pragma once

#include "base/process/runner.h"

struct overlays;

/* runner is borrowed. folder is for the overlays' own files. */
struct overlays *overlays_new(struct runner *runner, const char *folder);
void overlays_free(struct overlays *overlays);

/* Mounts an overlay whose changes stay in the folder kept. */
int overlays_add_lasting(struct overlays *overlays, const char *target, const char *kept, struct error *err);
/* Mounts one whose changes overlays_reset() drops. kept, which may be NULL or absent, holds changes to start from. */
int overlays_add(struct overlays *overlays, const char *target, const char *kept, struct error *err);
int overlays_reset(struct overlays *overlays, struct error *err);
/* Holds what was written in the last overlay that was added. */
const char *overlays_last_upper(const struct overlays *overlays);
void overlays_unmount(struct overlays *overlays);
/* Drops the bytecode that runs have left too. None may be mounted. */
int overlays_forget(struct overlays *overlays, struct error *err);
