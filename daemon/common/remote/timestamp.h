/* Times as services write them: ISO 8601, in UTC unless they say otherwise. */
#pragma once

#include "base/json.h"

/* 0 if it is absent or malformed. */
int64_t timestamp_parse(const char *text);
int64_t timestamp_of(const json_t *object, const char *key);
json_t *timestamp_text(int64_t seconds);
