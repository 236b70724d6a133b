/* A real worker and a real repository, with a daemon in memory that hands out the jobs a test gives it. */
#pragma once

#include "tests/unit/check.h"
#include "worker/worker.h"

struct rig {
    struct api_client client;
    char *dir; /* holds repo/ and cache/; commands see it as $RIG */
    char *repo;
    struct worker_options options; /* may be changed until the first job */
    struct worker *worker;

    GMutex mutex; /* guards the rest */
    json_t *queue, *results, *last_lease;
    GBytes *upload;
    int next_id, renewals, refusals, leaves;
    bool wants_stop;
    enum error_code failure; /* of every call, unless 0 */
};

/* cmocka fixtures. */
int rig_setup(void **state);
int rig_teardown(void **state);
#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)

/* Runs a shell line in the repository, which must work. Its output, less the last newline, lasts for the
 * test. */
const char *rig_shell(struct rig *rig, const char *line);
/* Commits whatever the line changes, and gives the commit. */
const char *rig_commit(struct rig *rig, const char *line);
/* Waits until a shell line works. */
void rig_await(struct rig *rig, const char *line);
void rig_await_count(struct rig *rig, const int *count, int least);

/* A job to run a shell line once at commit. extra, which is JSON with ` for ", is merged in; it may be NULL.
 * Jobs and results last for the test. */
json_t *rig_job(struct rig *rig, const char *commit, const char *line, const char *extra);
void rig_start(struct rig *rig);
void rig_stop(struct rig *rig);
/* Queues the job, and starts the worker if need be. */
int rig_submit(struct rig *rig, json_t *job);
json_t *rig_result(struct rig *rig, int id);
/* Both, and checks the status. */
json_t *rig_do(struct rig *rig, json_t *job, const char *status);
/* What a job printed in its first pass, less the last newline. */
const char *rig_output(struct rig *rig, json_t *job);
void rig_set_failure(struct rig *rig, enum error_code failure);
