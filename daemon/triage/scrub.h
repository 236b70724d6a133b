/* Removes secrets from what an earlier release wrote on the tracker, in open and closed issues alike. */
#pragma once

#include "daemon/triage/round.h"

int scrub_issues(struct round *round, struct error *err);
