/* Imports the tracker's .NET Known Issues as rules, and gives the clusters that match one that issue. */
#pragma once

#include "daemon/triage/round.h"

/* All that are open. From then on, known_import_one() is called for each issue that changes. */
int known_import_all(struct round *round, struct error *err);
/* Adds, changes or drops the rule of one issue. */
int known_import_one(struct round *round, const json_t *issue, struct error *err);
/* Imports if the configuration asks for it, tries new rules on stored failures, and links what matched. */
int known_settle(struct round *round, struct error *err);
