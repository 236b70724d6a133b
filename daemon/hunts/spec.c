#include "daemon/hunts/spec.h"

#include "base/random.h"
#include "daemon/hunts/hunts.h"

/* The digests in hunts.c are made from this encoding, so a change to it parts new hunts from stored ones. */
static const struct field spec_fields[] =
    FIELDS(struct hunt_spec, NESTED(source, job_source_fields), NESTED(build, job_build_fields),
           NESTED(test, job_test_fields), OPTIONAL(neighbours), OPTIONAL(isolation), OPTIONAL(listing),
           OPTIONAL(adds_stress), OPTIONAL(added_stress),
           NESTED(profile, profile_fields, .if_zero = ZERO_OMITTED), OPTIONAL(scenario), OPTIONAL(stress),
           OPTIONAL(new), OPTIONAL(old), OPTIONAL(pinned), OPTIONAL(pull_request), OPTIONAL(guess_from),
           OPTIONAL(match), OPTIONAL(keys), OPTIONAL(test_name), OPTIONAL(job_name), OPTIONAL(labels),
           OPTIONAL(build_on), minimise, measure_runs, jobs, OPTIONAL(environment), OPTIONAL(persists),
           OPTIONAL(old_pins), OPTIONAL(variable), OPTIONAL(values), OPTIONAL(descent));

struct hunt_spec hunt_spec_decode(json_t *object)
{
    struct hunt_spec spec = {.build.timeout_s = -1, .test.timeout_s = -1, .jobs = 1, .storage = json_array()};
    record_decode(&spec, spec_fields, hunt_spec_keep(&spec, object));
    return spec;
}

static void encode_timeout(json_t *command, double seconds)
{
    if (seconds < 0)
        json_object_del(command, "timeout_s");
    else
        json_object_set_new(command, "timeout_s", json_real(seconds));
}

void hunt_spec_forget_builds(struct hunt_spec *spec)
{
    char *unique = random_hex(16);
    spec->environment = hunt_spec_copy(spec, unique);
    g_free(unique);
}

void hunt_spec_encode_timeouts(json_t *object, double build_s, double test_s)
{
    encode_timeout(json_object_get(object, "build"), build_s);
    encode_timeout(json_object_get(object, "test"), test_s);
}

json_t *hunt_spec_encode(const struct hunt_spec *spec)
{
    json_t *object = record_encode(spec, spec_fields);
    hunt_spec_encode_timeouts(object, spec->build.timeout_s, spec->test.timeout_s);
    return object;
}

struct hunt_spec hunt_spec_read(struct db *db, int64_t hunt_id)
{
    struct db_result *row = db_query(db, "SELECT spec FROM hunts WHERE id = ?", hunt_id);
    json_t *stored = NULL;
    db_next(row, &stored);
    struct hunt_spec spec = hunt_spec_decode(json_incref(stored));
    db_result_free(row);
    return spec;
}

void hunt_spec_clear(struct hunt_spec *spec)
{
    json_decref(spec->storage);
    *spec = (struct hunt_spec){0};
}

json_t *hunt_spec_keep(struct hunt_spec *spec, json_t *value)
{
    json_array_append_new(spec->storage, value);
    return value;
}

const char *hunt_spec_copy(struct hunt_spec *spec, const char *text)
{
    return json_string_value(hunt_spec_keep(spec, json_text(text)));
}

const char *hunt_spec_failing_end(const struct hunt_spec *spec, enum plan_goal goal)
{
    return hunt_fails_at_old_end(goal) ? json_string_value(json_array_get(spec->old, 0)) : spec->new;
}
