/* A job's logs show where and how the failures in its result files ran, which a hunt needs from its start. */
#pragma once

#include "core/report/report.h"

/* Fills in what the witnesses know better. They are struct failure, from logs that are yet to be stored. */
void witnesses_complete(struct report *report, const GPtrArray *witnesses);
