#include "core/profile/harness.h"

#include <string.h>

#include "core/profile/command.h"

static const struct field harness_fields[] =
    FIELDS(struct harness, replaces, programs, option_prefix, variable_prefix, command, variable, sign, echo);

struct harness harness_decode(const char *name, const json_t *stored)
{
    struct harness harness = {name};
    record_decode(&harness, harness_fields, stored);
    return harness;
}

struct harness harness_find(const struct runtime *runtime, const json_t *argv)
{
    const char *name;
    json_t *stored;
    json_object_foreach (runtime->harnesses, name, stored) {
        struct harness harness = harness_decode(name, stored);
        if (harness.programs ? command_starts(argv, harness.programs)
                             : harness.command && command_matches(argv, harness.command))
            return harness;
    }
    return (struct harness){0};
}

bool harness_takes_options(const struct harness *harness, const struct runtime *runtime)
{
    return (harness->programs ? harness->option_prefix : harness->variable) &&
           (!harness->replaces || (runtime->variable && json_has_text(harness->replaces, runtime->variable)));
}
