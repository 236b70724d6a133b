#include "daemon/intake/reports/explained.h"

const struct field explained_failure_fields[] =
    FIELDS(struct explained_failure, test, package, cluster, signature, key, kind, rule, lines, fields,
           OPTIONAL(parts), weak, any_test, infrastructure, platform, arch, stress, passed, failed,
           passed_on_retry, excerpt, OPTIONAL(file), OPTIONAL(reason), OPTIONAL(issue), OPTIONAL(known));

const struct field unexplained_line_fields[] = FIELDS(struct unexplained_line, text, reason, OPTIONAL(file));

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
