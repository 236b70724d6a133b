/* Takes in what people did on the tracker. */
#pragma once

#include "daemon/triage/round.h"

int follow_changes(struct round *round, struct error *err);
/* Brings a row of the ledger up to date with its issue, as just read. */
int follow_hear(struct round *round, const json_t *row, const json_t *issue, struct error *err);
/* Reads the issue as well. *issue is NULL if it is gone. */
int follow_issue(json_t **issue, struct round *round, const json_t *row, struct error *err);
/* For a write that was answered with err, which is ERR_NOT_FOUND. Succeeds if that is because the issue is gone. */
int follow_missing(struct round *round, const json_t *row, struct error *err);
