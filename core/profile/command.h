/* Finds programs in a command that someone else wrote, and gives them arguments. A command is an array of words, of
 * which one after "-c" is a shell line. */
#pragma once

#include "base/record.h"

/* The words with spaces between them. Free with g_free(). */
char *command_text(const json_t *argv);
bool command_matches(const json_t *argv, const char *pattern);
/* Whether the command itself names one of the programs, in a place where it is run. */
bool command_starts(const json_t *argv, const json_t *programs);
/* A copy of argv with the arguments in each of those places. */
json_t *command_add_arguments(const json_t *argv, const json_t *programs, const json_t *arguments);
/* Likewise, but it also reaches programs that are started through others. */
json_t *command_wrap_programs(const json_t *argv, const json_t *programs, const json_t *arguments);
