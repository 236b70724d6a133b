/* Several built-in profiles as one. */
#pragma once

#include "core/profile/profile.h"

/* As profile_builtin(), for names that are separated by commas. */
int profile_combine(json_t **out, const char *names, struct error *err);
