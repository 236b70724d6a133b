/* Calls to the daemon that ride out a restart or a partition. */
#pragma once

#include "base/api_client.h"
#include "worker/runner.h"

/* Repeats the call until the daemon answers or the runner is cancelled; it is always tried once. A file is
 * sent from its start. */
int call_patiently(json_t **reply, struct api_client *client, const struct api_call *call,
                   struct runner *runner, struct error *err);
