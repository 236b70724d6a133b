/* A recipe is one exact way to run a test: {source, build, test, scenario, stress}. */
#pragma once

#include "base/json.h"
#include "core/plan/plan.h"

/* What tells the hunted failure from others. Any member may be NULL. */
struct hit_filter {
    const char *match;
    const char *signature;            /* its key */
    const char *test_name, *job_name; /* which the key may depend on */
    bool collected;                   /* it is read from a result file, and not from the output */
};

/* All the settings in force under a variant. */
json_t *recipe_stress(const json_t *spec, const struct plan_variant *variant);
/* The spec's commands under a variant's settings. */
json_t *recipe_for(const json_t *spec, const struct plan_variant *variant);
/* The same, less the content of carried files, and with a placeholder for each secret. */
json_t *recipe_to_show(const json_t *spec, const struct plan_variant *variant);
/* The shell line that replays a recipe in a clone of its repository, at commit or, for NULL, in the working
 * tree. Free with g_free(). */
char *recipe_command(const json_t *recipe, const char *commit, const struct hit_filter *filter, int64_t runs);
