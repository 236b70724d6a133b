#include <string.h>

#include "cli/client/ci_environment.h"
#include "cli/client/connection.h"
#include "cli/client/uploads.h"
#include "cli/output/print.h"
#include "core/issue/markdown.h"
#include "core/plural.h"
#include "daemon/intake/reports/explain.h"

/* A summary is for people, and a CI service bounds its size. */
enum { MAX_SUMMARY_FAILURES = 100 };

static const struct option_spec options[] = {
    {"target", "BRANCH",
     "The branch that the change is for (the pull request's base, or the project's branches)"},
    {"summary", "FILE", "Add a Markdown summary to this file (GITHUB_STEP_SUMMARY)"},
    {0},
};

/* What the job's files show. */
struct checked_files {
    json_t *failures, *unexplained;
    bool any_lasting; /* a failure that no retry got past */
};

static void gather(void *data, const struct cli *cli, json_t *report)
{
    struct checked_files *files = data;
    json_t *file = json_object_get(report, "file");
    JSON_EACH (failure, json_object_get(report, "failures")) {
        json_object_del(failure, "excerpt");
        json_object_set(failure, "file", file);
        json_array_append(files->failures, failure);
        files->any_lasting |= !explained_failure_decode(failure).passed_on_retry;
    }
    JSON_EACH (line, json_object_get(report, "unexplained_lines")) {
        json_object_set(line, "file", file);
        json_array_append(files->unexplained, line);
    }
}

static int ask_verdicts(json_t **answer, struct cli *cli, json_t *failures, struct error *err)
{
    json_t *query = uploads_origin(cli), *body = json_pack("{s:O}", "failures", failures);
    json_object_set_new(query, "target", json_text(cli_text(cli, "target")));
    const char *branch = json_get_text(query, "branch", "");
    json_object_set_new(query, "base", ci_environment_base(branch));
    /* Opening the repository to ask takes as long as the rest of a check. */
    if (!cli_text(cli, "target") && (*branch || json_get_bool(query, "pull_request")))
        json_object_set_new(query, "default_branch", ci_environment_default_branch());
    int rc = cli_send(answer, cli, &(struct api_call){"POST", "/api/v1/check", query, body}, err);
    json_decref(body);
    json_decref(query);
    return rc;
}

/* The daemon's verdicts, and what follows from them. */
struct conclusion {
    const json_t *failures, *unexplained_lines;
    int known, new;
    int quarantined; /* of the known ones */
    bool unexplained, ok;
    const char *headline;
};

static const struct field conclusion_fields[] = FIELDS(struct conclusion, failures, known, new, quarantined,
                                                       unexplained, unexplained_lines, ok, headline);

/* Free its headline with g_free(). */
static struct conclusion conclude(const json_t *failures, const struct checked_files *files, bool job_failed,
                                  int bad_files)
{
    int known = 0, quarantined = 0;
    JSON_EACH (failure, failures) {
        known += explained_failure_decode(failure).known;
        quarantined += explained_failure_decode(failure).quarantine != NULL;
    }
    int new = (int)json_array_size(failures) - known;
    size_t lines = json_array_size(files->unexplained);
    bool silent = job_failed && !files->any_lasting && !lines, unexplained = bad_files || lines || silent;
    char *headline = bad_files ? g_strdup_printf("%d of the files could not be read", bad_files)
                     : silent  ? g_strdup("The job failed, and nothing in its files says why")
                     : lines   ? g_strdup_printf("%d new failure%s, %d known, and %zu sign%s of others", new,
                                                 plural(new), known, lines, plural(lines))
                     : known + new ? g_strdup_printf("%d new failure%s, %d known", new, plural(new), known)
                                   : g_strdup("No failures");
    if (quarantined && !unexplained) {
        char *counts = headline;
        headline = g_strdup_printf("%s (%d by quarantine)", counts, quarantined);
        g_free(counts);
    }
    return (struct conclusion){failures,    files->unexplained,   known,   new, quarantined,
                               unexplained, !new && !unexplained, headline};
}

static void append_unexplained(GString *summary, struct unexplained_line line)
{
    g_string_append(summary, "- **Unexplained**: ");
    if (*line.text) {
        markdown_span(summary, line.text);
        g_string_append(summary, " in ");
    }
    markdown_span(summary, line.file);
    g_string_append_printf(summary, ": %s\n", line.reason);
}

