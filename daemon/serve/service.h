/* What the daemon does besides answering requests. Each daemon/serve/services/service_NAME.c defines service_NAME. */
#pragma once

#include "daemon/common/app/app.h"

struct service {
    /* url is where the daemon listens; it outlives the service. */
    int (*start)(void **state, struct app *app, const char *url, struct error *err);
    void (*stop)(void *state);
};

/* For a service whose state is a ticker. */
void service_stop_ticker(void *ticker);

#define ENTRY(name) extern const struct service service_##name;
#include "generated/services.h"
#undef ENTRY
