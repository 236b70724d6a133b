#include "cli/client/connection.h"
#include "cli/init/repository.h"
#include "cli/init/starter.h"
#include "cli/output/print.h"
#include "daemon/common/app/projects.h"

static const struct option_spec options[] = {
    {"project", "NAME", "What to call the project (default)"},
    {"kind", "KIND", "How it is built, such as cmake or cargo; by default, what its files show"},
    {0},
};

static int write_new(const char *path, const char *text, struct error *err)
{
    FILE *file = fopen(path, "wxe");
    if (!file && errno == EEXIST)
        return error_set(err, ERR_CONFLICT, "%s is there already; name another file with --config", path);
    if (!file)
        return error_from_errno(err, "cannot write %s", path);
    bool written = fputs(text, file) >= 0;
    if (fclose(file) == 0 && written)
        return 0;
    error_format_errno(err, "cannot write %s", path);
    remove(path);
    return -1;
}

static void print_next_steps(const char *path, const char *kind, const char *project)
{
    char *absolute = g_canonicalize_filename(path, NULL), *quoted = g_shell_quote(absolute);
    if (kind)
        print("Wrote %s, with commands for %s. Check them, and then:\n\n", path, kind);
    else
        print("Wrote %s. Fill in its build and test commands, and then:\n\n", path);
    print("  export HEISEN_CONFIG=%s\n"
          "  heisen ingest%s%s --commit REV failed-job.log\n"
          "  heisen doctor\n"
          "  heisen hunt ID\n\n"
          "`heisen serve` hunts new failures by itself.\n",
          quoted, project ? " --project " : "", project ? project : "");
    g_free(quoted);
    g_free(absolute);
}

static int run(struct cli *cli, struct error *err)
{
    const char *path = cli_config_path(cli) ? cli_config_path(cli) : "heisen.yaml";
    const char *project = cli_text(cli, "project") ? cli_text(cli, "project") : PROJECT_DEFAULT;
    struct repository repository = {0};
    struct starter starter = {0};
    int rc = -1;
    if (project_check_name(project, err) == 0 && repository_describe(&repository, err) == 0 &&
        starter_compose(&starter, &repository, project, cli_text(cli, "kind"), err) == 0)
        rc = write_new(path, starter.text, err);
    if (rc == 0 && cli->json) {
        json_t *shown =
            json_pack("{s:o,s:o,s:o,s:o*,s:o,s:s,s:s?}", "repository", json_text(repository.remote), "branch",
                      json_text(repository.branch), "top", json_text(repository.top), "folder",
                      repository.folder ? json_text(repository.folder) : NULL, "file", json_text(path),
                      "project", project, "kind", starter.kind);
        print_json(shown);
        json_decref(shown);
    } else if (rc == 0) {
        print_next_steps(path, starter.kind, cli_text(cli, "project"));
    }
    g_free(starter.text);
    g_free(starter.kind);
    repository_clear(&repository);
    return rc;
}

const struct command command_init = {
    .name = "init",
    .summary = "Write a starting configuration for the repository at hand\n"
               "It goes to heisen.yaml, or the file that --config names, and never replaces one.",
    .examples = "heisen init\n"
                "heisen init --project shop --kind cmake --config ci/heisen.yaml",
    .options = {options},
    .run = run,
};
