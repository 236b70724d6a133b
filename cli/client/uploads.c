#include "cli/client/uploads.h"

#include <string.h>

#include "cli/client/ci_environment.h"
#include "cli/client/connection.h"
#include "cli/client/revision.h"
#include "cli/client/walk.h"
#include "cli/output/print.h"
#include "daemon/common/git/repo.h"

const struct option_spec origin_options[] = {
    {"project", "NAME", "The project (default)"},
    {"commit", "REV", "The commit that was tested"},
    {"branch", "NAME", "Its branch"},
    {"job", "NAME", "The CI job"},
    {"run", "ID", "The CI run"},
    {"attempt", "N", "Which attempt of the run"},
    {"url", "URL", "Where people can see the job"},
    {"arch", "ARCH", "x86-64, x86, arm or arm64; by default, what the log says"},
    {"platform", "NAME", "Or in full: OS-ARCH[-FLAVOUR]"},
    {"test", "NAME", "The test whose output this is"},
    {"with", "NAME=VERSION", "What else it ran with: a companion's revision, a compiler, an image",
     .repeats = true},
    {"stress", "SETTINGS", "What it ran under, as NAME=value or -option; by default, what the log says",
     .repeats = true},
    {"failed", NULL, "The job failed, so a log holds a failure even if no rule finds one"},
    {"pull-request", NULL, "The job tested a pull request"},
    {"backfill", NULL, "This is old history: start no hunt and file no issue for it"},
    {"ran-at", "SECONDS", "When the job ran, in Unix time (now)"},
    {0},
};

const struct option_spec upload_options[] = {
    {"retry", "DURATION", "How long to keep trying a daemon that does not answer (2m)"},
    {0},
};

struct sender {
    struct cli *cli;
    const char *path;
    json_t *query;
    upload_handler *handler;
    void *context;
    int bad_files;
};

static void set_joined(json_t *query, const char *key, const json_t *values, const char *separator)
{
    char **items = json_to_strv(values), *line = g_strjoinv(separator, items);
    if (*line)
        json_object_set_new(query, key, json_text(line));
    g_free(line);
    g_strfreev(items);
}

json_t *uploads_origin(const struct cli *cli)
{
    json_t *query = ci_environment_origin(), *with = json_pack("[O*]", json_object_get(query, "with"));
    json_object_update_new(query, cli_query(cli, origin_options));
    json_array_extend(with, json_object_get(cli->options, "with"));
    set_joined(query, "with", with, ",");
    json_decref(with);
    set_joined(query, "stress", json_object_get(cli->options, "stress"), " ");
    revision_pin(query, "commit");
    return query;
}

static void note_bad_file(struct sender *sender, const char *name, const char *why)
{
    print_to(stderr, INK_PLAIN, "heisen: %s: %s\n", name, why);
    sender->bad_files++;
}

static int send_stream(struct sender *sender, const char *name, FILE *file, struct error *err)
{
    json_t *reply;
    json_object_set_new(sender->query, "file", json_text(name));
    if (cli_send(&reply, sender->cli, &(struct api_call){"POST", sender->path, sender->query, .file = file},
                 err) == 0) {
        sender->handler(sender->context, sender->cli, reply);
        if (json_get_text(reply, "warning", NULL))
            print_to(stderr, INK_PLAIN, "heisen: %s: %s\n", name, json_get_text(reply, "warning", ""));
        json_decref(reply);
        return 0;
    }
    /* Anything else would go wrong for every file. */
    bool about_file = (err->code == ERR_INPUT || err->code == ERR_TOO_LARGE) && sender->cli->client;
    if (about_file)
        note_bad_file(sender, name, err->message);
    return about_file ? 0 : -1;
}

static int send_file(struct sender *sender, const char *name, struct error *err)
{
    FILE *file = fopen(name, "rbe");
    if (!file) {
        note_bad_file(sender, name, g_strerror(errno));
        return 0;
    }
    int rc = send_stream(sender, name, file, err);
    fclose(file);
    return rc;
}

static int send_tree(struct sender *sender, const char *top, struct error *err)
{
    FTS *tree = walk_open(top);
    if (!tree)
        note_bad_file(sender, top, g_strerror(errno));
    int rc = 0;
    for (FTSENT *entry; tree && rc == 0 && (entry = fts_read(tree));) {
        bool named = entry->fts_level == FTS_ROOTLEVEL;
        if (!named && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            note_bad_file(sender, entry->fts_path, g_strerror(entry->fts_errno));
        else if (entry->fts_info == FTS_F ||
                 (named && (entry->fts_info == FTS_DEFAULT || entry->fts_info == FTS_SLNONE)))
            rc = send_file(sender, entry->fts_path, err);
    }
    if (tree)
        fts_close(tree);
    return rc;
}

int uploads_send(struct cli *cli, const char *path, const json_t *extra, upload_handler *handler,
                 void *context, struct error *err)
{
    struct sender sender = {cli, path, uploads_origin(cli), handler, context};
    json_object_update(sender.query, (json_t *)extra);
    const char *commit = cli_text(cli, "commit");
    if (commit && commit_is_id(commit) && revision_pin(sender.query, "commit") == REVISION_MISSING)
        print_to(stderr, INK_PLAIN, "heisen: this repository has no commit %s\n", commit);
    int rc = 0;
    for (char **name = cli->arguments; rc == 0 && *name; name++)
        rc = strcmp(*name, "-") == 0 ? send_stream(&sender, *name, stdin, err)
                                     : send_tree(&sender, *name, err);
    json_decref(sender.query);
    return rc < 0 ? -1 : sender.bad_files;
}
