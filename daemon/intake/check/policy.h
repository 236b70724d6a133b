/* The daemon's part in quarantines: it ends those that are due, and begins those that a project's policy asks for. */
#pragma once

#include "daemon/common/app/app.h"

struct quarantine_policy {
    struct app *app;
    int64_t last_failure_id; /* that was looked at; 0 at first */
};

/* A ticker_round; data is a struct quarantine_policy. */
int quarantine_policy_tick(void *data, const atomic_bool *stopping, struct error *err);
