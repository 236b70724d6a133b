/* What a slot's builds and runs can see and change, in heisen's own checkouts.
 *
 * With a sandbox, the guarded folders cannot change and the hidden paths cannot be read. Where it can have overlays too,
 * each build has a private version of the guarded folders, and each run one of those and of the checkout. Otherwise a
 * snapshot keeps runs apart. */
#pragma once

#include "base/process/runner.h"
#include "worker/workspace/site.h"

enum isolation { ISOLATION_NONE, ISOLATION_SANDBOX, ISOLATION_OVERLAYS };

/* Everything is borrowed for the life of the workspace. */
struct workspace_options {
    struct runner *runner;
    const char *cache_dir, *scratch;
    const char *hidden_list; /* a file that names paths to hide, one on a line; or NULL */
    const char *token_file;  /* one more, or NULL */
    bool needs_sandbox, is_only_slot;
};

struct workspace;

struct workspace *workspace_new(const struct workspace_options *options);
/* Accepts NULL. */
void workspace_free(struct workspace *workspace);

/* Gets ready for a job. guarded may be NULL, and its folders need not exist. */
int workspace_prepare(struct workspace *workspace, char **guarded, struct error *err);
/* These describe the last workspace_prepare(). */
enum isolation workspace_isolation(const struct workspace *workspace);
/* The guarded folders that commands can write in, to no effect outside. */
char **workspace_private_folders(const struct workspace *workspace);

/* Call workspace_leave() after either, even if it fails. With is_incremental, the private folders stay as the checkout's
 * last build left them. */
int workspace_enter_build(struct workspace *workspace, const char *checkout, bool is_incremental,
                          struct error *err);
int workspace_enter_runs(struct workspace *workspace, const struct site *site, struct error *err);
void workspace_leave(struct workspace *workspace);

/* Puts back what the build left. Call workspace_end_run() even if it fails. These do nothing outside
 * workspace_enter_runs(). */
int workspace_begin_run(struct workspace *workspace, struct error *err);
/* False if the run may have seen another's files, and must be made again. */
bool workspace_is_undisturbed(struct workspace *workspace);
void workspace_end_run(struct workspace *workspace);
/* Where the files that the run wrote in the checkout are, if not in the checkout itself; or NULL. */
const char *workspace_written(const struct workspace *workspace);

/* Tries what this machine allows, with scratch files in cache_dir. *reason is set unless that is everything. */
enum isolation workspace_probe(const char *cache_dir, struct error *reason);
