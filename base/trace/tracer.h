/* Holds threads of a command at chosen places while the others run on, with ptrace.
 *
 * A tracer lives as long as its supervisor, so that line tables and the places that a test reaches are found once. The
 * supervisor does the waiting. Between tracer_fork() and tracer_end(), it passes on all that waitpid() gives, and calls
 * tracer_tend() before each sleep. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/trace/messages.h"

struct tracer;

/* What the supervisor needs to know before it sleeps. */
struct tracer_state {
    bool has_refused;         /* the run should end now */
    double held_seconds;      /* since the last call, in which a thread was held */
    double allowance_seconds; /* what tracing has cost the run so far, besides */
    double idle_seconds;      /* the longest that it may sleep */
    int descriptor;           /* to wake up for, or -1 */
};

struct tracer *tracer_new(void);
/* As fork(), for a child that will exec argv. request is a struct trace_request. If this fails, the report says why. */
pid_t tracer_fork(struct tracer *tracer, const char *request, char **argv);
void tracer_handle(struct tracer *tracer, pid_t thread, int status);
/* events is what poll() gave for the descriptor. */
struct tracer_state tracer_tend(struct tracer *tracer, int events);
/* Kills what is still traced, and writes a struct trace_report. seconds is how long the run took apart from holds. */
void tracer_end(char report[TRACE_REPORT_BYTES], struct tracer *tracer, double seconds);
