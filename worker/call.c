#include "worker/call.h"

#include "base/log.h"

enum { FIRST_PAUSE_MS = 100, LONGEST_PAUSE_MS = 5000, MAX_INTERNAL_ERRORS = 6 };

int call_patiently(json_t **reply, struct api_client *client, const struct api_call *call,
                   struct runner *runner, struct error *err)
{
    int internal_errors = 0;
    for (int window_ms = FIRST_PAUSE_MS;; window_ms = MIN(window_ms * 2, LONGEST_PAUSE_MS)) {
        if (call->file)
            rewind(call->file);
        if (client->call(reply, client, call, err) == 0)
            return 0;
        bool may_pass = err->code == ERR_TRANSIENT ||
                        (err->code == ERR_INTERNAL && ++internal_errors < MAX_INTERNAL_ERRORS);
        struct error stopped;
        if (!may_pass || runner_pause(runner, g_random_int_range(window_ms / 2, window_ms), &stopped) < 0)
            return -1;
        if (window_ms == FIRST_PAUSE_MS)
            log_line(LOG_WARNING, "%s; trying again", err->message);
    }
}
