/* The operator's configuration, as schema/config.schema.json describes it, with the files that it names. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "core/signature/rules.h"

/* Immutable and counted, so threads share it. */
struct config {
    json_t *root;        /* defaults filled in, paths made absolute, durations in seconds */
    json_t *profiles;    /* by the value of each `stress` key */
    char *folder;        /* that relative paths start from */
    struct rules *rules; /* read through config_rules() */
};

/* A NULL path gives the defaults. */
int config_load(struct config **out, const char *path, struct error *err);
struct config *config_ref(struct config *config);
void config_unref(struct config *config);
/* Compiled on first use, which would be most of the time that a quick command takes. */
const struct rules *config_rules(const struct config *config);
/* NULL if the project is not configured. */
const json_t *config_project(const struct config *config, const char *name);
/* name is a built-in profile, or a file as seen from folder. */
int config_load_profile(json_t **out, const char *name, const char *folder, struct error *err);
