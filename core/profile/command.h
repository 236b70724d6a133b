/* Gets runtime options onto command lines that someone else wrote. Both functions return a new value. */
#pragma once

#include "base/json.h"

/* text, which may be a shell line, with items added to each option that starts with prefix ("-Xjit:"). */
json_t *command_extend_option(const json_t *text, const char *prefix, const char *items);
/* argv changed so that programs get options, whether it starts them directly or through other programs. */
json_t *command_with_options(const json_t *argv, const json_t *programs, const json_t *options);
