#include "core/profile/combine.h"

static bool takes_options(const struct profile *profile)
{
    return profile->runtime.variable || profile->runtime.programs;
}

static int check_fit(const struct profile *so_far, const struct profile *more, struct error *err)
{
    if (takes_options(so_far) && takes_options(more))
        return error_set(err, ERR_INPUT, "the options of two runtimes cannot be combined");
    JSON_EACH (scenario, more->scenarios)
        if (profile_scenario_index(so_far, scenario_decode(scenario).name) != PLAN_NONE)
            return error_set(err, ERR_INPUT, "two scenarios are called '%s'", scenario_decode(scenario).name);
    return 0;
}

static void merge(json_t *into, json_t *more)
{
    const char *key;
    json_t *value;
    json_object_foreach (more, key, value) {
        json_t *own = json_object_get(into, key);
        if (json_equal(own, value))
            continue;
        if (json_is_array(own))
            json_array_extend(own, value);
        else if (json_is_object(own))
            merge(own, value);
        else
            json_object_set(into, key, value);
    }
}

static int add(json_t *stored, const char *name, struct error *err)
{
    json_t *addition;
    if (profile_builtin(&addition, name, err) < 0)
        return -1;
    struct profile so_far = profile_decode(stored), more = profile_decode(addition);
    int rc = check_fit(&so_far, &more, err);
    merge(stored, addition);
    json_decref(addition);
    return rc;
}

int profile_combine(json_t **out, const char *names, struct error *err)
{
    char **each = g_strsplit(names, ",", -1);
    json_t *stored = NULL;
    int rc = profile_builtin(&stored, *each ? *each : "", err);
    for (size_t i = 1; rc == 0 && each[i]; i++)
        rc = add(stored, each[i], err);
    if (rc == 0)
        *out = g_steal_pointer(&stored);
    json_decref(stored);
    g_strfreev(each);
    return rc;
}
