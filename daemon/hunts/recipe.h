/* A recipe is one exact way to run a test: a spec's commands under one variant's stress. */
#pragma once

#include "core/plan/axis.h"
#include "daemon/hunts/spec.h"

struct recipe {
    struct job_source source;
    struct job_build build;
    struct job_test test;
    const char *scenario;
    json_t *stress;      /* all the settings in force */
    const char *seen_at; /* in a hunt's answer: the commit to reproduce it at */
    json_t *storage;     /* what recipe_make() allocated */
};

/* It borrows from spec, except that the caller may change test.env. Release it with recipe_clear(). */
struct recipe recipe_make(const struct hunt_spec *spec, const struct job_setup *setup);
void recipe_clear(struct recipe *recipe);
/* Borrows from object, which may be NULL. */
struct recipe recipe_decode(const json_t *object);
/* For users to see, so without the repository or carried files' content, and with a placeholder for each secret. */
json_t *recipe_encode(const struct recipe *recipe);
/* Gives spec the commands and stress of recipe, which it borrows. */
void hunt_spec_use_recipe(struct hunt_spec *spec, const struct recipe *recipe);
/* Just the stress of the recipe that recipe_make() would give. */
json_t *recipe_settings(const struct hunt_spec *spec, const struct plan_variant *variant);

/* What tells the hunted failure from others. Any member may be NULL. */
struct hit_filter {
    const char *match;
    const char *signature;            /* its key */
    const char *test_name, *job_name; /* which the key may depend on */
};

/* The shell line that replays a recipe in a clone of its repository, at commit or, for NULL, in the working
 * tree. Free with g_free(). */
char *recipe_command(const struct recipe *recipe, const char *commit, const struct hit_filter *filter,
                     int64_t runs);
