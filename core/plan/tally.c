#include "core/plan/tally.h"

#include <glib.h>

enum { BARREN_RUNS_FROM_START = 16, BARREN_RUNS_LATER = 100 };
/* Where other failures leave fewer than one run in ten, a search would spend its budget on one commit. */
enum { MASKED_RUNS = 64, MASKED_RUNS_PER_PASS = 9 };

void tally_add(struct tally *tally, const struct plan_trial *trial)
{
    tally->hits += trial->hits;
    tally->passes += trial->passes;
    tally->others += trial->others;
    tally->doubts += trial->doubts;
    tally->reused_passes += trial->reused ? trial->passes : 0;
    tally->barren = trial->hits + trial->passes > 0 ? 0 : tally->barren + trial->others;
    tally->seconds += trial->run_seconds;
    tally->status = trial->status;
}

int64_t tally_runs(const struct tally *tally)
{
    return tally->hits + tally->passes;
}

bool tally_is_closed(const struct tally *tally)
{
    bool masked = tally->hits == 0 && tally->others >= MAX(MASKED_RUNS, MASKED_RUNS_PER_PASS * tally->passes);
    return tally->status != TRIAL_RAN || masked ||
           tally->barren >= (tally_runs(tally) > 0 ? BARREN_RUNS_LATER : BARREN_RUNS_FROM_START);
}
