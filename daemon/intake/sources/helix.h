/* Helix runs .NET's tests in work items and reports them to Azure. Only a work item's console shows a crash, and
 * the stress settings. */
#pragma once

#include "daemon/intake/sources/reading.h"

/* Adds the work item, if any, of a failed Azure test result to work_items, an object. True if the result is no
 * test, and says only that the work item as a whole failed. */
bool helix_note_failure(json_t *work_items, const json_t *result);
int helix_hold_consoles(struct reading *reading, json_t *work_items, const struct run_file *results,
                        struct error *err);
