#include "daemon/intake/reports/explained.h"

const struct field explained_failure_fields[] = {
    FIELD(struct explained_failure, test),
    FIELD(struct explained_failure, package),
    FIELD(struct explained_failure, cluster),
    FIELD(struct explained_failure, signature),
    FIELD(struct explained_failure, key),
    FIELD(struct explained_failure, kind),
    FIELD(struct explained_failure, rule),
    FIELD(struct explained_failure, lines),
    FIELD(struct explained_failure, fields),
    FIELD(struct explained_failure, parts, .if_zero = ZERO_OMITTED),
    FIELD(struct explained_failure, weak),
    FIELD(struct explained_failure, any_test),
    FIELD(struct explained_failure, infrastructure),
    FIELD(struct explained_failure, platform),
    FIELD(struct explained_failure, arch),
    FIELD(struct explained_failure, stress),
    FIELD(struct explained_failure, passed),
    FIELD(struct explained_failure, failed),
    FIELD(struct explained_failure, passed_on_retry),
    FIELD(struct explained_failure, excerpt),
    FIELD(struct explained_failure, file, .if_zero = ZERO_OMITTED),
    FIELD(struct explained_failure, reason, .if_zero = ZERO_OMITTED),
    FIELD(struct explained_failure, issue, .if_zero = ZERO_OMITTED),
    FIELD(struct explained_failure, known, .if_zero = ZERO_OMITTED),
    {0},
};

const struct field unexplained_line_fields[] = {
    FIELD(struct unexplained_line, text),
    FIELD(struct unexplained_line, reason),
    FIELD(struct unexplained_line, file, .if_zero = ZERO_OMITTED),
    {0},
};

struct explained_failure explained_failure_decode(const json_t *object)
{
    struct explained_failure failure = {
        .signature = "", .key = "", .excerpt = "", .failed = 1, .file = "", .reason = ""};
    record_decode(&failure, explained_failure_fields, object);
    return failure;
}

struct unexplained_line unexplained_line_decode(const json_t *object)
{
    struct unexplained_line line = {"", "", ""};
    record_decode(&line, unexplained_line_fields, object);
    return line;
}
