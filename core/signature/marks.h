/* What an audit has seen of a text, and the reckoning of it. */
#pragma once

#include "core/signature/ruleset.h"

/* At one position, marks are in this order. */
enum mark_kind {
    MARK_SPAN,      /* lines of a failure or of a test that passed, which need no other explanation */
    MARK_FAILURE,   /* one that was read */
    MARK_RUN,       /* from a harness's first line to its summary */
    MARK_SUMMARY,   /* the end of a run whose start the text does not show */
    MARK_COUNT,     /* so many failures must lie before it, or after it if its rule says `ahead` */
    MARK_ABORT,     /* a crash or a hang must lie before it */
    MARK_STOP,      /* nothing explains it */
    MARK_RECAP,     /* any failure explains it */
    MARK_ALARM,     /* must name a failed test, or lie in a span or a run */
    MARK_EXCEPTION, /* one that was taken for logging */
    MARK_ECHO,      /* a crash that was taken for another account of some failure */
    MARK_CRASH,     /* one that a pass was taken to cancel */
};

struct mark {
    enum mark_kind kind;
    int64_t position;
    int64_t end;             /* of a span or a run */
    const struct rule *rule; /* or NULL */
    char *text;              /* a quotation; for a failure, what tells it from others, or NULL */
    int64_t count, level;
    bool fatal;      /* a failure that ended its process */
    bool unfinished; /* a run */
};

/* Sorts marks, and returns an array of struct unexplained. failed_tests holds the last parts of their names. */
GPtrArray *marks_reckon(GArray *marks, const GPtrArray *failed_tests);
