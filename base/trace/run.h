/* The state of one traced run, which tracer.c, stops.c and holds.c share. */
#pragma once

#include "base/trace/clock.h"

struct run {
    struct pauses pauses;
    struct breakpoints breakpoints;
    struct threads threads;
    int call_stops;

    GPtrArray *held; /* of threads, in the order of their arrival */
    struct hold_clock clock;
    /* Processes may share memory without our knowing, so only one thread steps at a time. */
    struct thread *stepper;
    struct step step;
    uint64_t stepper_mask;

    const char *refusal; /* why the run cannot go on */
    const char *doubt;   /* why a failure of this run may be our doing */
};
