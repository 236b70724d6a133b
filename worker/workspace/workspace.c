#include "worker/workspace/workspace.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files/tree.h"
#include "base/path.h"
#include "worker/workspace/overlays.h"
#include "worker/workspace/snapshot.h"

/* What a build changed in the guarded folders. In the checkout, it is counted and deleted with the build. */
#define KEPT_CHANGES ".git/heisen-changes"

struct workspace {
    struct workspace_options options;
    bool is_probed;
    enum isolation isolation;
    struct error reason;
    char *signature; /* of the running sandbox's mounts */
    GPtrArray *private_folders;

    struct overlays *overlays;
    struct snapshot *snapshot; /* NULL until it is needed */
    char *last_id;             /* of the build that the overlays were last on */
    bool has_runs;
};

static GPtrArray *new_paths(void)
{
    return g_ptr_array_new_null_terminated(1, g_free, TRUE);
}

struct workspace *workspace_new(const struct workspace_options *options)
{
    struct workspace *workspace = g_new(struct workspace, 1);
    char *folder = g_build_filename(options->scratch, "overlays", NULL);
    *workspace = (struct workspace){*options, .private_folders = new_paths(),
                                    .overlays = overlays_new(options->runner, folder)};
    g_free(folder);
    return workspace;
}

void workspace_free(struct workspace *workspace)
{
    if (!workspace)
        return;
    overlays_free(workspace->overlays);
    g_clear_pointer(&workspace->snapshot, snapshot_free);
    g_ptr_array_unref(workspace->private_folders);
    g_free(workspace->signature);
    g_free(workspace->last_id);
    g_free(workspace);
}

static void add_if_there(GPtrArray *paths, const char *path)
{
    char real[PATH_MAX];
    if (path && realpath(path, real) && !g_ptr_array_find_with_equal_func(paths, real, g_str_equal, NULL))
        g_ptr_array_add(paths, g_strdup(real));
}

static bool holds_any(const char *folder, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++)
        if (path_inside(paths->pdata[i], folder))
            return true;
    return false;
}

