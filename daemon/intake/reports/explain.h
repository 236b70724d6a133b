/* What `explain` and `check` say of a file, as it travels between the daemon and the command. */
#pragma once

#include "base/record.h"
#include "daemon/intake/reports/intake.h"

/* Most members are as in struct failure. */
struct explained_failure {
    const char *test, *package, *cluster, *signature, *key, *kind, *rule, *platform, *arch, *excerpt;
    const json_t *lines; /* the first and the last */
    const json_t *fields, *parts, *stress;
    bool weak, any_test, infrastructure;
    int64_t passed, failed; /* how often its test did, in its file */
    bool passed_on_retry;
    /* Added by a check. */
    const char *file, *reason, *issue;
    bool known;
    const json_t *quarantine; /* if that is why it is known */
};

/* As struct unexplained. */
struct unexplained_line {
    const char *text, *reason, *file;
};

extern const struct field explained_failure_fields[], unexplained_line_fields[];

/* These borrow from object. */
struct explained_failure explained_failure_decode(const json_t *object);
struct unexplained_line unexplained_line_decode(const json_t *object);

/* Reads a file as ingest would, stores nothing, and says how each failure was recognised and which cluster, if any,
 * it would join. */
int explain_report(json_t **reply, struct app *app, const struct report_origin *origin, FILE *input,
                   struct error *err);
