#include "base/job.h"

const char *const job_status_names[] = {"done", "untestable", "absent", "refused", "host-fault", NULL};

const struct field job_file_fields[] = {
    FIELD(struct job_file, path),
    FIELD(struct job_file, base64),
    FIELD(struct job_file, executable),
    {0},
};

const struct field job_source_fields[] = {
    FIELD(struct job_source, repository, .if_zero = ZERO_OMITTED),
    FIELD(struct job_source, branches, .if_zero = ZERO_OMITTED),
    FIELD(struct job_source, folder, .if_zero = ZERO_OMITTED),
    FIELD(struct job_source, carry, .if_zero = ZERO_OMITTED),
    FIELD(struct job_source, patch_file, .if_zero = ZERO_OMITTED),
    FIELD(struct job_source, in_place, .if_zero = ZERO_OMITTED),
    FIELD(struct job_source, files, .if_zero = ZERO_OMITTED),
    FIELD(struct job_source, patch, .if_zero = ZERO_OMITTED),
    FIELD(struct job_source, commit, .if_zero = ZERO_OMITTED),
    {0},
};

const struct field job_outputs_fields[] = {
    FIELD(struct job_outputs, sha256),
    FIELD(struct job_outputs, size),
    FIELD(struct job_outputs, upload, .if_zero = ZERO_OMITTED),
    {0},
};

const struct field job_build_fields[] = {
    FIELD(struct job_build, command, .if_zero = ZERO_OMITTED),
    FIELD(struct job_build, env, .if_zero = ZERO_OMITTED),
    FIELD(struct job_build, timeout_s, .if_zero = ZERO_OMITTED),
    FIELD(struct job_build, outputs, .if_zero = ZERO_OMITTED),
    FIELD(struct job_build, key, .if_zero = ZERO_OMITTED),
    FIELD_RECORD(struct job_build, fetch, job_outputs_fields, .if_zero = ZERO_OMITTED),
    {0},
};

const struct field job_pressure_fields[] = {
    FIELD(struct job_pressure, contention),
    FIELD(struct job_pressure, nice),
    FIELD(struct job_pressure, pin),
    {0},
};

const struct field job_test_fields[] = {
    FIELD(struct job_test, argv, .if_zero = ZERO_OMITTED),
    FIELD(struct job_test, env, .if_zero = ZERO_OMITTED),
    FIELD(struct job_test, timeout_s, .if_zero = ZERO_OMITTED),
    FIELD(struct job_test, pass_codes, .if_zero = ZERO_OMITTED),
    FIELD(struct job_test, collect, .if_zero = ZERO_OMITTED),
    FIELD(struct job_test, host, .if_zero = ZERO_OMITTED),
    {0},
};

const struct field job_fields[] = {
    FIELD_RECORD(struct job, source, job_source_fields),
    FIELD_RECORD(struct job, build, job_build_fields),
    FIELD_RECORD(struct job, test, job_test_fields, .if_zero = ZERO_OMITTED),
    FIELD(struct job, scenario),
    FIELD(struct job, stress),
    FIELD(struct job, runs),
    FIELD(struct job, stop_at_failure),
    FIELD(struct job, alone),
    FIELD(struct job, max_seconds),
    FIELD(struct job, id, .if_zero = ZERO_OMITTED),
    FIELD(struct job, lease, .if_zero = ZERO_OMITTED),
    FIELD(struct job, lease_ms, .if_zero = ZERO_OMITTED),
    FIELD(struct job, platform, .if_zero = ZERO_OMITTED),
    FIELD(struct job, emulated),
    {0},
};

const struct field job_run_file_fields[] = {
    FIELD(struct job_run_file, name),
    FIELD(struct job_run_file, base64, .if_zero = ZERO_OMITTED),
    FIELD(struct job_run_file, size, .if_zero = ZERO_OMITTED),
    {0},
};

static const struct field job_run_fields[] = {
    FIELD(struct job_run, exit_code),
    FIELD(struct job_run, signal, .if_zero = ZERO_NULL),
    FIELD(struct job_run, timed_out),
    FIELD(struct job_run, seconds),
    FIELD(struct job_run, output),
    FIELD(struct job_run, files),
    FIELD(struct job_run, skipped_files, .if_zero = ZERO_OMITTED),
    {0},
};

const struct field cached_build_fields[] = {
    FIELD(struct cached_build, key),
    FIELD(struct cached_build, commit),
    {0},
};

const struct field job_result_fields[] = {
    FIELD_ENUM(struct job_result, status, job_status_names),
    FIELD(struct job_result, message, .if_zero = ZERO_OMITTED),
    FIELD(struct job_result, stopped, .if_zero = ZERO_OMITTED),
    FIELD(struct job_result, built),
    FIELD(struct job_result, build_seconds),
    FIELD(struct job_result, prepare_seconds),
    FIELD(struct job_result, wait_seconds, .if_zero = ZERO_OMITTED),
    FIELD(struct job_result, passes),
    FIELD(struct job_result, pass_seconds),
    FIELD(struct job_result, first_pass, .if_zero = ZERO_OMITTED),
    FIELD(struct job_result, failures),
    FIELD_RECORD(struct job_result, outputs, job_outputs_fields, .if_zero = ZERO_OMITTED),
    FIELD(struct job_result, builds),
    FIELD(struct job_result, concurrency),
    FIELD(struct job_result, lease),
    {0},
};

const struct field offered_platform_fields[] = {
    FIELD(struct offered_platform, name),
    FIELD(struct offered_platform, emulated),
    {0},
};

const struct field lease_request_fields[] = {
    FIELD(struct lease_request, worker),    FIELD(struct lease_request, host),
    FIELD(struct lease_request, slot),      FIELD(struct lease_request, slots),
    FIELD(struct lease_request, platforms), FIELD(struct lease_request, labels),
    FIELD(struct lease_request, can_build), FIELD(struct lease_request, builds),
    FIELD(struct lease_request, wait_ms),   {0},
};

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
    if (run->exit_code < 0)
        json_object_set_new(object, "exit_code", json_null());
    return object;
}
