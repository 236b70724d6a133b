/* GitHub's webhook. A delivery is checked and then thrown away: what a run did is only ever asked of the API. */
#pragma once

#include "daemon/intake/sources/source.h"

/* Whether signature, which may be NULL, is the X-Hub-Signature-256 of body under the source's secret. Never, if
 * it has no secret. */
bool webhook_is_signed(const struct source *source, FILE *body, const char *signature);
