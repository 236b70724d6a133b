#include "base/job.h"

const char *const job_status_names[] = {"done", "untestable", "absent", "refused", "host-fault", NULL};

const struct field job_file_fields[] = FIELDS(struct job_file, path, base64, executable);

const struct field job_companion_fields[] =
    FIELDS(struct job_companion, path, OPTIONAL(repository), OPTIONAL(branches), OPTIONAL(clone));

const struct field job_source_fields[] =
    FIELDS(struct job_source, OPTIONAL(repository), OPTIONAL(branches), OPTIONAL(folder), OPTIONAL(carry),
           OPTIONAL(patch_file), OPTIONAL(in_place), OPTIONAL(files), OPTIONAL(patch), OPTIONAL(commit),
           OPTIONAL(companions), OPTIONAL(pins));

const struct field job_outputs_fields[] = FIELDS(struct job_outputs, sha256, size, OPTIONAL(upload));

const struct field job_build_fields[] = FIELDS(
    struct job_build, OPTIONAL(command), OPTIONAL(env), OPTIONAL(timeout_s), OPTIONAL(outputs), OPTIONAL(key),
    OPTIONAL(maker), OPTIONAL(clean), NESTED(fetch, job_outputs_fields, .if_zero = ZERO_OMITTED));

const struct field job_pressure_fields[] =
    FIELDS(struct job_pressure, contention, nice, pin, freeze, clock_speed, clock_date);

const struct field job_pause_fields[] = FIELDS(struct job_pause, place, hold_us, OPTIONAL(which),
                                               OPTIONAL(function), OPTIONAL(path), OPTIONAL(text));

static const struct field job_exploration_fields[] = FIELDS(struct job_exploration, seed, OPTIONAL(near));

const struct field job_tracing_fields[] = FIELDS(
    struct job_tracing, OPTIONAL(pauses), NESTED(explore, job_exploration_fields, .if_zero = ZERO_OMITTED));

const struct field job_test_fields[] =
    FIELDS(struct job_test, OPTIONAL(argv), OPTIONAL(env), OPTIONAL(timeout_s), OPTIONAL(learns_timeout),
           OPTIONAL(pass_codes), OPTIONAL(collect), OPTIONAL(tests), OPTIONAL(list), OPTIONAL(host));

const struct field job_fields[] = FIELDS(
    struct job, NESTED(source, job_source_fields), NESTED(build, job_build_fields),
    NESTED(test, job_test_fields, .if_zero = ZERO_OMITTED), scenario, stress, runs, stop_at_failure, alone,
    max_seconds, OPTIONAL(id), OPTIONAL(lease), OPTIONAL(lease_ms), OPTIONAL(platform), emulated);

const struct field job_run_file_fields[] =
    FIELDS(struct job_run_file, name, OPTIONAL(base64), OPTIONAL(size));

static const struct field job_run_fields[] =
    FIELDS(struct job_run, exit_code, NULLABLE(signal), timed_out, seconds, output, files,
           OPTIONAL(skipped_files), OPTIONAL(pauses), OPTIONAL(held_seconds));

const struct field job_listing_fields[] = FIELDS(struct job_listing, names, OPTIONAL(problem));

const struct field cached_build_fields[] = FIELDS(struct cached_build, key, commit);

const struct field job_result_fields[] =
    FIELDS(struct job_result, ENUM(status, job_status_names), OPTIONAL(message), OPTIONAL(stopped), built,
           OPTIONAL(clean), build_seconds, prepare_seconds, OPTIONAL(wait_seconds), passes, pass_seconds,
           OPTIONAL(first_pass), OPTIONAL(unsupported), OPTIONAL(listing), OPTIONAL(later_passes), failures,
           OPTIONAL(reached), NESTED(outputs, job_outputs_fields, .if_zero = ZERO_OMITTED), builds,
           concurrency, lease);

const struct field offered_platform_fields[] = FIELDS(struct offered_platform, name, emulated);

const struct field lease_request_fields[] = FIELDS(struct lease_request, protocol, worker, host, slot, slots,
                                                   platforms, labels, can_build, builds, wait_ms);

struct job job_decode(const json_t *object)
{
    struct job job = {.runs = 1, .builds_only = !json_is_object(json_object_get(object, "test"))};
    record_decode(&job, job_fields, object);
    return job;
}

struct job_run job_run_decode(const json_t *object)
{
    struct job_run run = {.exit_code = -1, .output = ""};
    record_decode(&run, job_run_fields, object);
    return run;
}

struct job_result job_result_decode(const json_t *object)
{
    struct job_result result = {.lease = "", .status = JOB_UNKNOWN, .concurrency = 1};
    record_decode(&result, job_result_fields, object);
    return result;
}

struct lease_request lease_request_decode(const json_t *object)
{
    struct lease_request request = {.worker = "", .host = "", .slots = 1, .can_build = true};
    record_decode(&request, lease_request_fields, object);
    return request;
}

json_t *job_run_encode(const struct job_run *run)
{
    json_t *object = record_encode(run, job_run_fields);
    if (run->exit_code == -1)
        json_object_set_new(object, "exit_code", json_null());
    return object;
}

struct job_companion job_companion_decode(const json_t *object)
{
    struct job_companion companion = {"", ""};
    record_decode(&companion, job_companion_fields, object);
    return companion;
}

struct job_companion job_companion_find(const struct job_source *source, const char *path)
{
    JSON_EACH (item, source->companions)
        if (g_str_equal(job_companion_decode(item).path, path))
            return job_companion_decode(item);
    return (struct job_companion){0};
}
