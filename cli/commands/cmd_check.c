#include <string.h>

#include "cli/client/ci_environment.h"
#include "cli/client/connection.h"
#include "cli/client/uploads.h"
#include "cli/output/print.h"
#include "core/issue/markdown.h"
#include "core/plural.h"

/* A summary is for people, and a CI service bounds its size. */
enum { MAX_SUMMARY_FAILURES = 100 };

static const struct option_spec options[] = {
    {"target", "BRANCH",
     "The branch that the change is for (the pull request's base, or the project's branches)"},
    {"summary", "FILE", "Add a Markdown summary to this file (GITHUB_STEP_SUMMARY)"},
    {0},
};

/* What the job's files show. */
struct job_files {
    json_t *failures, *unexplained;
    bool any_lasting; /* a failure that no retry got past */
};

static void gather(void *data, const struct cli *cli, json_t *report)
{
    struct job_files *files = data;
    JSON_EACH (failure, json_object_get(report, "failures")) {
        json_object_del(failure, "excerpt");
        json_object_set(failure, "file", json_object_get(report, "file"));
        json_array_append(files->failures, failure);
        files->any_lasting |= !json_get_bool(failure, "passed_on_retry");
    }
    JSON_EACH (line, json_object_get(report, "unexplained_lines")) {
        json_object_set(line, "file", json_object_get(report, "file"));
        json_array_append(files->unexplained, line);
    }
}

static int ask_verdicts(json_t **answer, struct cli *cli, json_t *failures, struct error *err)
{
    json_t *query = uploads_origin(cli), *body = json_pack("{s:O}", "failures", failures);
    json_object_set_new(query, "target", json_text(cli_text(cli, "target")));
    json_object_set_new(query, "base", ci_environment_base(json_get_text(query, "branch", "")));
    json_object_set_new(query, "default_branch", ci_environment_default_branch());
    int rc = cli_send(answer, cli, &(struct api_call){"POST", "/api/v1/check", query, body}, err);
    json_decref(body);
    json_decref(query);
    return rc;
}

/* Adds known, new, unexplained, unexplained_lines, ok and the headline. */
static void conclude(json_t *answer, const struct job_files *files, bool job_failed, int bad_files)
{
    const json_t *failures = json_object_get(answer, "failures");
    int known = 0;
    JSON_EACH (failure, failures)
        known += json_get_bool(failure, "known");
    int new = (int)json_array_size(failures) - known;
    size_t lines = json_array_size(files->unexplained);
    bool silent = job_failed && !files->any_lasting && !lines;
    bool unexplained = bad_files || lines || silent;
    json_t *headline = bad_files ? json_sprintf("%d of the files could not be read", bad_files)
                       : silent  ? json_string("The job failed, and nothing in its files says why")
                       : lines   ? json_sprintf("%d new failure%s, %d known, and %zu sign%s of others", new,
                                                plural(new), known, lines, plural(lines))
                       : known + new ? json_sprintf("%d new failure%s, %d known", new, plural(new), known)
                                     : json_string("No failures");
    json_object_update_new(answer,
                           json_pack("{s:i,s:i,s:b,s:O,s:b,s:o}", "known", known, "new", new, "unexplained",
                                     unexplained, "unexplained_lines", files->unexplained, "ok",
                                     !new && !unexplained, "headline", headline));
}

static void write_unexplained(FILE *file, const json_t *line)
{
    GString *entry = g_string_new("- **Unexplained**: ");
    if (*json_get_text(line, "text", "")) {
        markdown_span(entry, json_get_text(line, "text", ""));
        g_string_append(entry, " in ");
    }
    markdown_span(entry, json_get_text(line, "file", ""));
    fprintf(file, "%s: %s\n", entry->str, json_get_text(line, "reason", ""));
    g_string_free(entry, TRUE);
}

static void write_entry(FILE *file, const json_t *failure)
{
    GString *entry = g_string_new(json_get_bool(failure, "known") ? "- **Known**: " : "- **New**: ");
    markdown_span(entry, json_get_text(failure, "signature", ""));
    markdown_span(g_string_append(entry, " in "),
                  json_get_text(failure, "test", json_get_text(failure, "file", "")));
    g_string_append_printf(entry, ": %s", json_get_text(failure, "reason", ""));
    if (json_get_text(failure, "issue", NULL))
        markdown_link(g_string_append(entry, "; see "), "the issue", json_get_text(failure, "issue", NULL));
    fprintf(file, "%s\n", entry->str);
    g_string_free(entry, TRUE);
}

static int write_summary(const char *path, const json_t *answer, struct error *err)
{
    FILE *file = fopen(path, "ae");
    if (!file)
        return error_from_errno(err, "cannot write %s", path);
    fprintf(file, "\n### heisen: %s\n\n", json_get_text(answer, "headline", ""));
    size_t room = MAX_SUMMARY_FAILURES;
    JSON_EACH (line, json_object_get(answer, "unexplained_lines"))
        if (room) {
            write_unexplained(file, line);
            room--;
        }
    for (int known = 0; known <= 1; known++)
        JSON_EACH (failure, json_object_get(answer, "failures"))
            if (room && json_get_bool(failure, "known") == known) {
                write_entry(file, failure);
                room--;
            }
    return fclose(file) == 0 ? 0 : error_from_errno(err, "cannot write %s", path);
}

static void print_answer(const json_t *answer)
{
    JSON_EACH (failure, json_object_get(answer, "failures")) {
        bool known = json_get_bool(failure, "known");
        print_to(stdout, known ? INK_GREEN : INK_RED, "%-7s", known ? "known" : "NEW");
        const char *issue = json_get_text(failure, "issue", "");
        print("%s  [%s]\n       %s%s%s\n", json_get_text(failure, "signature", ""),
              json_get_text(failure, "test", json_get_text(failure, "file", "")),
              json_get_text(failure, "reason", ""), *issue ? "; see " : "", issue);
    }
    JSON_EACH (line, json_object_get(answer, "unexplained_lines")) {
        const char *text = json_get_text(line, "text", "");
        print_to(stdout, INK_RED, "%-7s", "OTHER");
        print("%s%s[%s]\n       %s\n", text, *text ? "  " : "", json_get_text(line, "file", ""),
              json_get_text(line, "reason", ""));
    }
    print("%s.\n", json_get_text(answer, "headline", ""));
}

static int run(struct cli *cli, struct error *err)
{
    /* That the job failed says nothing about any one of its files. */
    json_t *each_file = json_pack("{s:b}", "failed", false), *answer = NULL;
    struct job_files files = {json_array(), json_array()};
    int bad_files = uploads_send(cli, "/api/v1/check/file", each_file, gather, &files, err);
    int rc = bad_files < 0 ? -1 : ask_verdicts(&answer, cli, files.failures, err);
    if (rc == 0) {
        const char *summary =
            cli_text(cli, "summary") ? cli_text(cli, "summary") : g_getenv("GITHUB_STEP_SUMMARY");
        conclude(answer, &files, cli_flag(cli, "failed"), bad_files);
        (cli->json ? print_json : print_answer)(answer);
        rc = summary && *summary && write_summary(summary, answer, err) < 0 ? -1
                                                                            : !json_get_bool(answer, "ok");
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
