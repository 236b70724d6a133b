/* Test harnesses that want options, or variables, in a way of their own. config/harnesses.yaml has those built in. */
#pragma once

#include <glib.h>

#include "core/profile/profile.h"

/* Any member may be NULL. A harness has either programs or a command. */
struct harness {
    const char *name;
    json_t *
        replaces; /* it takes the options of runtimes that read one of these variables; without them, of any */
    json_t *programs; /* which take arguments made with the two prefixes */
    const char *option_prefix;
    const char *variable_prefix; /* set if tests get no variable that is not named with it */
    const char *command;         /* a regular expression for commands that start it */
    const char *variable;        /* that it then takes options from */
    const char *sign;            /* a regular expression for output which shows that it ran */
    const char *echo;            /* one for the output in which it shows a test's options and variables */
};

struct harness harness_decode(const char *name, const json_t *stored);
/* The first of the runtime's harnesses that argv starts; its name is NULL if there is none. */
struct harness harness_find(const struct runtime *runtime, const json_t *argv);
bool harness_takes_options(const struct harness *harness, const struct runtime *runtime);
