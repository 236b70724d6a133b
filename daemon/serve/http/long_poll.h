/* Long polls: requests that wait for a job, holding no thread. Only a few are tried for each change, so that a thousand
 * idle workers do not all ask at once: one of each group, and two more whenever one succeeds. */
#pragma once

#include <event2/event.h>

#include "daemon/serve/http/exchange.h"

typedef void exchange_action(void *context, struct exchange *exchange);

struct long_polls;

/* For the event loop's thread. A request leaves through retry, or through expire when it is to be answered as
 * is. */
struct long_polls *long_polls_new(struct event_base *base, exchange_action *retry, exchange_action *expire,
                                  void *context);
/* Expires every waiting request. */
void long_polls_free(struct long_polls *polls);
void long_polls_add(struct long_polls *polls, struct exchange *exchange);
/* Retries the longest waiting request of each group, or with a host, of that host. */
void long_polls_wake(struct long_polls *polls, const char *host);
/* After a request of the group has got a job. */
void long_polls_wake_group(struct long_polls *polls, const char *group);
