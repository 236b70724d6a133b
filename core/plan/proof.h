/* The trial that decides a blame: a suspect against each of its parents, on clean builds, in a random order. It
 * assumes nothing that the search does. round.h has the statistics. */
#pragma once

#include "core/plan/round.h"
#include "core/plan/survey.h"

/* What a search proposes. */
struct proposal {
    const struct survey *survey;
    enum plan_scope scope;
    const GArray *commits; /* of int32_t, oldest first: the suspect, after any that no run can tell from it */
    double probability;
};

enum proof_result {
    PROOF_UNDER_WAY, /* the step has its action */
    PROOF_HOLDS,
    PROOF_IMPOSSIBLE, /* there is nothing to compare that can be run */
};

/* The latest round in that scope, or NULL. */
const struct round *proof_last_round(const GArray *rounds, enum plan_scope scope);
int32_t proof_suspect(const struct round *round, const struct survey *survey);
/* Asks for an open round's next job, or waits. Returns false, as a stage that is not over does. */
bool proof_play(const struct round *round, const struct inquiry *inquiry, const struct plan_variant *variant);
/* Opens the next round that the proposal needs. With none left, it fills in the proof. */
enum proof_result proof_pursue(struct plan_proof *out, const struct proposal *proposal, const GArray *rounds,
                               const struct inquiry *inquiry, const struct plan_variant *variant);
