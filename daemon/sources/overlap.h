/* One failure told in two files of a run, such as a job's log and its result file, counts once. */
#pragma once

#include "core/report/report.h"

struct overlap {
    json_t *earlier;      /* the stored failures that the report may repeat: key, kind and test */
    GPtrArray *witnesses; /* struct failure, from logs that are yet to be stored; or NULL */
};

/* Drops what the report repeats, and fills in what its witnesses know better. context is a struct overlap. */
void overlap_amend(struct report *report, void *context);
