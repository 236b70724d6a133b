/* Sends the comments that the ledger holds, each once, after reopening or closing the issue if one asks for that. */
#pragma once

#include "daemon/triage/round.h"

int news_send(struct round *round, struct error *err);
/* Only notes what that would post. */
void news_preview(struct round *round, struct db *db);
