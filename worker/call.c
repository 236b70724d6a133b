#include "worker/call.h"

#include "base/log.h"
#include "base/retry.h"

enum { MAX_INTERNAL_ERRORS = 6 };

int call_patiently(json_t **reply, struct api_client *client, const struct api_call *call,
                   struct runner *runner, struct error *err)
{
    int internal_errors = 0;
    for (int failures = 0;; failures++) {
        if (call->file)
            rewind(call->file);
        if (client->call(reply, client, call, err) == 0)
            return 0;
        bool may_pass = err->code == ERR_TRANSIENT ||
                        (err->code == ERR_INTERNAL && ++internal_errors < MAX_INTERNAL_ERRORS);
        struct error stopped;
        if (!may_pass || runner_pause(runner, retry_call_pause_ms(failures), &stopped) < 0)
            return -1;
        if (failures == 0)
            log_line(LOG_WARNING, "%s; trying again", err->message);
    }
}
