/* The process that starts and watches a runner's commands. It adopts their orphans, so it knows at no cost
 * whether a command left anything behind, and it outlives a killed worker for long enough to clean up.
 *
 * It is a fresh start of the program itself, in a mode that never reaches main(). The two sides take turns on a
 * socket: a command goes one way, and its report comes back. Closing the socket ends the supervisor. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/process/sandbox.h"
#include "base/protocol.h"
#include "base/trace/messages.h"

/* Everything is borrowed. */
struct process_spec {
    char **argv, **env;
    const char *folder;      /* NULL for ours */
    const char *stdout_path; /* NULL to keep it with standard error */
    double timeout_s;        /* 0 for none */
    int nice;
    bool pinned; /* to cores */
    cpu_set_t cores;
    bool sandboxed;            /* see runner_open_sandbox() */
    uint32_t freeze_seed;      /* 0 for no freezes; see freezer.h */
    bool has_faketime;         /* env preloads libfaketime */
    const char *trace_request; /* NULL unless it is to be traced; see tracer.h */
};

struct outcome {
    int exit_code; /* -1 if it did not exit */
    int signal;
    bool timed_out;
    bool was_terminated; /* all of our processes got SIGTERM, which it may have caught */
    int start_errno;     /* why it never started */
    int freeze_errno;    /* why it could not be frozen */
    double seconds;
    double held_seconds; /* the part of seconds that does not count towards the timeout */
    int64_t peak_bytes;  /* in memory, of its largest process */
};

enum {
    OUTPUT_HEAD_BYTES = PROTOCOL_MAX_OUTPUT_BYTES / 4,
    OUTPUT_TAIL_BYTES =
        PROTOCOL_MAX_OUTPUT_BYTES - OUTPUT_HEAD_BYTES - 64, /* room to say what was left out */
};

struct supervisor_report {
    struct outcome outcome;
    bool killed; /* by supervisor_kill() */
    uint64_t output_bytes;
    size_t trace_bytes;
    char output[OUTPUT_HEAD_BYTES + OUTPUT_TAIL_BYTES]; /* the tail is a ring */
    char trace[TRACE_REPORT_BYTES];
};

struct supervisor {
    pid_t pid;     /* 0 unless it is running */
    int socket;    /* becomes readable when a report is ready */
    uint32_t mark; /* of its commands, for kill_tree() */
};

int supervisor_start(struct supervisor *supervisor, struct error *err);
int supervisor_start_in_sandbox(struct supervisor *supervisor, const struct sandbox_spec *spec,
                                struct error *err);
/* Between commands. Returns 0 or an errno. */
int supervisor_mount(const struct supervisor *supervisor, const struct overlay *overlay);
/* Accepts one that is not running. */
void supervisor_stop(struct supervisor *supervisor);
/* These two return false if the supervisor has died. */
bool supervisor_send(const struct supervisor *supervisor, const struct process_spec *command);
bool supervisor_receive(struct supervisor_report *report, const struct supervisor *supervisor);
/* Ends the command early. Its report still follows. */
void supervisor_kill(const struct supervisor *supervisor);
