/* What the daemon and a worker say to each other. docs/worker-protocol.md explains each member.
 *
 * The structs borrow their text and JSON (see record.h). Lists and maps stay JSON, with their shape beside them.
 * A member that is zero or NULL is absent from the JSON, unless the protocol always has it. */
#pragma once

#include "base/record.h"

/* A file that is written over the checkout. */
struct job_file {
    const char *path, *base64;
    bool executable;
};

/* Another repository, which is checked out inside the project's. */
struct job_companion {
    const char *path, *repository;
    json_t *branches;
    const char *clone; /* where the user has it, if not at that path; only shown */
};

struct job_source {
    const char *repository, *commit;
    json_t *branches;     /* globs */
    const char *in_place; /* instead of a repository: a folder to use as it stands */
    const char *folder;   /* where commands run, from the top of the checkout */
    json_t *files;        /* of struct job_file */
    const char *patch;    /* in base64 */
    /* The paths that the user gave for files and patch. They are only shown; a worker ignores them. */
    json_t *carry;
    const char *patch_file;
    json_t *companions; /* of struct job_companion */
    json_t *pins;       /* from the path of a companion, or of a submodule to move, to its commit */
};

/* A build's outputs, packed into one file. */
struct job_outputs {
    const char *sha256;
    int64_t size;
    const char *upload; /* only in a result */
};

struct job_build {
    const char *key;
    const char *command; /* a shell line */
    json_t *env;         /* names to values; null unsets */
    double timeout_s;
    json_t *outputs; /* globs */
    struct job_outputs fetch;
    const char *maker; /* is noted with a build that this job makes */
    bool clean;        /* only a build from clean will do, and with a maker only one of that maker's */
};

struct job_pressure {
    int contention; /* busy threads for each core */
    int nice;
    bool pin;
    int64_t freeze;     /* the seed of the freezes, or 0 */
    int clock_speed;    /* how many times as fast the clock goes */
    int64_t clock_date; /* the seed of the moment at which it starts, or 0 */
};

enum { PAUSE_ALL_ARRIVALS = -1 };

/* Holds a thread that reaches a place, while the others run on. */
struct job_pause {
    const char *place; /* FILE:LINE, FUNCTION() or syscall:NAME; it has no comma, address or absolute path */
    int64_t hold_us;
    int which; /* the arrival that is held, counted from 0; or PAUSE_ALL_ARRIVALS */
    /* Only in a result, and only where they are known. */
    const char *function;
    const char *path, *text; /* the file, from the top of the checkout, and its line */
};

/* Draws further pauses for each run. */
struct job_exploration {
    int64_t seed; /* 0 for no exploring */
    json_t *near; /* hints, the best first: FILE, FILE:LINE or FUNCTION() */
};

/* The members of a test's host that need a tracer. */
struct job_tracing {
    json_t *pauses; /* of struct job_pause */
    struct job_exploration explore;
};

struct job_test {
    json_t *argv; /* words */
    json_t *env;  /* as in a build */
    double timeout_s;
    bool learns_timeout; /* the worker may shorten it, from what passing runs take */
    json_t *pass_codes;  /* integers */
    json_t *collect;     /* globs */
    json_t *tests;       /* names, for the file that HEISEN_TESTS names */
    json_t *list;        /* words that print the names of all tests, to run once */
    json_t *host;        /* the members of struct job_pressure and struct job_tracing that were set */
};

struct job {
    int64_t id;
    const char *lease;
    int64_t lease_ms;
    const char *platform;
    bool emulated;
    struct job_source source;
    struct job_build build;
    struct job_test test;
    bool builds_only; /* set by job_decode() if there is no test */
    /* What the daemon files the runs under; a worker ignores them. */
    const char *scenario;
    json_t *stress; /* settings */
    int64_t runs;
    bool stop_at_failure, alone;
    double max_seconds;
};

/* A file that a run wrote. One that was too large to send has a size and no base64. */
struct job_run_file {
    const char *name, *base64;
    int64_t size;
};

struct job_run {
    int exit_code; /* -1 if it did not exit; less for the status of a crash on Windows */
    int signal;
    bool timed_out;
    double seconds;
    const char *output;
    json_t *files, *skipped_files; /* of struct job_run_file */
    json_t *pauses;      /* of struct job_pause: those that held a thread, given or drawn, in that order */
    double held_seconds; /* the part of seconds in which some thread was held */
};

/* What a test's list command printed. */
struct job_listing {
    json_t *names;
    const char *problem; /* why there are none, or NULL */
};

/* A build in a worker's cache. */
struct cached_build {
    const char *key, *commit;
};

enum job_status { JOB_UNKNOWN = -1, JOB_DONE, JOB_UNTESTABLE, JOB_ABSENT, JOB_REFUSED, JOB_HOST_FAULT };
extern const char *const job_status_names[];

struct job_result {
    const char *lease;
    enum job_status status;
    const char *message;
    bool stopped, built;
    bool clean; /* the build would have done for a job that asks for a clean one */
    double build_seconds, prepare_seconds, wait_seconds;
    int concurrency;
    int64_t passes;
    double pass_seconds;
    json_t *first_pass; /* a struct job_run */
    json_t
        *later_passes; /* of struct job_run: the other passes that left files, which may tell of a failure */
    json_t *failures;  /* of struct job_run */
    json_t *reached;   /* for each given pause, the number of runs in which it held a thread */
    bool unsupported;  /* the status is untestable because a setting cannot take effect; message says why */
    json_t *listing;   /* a struct job_listing */
    struct job_outputs outputs;
    json_t *builds; /* of struct cached_build */
};

struct offered_platform {
    const char *name;
    bool emulated;
};

/* Rises when a worker that ignored a new member of a job would give a false result. */
enum { JOB_PROTOCOL = 2 };

struct lease_request {
    int protocol; /* the JOB_PROTOCOL that the worker was built with */
    const char *worker, *host;
    int slot, slots;
    json_t *platforms; /* of struct offered_platform */
    json_t *labels;    /* strings */
    bool can_build;
    json_t *builds; /* of struct cached_build */
    int64_t wait_ms;
};

/* For record_encode(), record_decode() and NESTED(). */
extern const struct field job_file_fields[], job_companion_fields[], job_source_fields[],
    job_outputs_fields[], job_build_fields[], job_pressure_fields[], job_pause_fields[], job_tracing_fields[],
    job_test_fields[], job_fields[], job_run_file_fields[], job_listing_fields[], cached_build_fields[],
    job_result_fields[], offered_platform_fields[], lease_request_fields[];

/* These decode with the protocol's defaults. The object may be NULL. */
struct job job_decode(const json_t *object);
struct job_run job_run_decode(const json_t *object);
struct job_result job_result_decode(const json_t *object);
struct lease_request lease_request_decode(const json_t *object);

json_t *job_run_encode(const struct job_run *run);
/* Its path is NULL if there is none there. */
struct job_companion job_companion_find(const struct job_source *source, const char *path);
struct job_companion job_companion_decode(const json_t *object);
