/* What the runs under one variant say about each commit. */
#pragma once

#include <glib.h>

#include "core/plan/graph.h"
#include "core/plan/inquiry.h"
#include "core/plan/posterior.h"
#include "core/plan/prior.h"

enum { NO_CHANGE_CELL = 0 };

/* A commit that has had a job. */
struct site {
    int32_t commit;
    struct tally tally;
    bool predates_test; /* the test is absent here, and ran at no ancestor */
};

struct survey {
    const struct rate_grid *grid;
    struct graph graph;
    struct prior prior;
    bool falls;     /* the answer's descendants fail less, not more */
    bool *eligible; /* by commit: its runs can say where the change is */

    /* Set by survey_update(). The arrays are by commit. */
    int generation;   /* that it asks of builds; see trust.h */
    GArray *sites;    /* of struct site */
    GArray *cells;    /* of struct belief_cell */
    int32_t *site_of; /* or PLAN_NONE */
    int32_t *cell_of;
    double *cell_share; /* the commit's part of its cell */
    double *probabilities;
    bool *before_test; /* a site that predates the test, or an ancestor of one: not worth running */

    /* Scratch space, by commit. */
    uint64_t *marks;
    struct counts *after;
    bool *flags;
};

void survey_init(struct survey *out, const struct plan_problem *problem, const struct rate_grid *grid);
void survey_clear(struct survey *survey);
void survey_update(struct survey *survey, const struct inquiry *inquiry, const struct plan_variant *variant,
                   int generation);
/* Confines a survey to the commits before or after one of the whole. False if none of them can be an answer. */
bool survey_narrow(struct survey *survey, const struct survey *whole, enum plan_scope scope, int32_t commit,
                   double no_change);
/* Weighs the cells again, perhaps taking the runs in flight for passes. */
void survey_weigh(struct survey *survey, bool pending_passes);

struct belief_cell *survey_cells(const struct survey *survey);
/* On the side that fails more. */
double survey_rate(const struct survey *survey);
/* NULL if the commit has had no job. */
const struct site *survey_site(const struct survey *survey, int32_t commit);
/* Whether it is known that runs there can tell nothing. */
bool survey_is_untestable(const struct survey *survey, int32_t commit);
bool survey_can_run(const struct survey *survey, int32_t commit);
/* Whether so many of the cell's commits were untestable that the rest are not worth trying. */
bool survey_is_broken_stretch(const struct survey *survey, int32_t cell);
