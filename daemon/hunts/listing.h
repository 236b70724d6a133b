/* The tests that a hunt's neighbours command runs, which a planner's selection chooses from. */
#pragma once

#include "base/job.h"
#include "core/plan/plan.h"

/* Borrows from its JSON. */
struct test_listing {
    const char *hunted; /* as it is listed */
    json_t *others;     /* those listed after it, then those before it; so the nearest is the last */
    int earlier;
    const char *problem; /* why there are none, or NULL */
};

/* The object may be NULL. */
struct test_listing listing_decode(const json_t *object);
/* The stored form of what a job listed. test_name is the hunted test's, perhaps as CI spells it, or NULL. */
json_t *listing_make(const struct job_listing *listed, const char *test_name);
/* The names of the other tests in a selection, in order. */
json_t *listing_select(const struct test_listing *listing, const struct plan_selection *selection);
/* Whether two names may be of one test, or of a test and a part of it. */
bool listing_names_agree(const char *one, const char *other);

/* These keep a selection in the stored form of a variant. */
void selection_store(json_t *variant, const struct plan_selection *selection);
struct plan_selection selection_load(const json_t *variant);