static bool is_in_any(const char *path, const GPtrArray *folders)
{
    for (guint i = 0; i < folders->len; i++)
        if (path_inside(path, folders->pdata[i]))
            return true;
    return false;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The list is read for each job, since the daemon rewrites it when its configuration changes. */
static int find_hidden(GPtrArray *hidden, const struct workspace_options *options, struct error *err)
{
    char *text = NULL;
    GError *cause = NULL;
    add_if_there(hidden, options->token_file);
    if (options->hidden_list &&
        !g_file_get_contents(options->hidden_list, &text, NULL, options->needs_sandbox ? &cause : NULL))
        return cause ? error_from_glib(err, ERR_INTERNAL, cause) : 0;
    char **lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++)
        add_if_there(hidden, *line);
    g_strfreev(lines);
    g_free(text);
    /* A token may come from a pipe or a device, which hold nothing to hide. */
    for (guint i = hidden->len; i-- > 0;)
        if (!g_file_test(hidden->pdata[i], G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
            g_ptr_array_remove_index(hidden, i);
    return 0;
}

struct mounts {
    GPtrArray *read_only, *writable, *hidden;
};

/* An overlay does not show the mounts below it, so a folder that holds any is only made read-only. */
static void plan_mounts(struct mounts *mounts, GPtrArray *private_folders, const char *cache_dir,
                        char **guarded)
{
    GPtrArray *folders = new_paths(), *shared = new_paths();
    add_if_there(shared, g_get_home_dir());
    add_if_there(shared, cache_dir);
    for (; guarded && *guarded; guarded++)
        add_if_there(folders, *guarded);
    g_ptr_array_sort(folders, compare_paths);
    for (guint i = 0; i < folders->len; i++) {
        const char *folder = folders->pdata[i];
        if (access(folder, W_OK) < 0 || !g_file_test(folder, G_FILE_TEST_IS_DIR) ||
            is_in_any(folder, private_folders))
            continue;
        add_if_there(mounts->read_only, folder);
        if (!holds_any(folder, shared) && !holds_any(folder, mounts->hidden))
            add_if_there(private_folders, folder);
    }
    for (guint i = 0; i < shared->len; i++)
        if (is_in_any(shared->pdata[i], mounts->read_only))
            add_if_there(mounts->writable, shared->pdata[i]);
    g_ptr_array_unref(shared);
    g_ptr_array_unref(folders);
}

/* A mount is lost when its file is replaced, so the files' identities are part of it. Free with g_free(). */
static char *signature_of(const struct mounts *mounts)
{
    GString *text = g_string_new(NULL);
    const GPtrArray *lists[] = {mounts->read_only, mounts->writable, mounts->hidden};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (guint i = 0; i < lists[list]->len; i++) {
            const char *path = lists[list]->pdata[i];
            struct statx status = {0};
            statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &status);
            g_string_append_printf(text, "%zu %llu %u %s\n", list, (unsigned long long)status.stx_ino,
                                   status.stx_btime.tv_nsec, path);
        }
    return g_string_free(text, FALSE);
}

static int open_sandbox(struct workspace *workspace, const struct mounts *mounts, struct error *err)
{
    struct runner *runner = workspace->options.runner;
    char *signature = signature_of(mounts);
    bool is_open = runner_has_sandbox(runner) && g_strcmp0(signature, workspace->signature) == 0;
    g_free(workspace->signature);
    workspace->signature = signature;
    struct sandbox_spec spec = {(char **)mounts->read_only->pdata, (char **)mounts->writable->pdata,
                                (char **)mounts->hidden->pdata};
    return is_open ? 0 : runner_open_sandbox(runner, &spec, err);
}

/* The kernel may be too old, or the cache's file system unfit, as NFS and an overlay are. */
static int try_overlay(struct workspace *workspace, const char *target, struct error *err)
{
    int rc = overlays_add(workspace->overlays, target, NULL, err);
    overlays_unmount(workspace->overlays);
    return rc;
}

static void probe_overlays(struct workspace *workspace)
{
    char *target = g_build_filename(workspace->options.scratch, "probe", NULL);
    bool works =
        tree_make(target, &workspace->reason) == 0 && try_overlay(workspace, target, &workspace->reason) == 0;
    workspace->isolation = works ? ISOLATION_OVERLAYS : ISOLATION_SANDBOX;
    g_free(target);
}

/* Those that can have no overlay stay read-only. */
static void check_private_folders(struct workspace *workspace)
{
    struct error ignored;
    for (guint i = workspace->private_folders->len; i-- > 0;)
        if (workspace->isolation != ISOLATION_OVERLAYS ||
            try_overlay(workspace, workspace->private_folders->pdata[i], &ignored) < 0)
            g_ptr_array_remove_index(workspace->private_folders, i);
}

int workspace_prepare(struct workspace *workspace, char **guarded, struct error *err)
{
    if (workspace->is_probed && workspace->isolation == ISOLATION_NONE)
        return 0;
    struct mounts mounts = {new_paths(), new_paths(), new_paths()};
    GPtrArray *private_folders = new_paths();
    char *before = runner_has_sandbox(workspace->options.runner) ? g_strdup(workspace->signature) : NULL;
    int rc = find_hidden(mounts.hidden, &workspace->options, err);
    plan_mounts(&mounts, private_folders, workspace->options.cache_dir, guarded);
    if (rc == 0)
        rc = open_sandbox(workspace, &mounts, err);
    if (rc == 0 && g_strcmp0(before, workspace->signature) != 0) {
        if (!workspace->is_probed)
            probe_overlays(workspace);
        g_ptr_array_unref(workspace->private_folders);
        workspace->private_folders = g_ptr_array_ref(private_folders);
        check_private_folders(workspace);
    } else if (rc < 0 && !workspace->is_probed && !workspace->options.needs_sandbox) {
        workspace->reason = *err;
        rc = 0;
    }
    workspace->is_probed |= rc == 0;
    g_free(before);
    g_ptr_array_unref(private_folders);
    g_ptr_array_unref(mounts.read_only);
    g_ptr_array_unref(mounts.writable);
    g_ptr_array_unref(mounts.hidden);
    return rc < 0 ? error_wrap(err, "there is no sandbox") : 0;
}

enum isolation workspace_isolation(const struct workspace *workspace)
{
    return workspace->isolation;
}

char **workspace_private_folders(const struct workspace *workspace)
{
    return (char **)workspace->private_folders->pdata;
}

static int mount_private_folders(struct workspace *workspace, const char *checkout, bool for_build,
                                 struct error *err)
{
    int rc = 0;
    for (char **folder = workspace_private_folders(workspace); rc == 0 && *folder; folder++) {
        char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, *folder, -1);
        char *kept = g_build_filename(checkout, KEPT_CHANGES, name, NULL);
        rc = (for_build ? overlays_add_lasting : overlays_add)(workspace->overlays, *folder, kept, err);
        g_free(kept);
        g_free(name);
    }
    return rc;
}