static void append_failure(GString *summary, const struct explained_failure *failure)
{
    g_string_append_printf(summary, "- **%s**: ",
                           failure->quarantine ? "Quarantined"
                           : failure->known    ? "Known"
                                               : "New");
    markdown_span(summary, failure->signature);
    markdown_span(g_string_append(summary, " in "), failure->test ? failure->test : failure->file);
    /* A reason may quote the log, or a person. */
    const char *quoted = strchrnul(failure->reason, '"');
    g_string_append_len(g_string_append(summary, ": "), failure->reason, quoted - failure->reason);
    if (*quoted)
        markdown_span(summary, quoted);
    if (failure->issue)
        markdown_link(g_string_append(summary, "; see "), "the issue", failure->issue);
    g_string_append_c(summary, '\n');
}

static int write_summary(const char *path, const struct conclusion *conclusion, struct error *err)
{
    FILE *file = fopen(path, "ae");
    if (!file)
        return error_from_errno(err, "cannot write %s", path);
    GString *entries = g_string_new(NULL);
    int room = MAX_SUMMARY_FAILURES;
    JSON_EACH (line, conclusion->unexplained_lines)
        if (room-- > 0)
            append_unexplained(entries, unexplained_line_decode(line));
    for (int known = 0; known <= 1; known++)
        JSON_EACH (item, conclusion->failures) {
            struct explained_failure failure = explained_failure_decode(item);
            if (failure.known == known && room-- > 0)
                append_failure(entries, &failure);
        }
    fprintf(file, "\n### heisen: %s\n\n%s", conclusion->headline, entries->str);
    g_string_free(entries, TRUE);
    return fclose(file) == 0 ? 0 : error_from_errno(err, "cannot write %s", path);
}

static void print_conclusion(const struct conclusion *conclusion)
{
    JSON_EACH (item, conclusion->failures) {
        struct explained_failure failure = explained_failure_decode(item);
        print_to(stdout,
                 failure.quarantine ? INK_YELLOW
                 : failure.known    ? INK_GREEN
                                    : INK_RED,
                 "%-7s", failure.known ? "known" : "NEW");
        print("%s  [%s]\n       %s%s%s\n", failure.signature, failure.test ? failure.test : failure.file,
              failure.reason, failure.issue ? "; see " : "", failure.issue ? failure.issue : "");
    }
    JSON_EACH (item, conclusion->unexplained_lines) {
        struct unexplained_line line = unexplained_line_decode(item);
        print_to(stdout, INK_RED, "%-7s", "OTHER");
        print("%s%s[%s]\n       %s\n", line.text, *line.text ? "  " : "", line.file, line.reason);
    }
    print("%s.\n", conclusion->headline);
}

/* The exit status, or -1. */
static int report_conclusion(const struct cli *cli, const struct conclusion *conclusion, struct error *err)
{
    const char *summary =
        cli_text(cli, "summary") ? cli_text(cli, "summary") : g_getenv("GITHUB_STEP_SUMMARY");
    if (cli->json) {
        json_t *encoded = record_encode(conclusion, conclusion_fields);
        print_json(encoded);
        json_decref(encoded);
    } else {
        print_conclusion(conclusion);
    }
    return summary && *summary && write_summary(summary, conclusion, err) < 0 ? -1 : !conclusion->ok;
}

static int run(struct cli *cli, struct error *err)
{
    /* That the job failed says nothing about any one of its files. */
    json_t *each_file = json_pack("{s:b}", "failed", false), *answer = NULL;
    struct checked_files files = {json_array(), json_array()};
    int bad_files = uploads_send(cli, "/api/v1/check/file", each_file, gather, &files, err);
    int rc = bad_files < 0 ? -1 : ask_verdicts(&answer, cli, files.failures, err);
    if (rc == 0) {
        struct conclusion conclusion =
            conclude(json_object_get(answer, "failures"), &files, cli_flag(cli, "failed"), bad_files);
        rc = report_conclusion(cli, &conclusion, err);
        g_free((char *)conclusion.headline);
    }
    json_decref(answer);
    json_decref(files.failures);
    json_decref(files.unexplained);
    json_decref(each_file);
    return rc;
}

const struct command command_check = {
    .name = "check",
    .usage = "FILE|DIR|-...",
    .summary =
        "Say which of a job's failures are known flakes; exit with 1 if any is new\n"
        "So does anything else in the files that says \"failed\" and, with --failed, files that show no failure. "
        "Nothing is stored.",
    .examples = "make check > test.log 2>&1 || heisen check --failed test.log",
    .options = {options, origin_options, upload_options},
    .least_arguments = 1,
    .most_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
