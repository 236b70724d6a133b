/* An event as a message for Slack's incoming webhooks, and for the services that take the same. */
#pragma once

#include "base/json.h"

/* event is a webhook's JSON body. Its text is shown as code, and mentions nobody. */
json_t *chat_message(const json_t *event);