int workspace_enter_build(struct workspace *workspace, const char *checkout, bool is_incremental,
                          struct error *err)
{
    if (!workspace->private_folders->len)
        return 0;
    char *kept = g_build_filename(checkout, KEPT_CHANGES, NULL);
    int rc = is_incremental ? 0 : tree_empty(kept, runner_cancel_flag(workspace->options.runner), err);
    g_free(kept);
    return rc < 0 ? -1 : mount_private_folders(workspace, checkout, true, err);
}

static int enter_overlays(struct workspace *workspace, const struct site *site, struct error *err)
{
    if (g_strcmp0(workspace->last_id, site->id) != 0 && overlays_forget(workspace->overlays, err) < 0)
        return -1;
    g_free(workspace->last_id);
    workspace->last_id = g_strdup(site->id);
    if (mount_private_folders(workspace, site->checkout, false, err) < 0)
        return -1;
    return overlays_add(workspace->overlays, site->checkout, NULL, err);
}

int workspace_enter_runs(struct workspace *workspace, const struct site *site, struct error *err)
{
    if (workspace->isolation != ISOLATION_OVERLAYS && !workspace->snapshot)
        workspace->snapshot = snapshot_new(workspace->options.runner, workspace->options.is_only_slot);
    int rc = workspace->snapshot ? snapshot_enter(workspace->snapshot, site, err)
                                 : enter_overlays(workspace, site, err);
    workspace->has_runs = rc == 0;
    return rc;
}

void workspace_leave(struct workspace *workspace)
{
    overlays_unmount(workspace->overlays);
    if (workspace->has_runs && workspace->snapshot)
        snapshot_leave(workspace->snapshot);
    workspace->has_runs = false;
}

int workspace_begin_run(struct workspace *workspace, struct error *err)
{
    if (!workspace->has_runs)
        return 0;
    return workspace->snapshot ? snapshot_begin_run(workspace->snapshot, err)
                               : overlays_reset(workspace->overlays, err);
}

bool workspace_is_undisturbed(struct workspace *workspace)
{
    return !workspace->has_runs || !workspace->snapshot || snapshot_is_undisturbed(workspace->snapshot);
}

void workspace_end_run(struct workspace *workspace)
{
    if (workspace->has_runs && workspace->snapshot)
        snapshot_end_run(workspace->snapshot);
}

const char *workspace_written(const struct workspace *workspace)
{
    return workspace->has_runs && !workspace->snapshot ? overlays_last_upper(workspace->overlays) : NULL;
}

enum isolation workspace_probe(const char *cache_dir, struct error *reason)
{
    char *scratch = g_build_filename(cache_dir, "probe-XXXXXX", NULL);
    struct workspace_options options = {.cache_dir = cache_dir, .scratch = scratch};
    enum isolation isolation = ISOLATION_NONE;
    struct error ignored;
    if (tree_make(cache_dir, reason) < 0 || !g_mkdtemp(scratch)) {
        error_from_errno(reason, "cannot write in %s", cache_dir);
    } else if (runner_new(&options.runner, NULL, NULL, reason) == 0) {
        struct workspace *workspace = workspace_new(&options);
        workspace_prepare(workspace, NULL, &ignored);
        isolation = workspace->isolation;
        *reason = workspace->reason;
        workspace_free(workspace);
        runner_free(options.runner);
        tree_empty(scratch, NULL, &ignored);
        rmdir(scratch);
    }
    g_free(scratch);
    return isolation;
}
