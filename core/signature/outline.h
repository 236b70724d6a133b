/* The tests in a passage and the lines that belong to each, found from the shape of its lines alone. */
#pragma once

#include "core/signature/scanner.h"
#include "core/signature/window.h"

enum line_mark {
    LINE_PLAIN,
    LINE_STARTED,
    LINE_PASSED, /* or skipped */
    LINE_FAILED,
    LINE_SOME_PASSED,
    LINE_ALL_PASSED,
    LINE_SOME_FAILED,
};

struct outline_test {
    char *name;
    char *package;          /* or NULL */
    unsigned id;            /* the owner of its lines */
    enum line_mark outcome; /* LINE_STARTED if it has none, or is only a group of tests */
    int first;              /* the first line that names it */
    int heading;            /* the verdict that names it best, or else its latest start */
};

struct outline_line {
    enum line_mark mark;
    struct outline_test *test;   /* that it names, or that printed it; or NULL */
    size_t name_start, name_end; /* where a start or a verdict has the name */
    size_t said;                 /* where a verdict goes on to give the trouble, or 0 */
    int list;       /* the line that makes it a verdict, such as a list's heading, from 1; or 0 */
    unsigned shape; /* equal for lines that differ only in name, verdict and numbers */
    bool doubtful;  /* its words are a verdict only if other lines bear that out */
    bool numbered;  /* it heads an entry in a list, which may be one of failures */
    bool prose;     /* it is a plain sentence that ends in its verdict's word */
    bool package;   /* it is a verdict on the package of the tests before it */
    bool backed;    /* tests start or pass in lines of its shape */
};

struct outline {
    struct outline_line *lines; /* by the window's numbers */
    int count;
    GPtrArray *tests; /* struct outline_test */
};

/* How far to go for the name of a failed test, if no line is plainly a verdict. */
enum outline_reach {
    REACH_VERDICTS,
    REACH_LISTS, /* lists of failed tests, odd words among passes, and verdicts without a name */
    REACH_LOOSE, /* and then any line that has a word of failure beside a name */
};

/* Reads the window from its line 0 on, and gives each of its lines an owner. failed says that the run is known to have
 * failed. */
void outline_read(struct outline *outline, struct window *window, const struct scan_context *context,
                  enum outline_reach reach, bool failed);
void outline_clear(struct outline *outline);
