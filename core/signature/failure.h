/* One thing that went wrong, and its identity. */
#pragma once

#include "base/json.h"

enum { SIGNATURE_MAX_LINE_CHARS = 400, FAILURE_MAX_EXCERPT_BYTES = 16 << 10 };

/* The kinds of file that can each tell of one failure, the most exact first. */
enum failure_source {
    SOURCE_RESULTS = 1 << 0,
    SOURCE_STREAM = 1 << 1,   /* results as a harness prints them: TAP, go test -json */
    SOURCE_PART_LOG = 1 << 2, /* the output of one test, suite or work item */
    SOURCE_JOB_LOG = 1 << 3,
};

/* Owns its strings, except the static arch and os. All text is valid UTF-8 with secrets removed. */
struct failure {
    char *test;    /* or NULL */
    char *package; /* that of the test, where a log names it apart from the test; or NULL */
    char *rule;    /* the name of the rule that recognised it */
    char *kind;
    char *key;      /* 32 hex digits: equal exactly when the signatures are */
    char *line;     /* the signature as one readable line */
    json_t *fields; /* what key is made of: any of expression, type, message, file, frames, ... */
    json_t *files; /* source paths that the failure names, the most telling first; not part of the identity */
    /* Texts that are no part of the identity, but tell two failures of one test apart: its failed subtests and its
     * further complaints. */
    json_t *parts;
    bool infrastructure; /* the machine's or the network's fault: never hunted */
    bool fatal;          /* it ended its process */
    bool any_test;       /* a crash in the code under test, which can strike any test */
    bool weak;           /* different bugs may well share this signature, as crashes without symbols do */
    const char *arch;    /* or NULL */
    const char *os;      /* or NULL */
    json_t *stress;      /* settings that the log shows, as strings */
    char *excerpt;       /* scanning it, with the same test and as known to have failed, gives the same key */
    int64_t first_line, last_line; /* in the scanned text, from 1; 0 if no rule matched */
    unsigned sources;              /* enum failure_source: the files of its report that tell of it */
};

/* Free with g_free(). */
char *failure_key(const char *kind, json_t *fields);
void failure_free(void *failure);
/* Orders struct failure by signature and test. A report lists equal ones once. */
int failure_compare(const void *a, const void *b);
/* An excerpt without the line that only says that the run failed. Free with g_free(). */
char *failure_shown_excerpt(const char *excerpt);
/* Adds a part, unless it is there already. Past a limit, all further parts are one. */
void failure_add_part(struct failure *failure, const char *part);
void failure_take_parts(struct failure *failure, const struct failure *other);
/* A short digest of each of the parts, with a space after it. Free with g_free(). */
char *failure_digest_parts(const json_t *parts);
