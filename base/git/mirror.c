#include "base/git/mirror.h"

#include <stdio.h>
#include <unistd.h>

#include "base/files/lock.h"
#include "base/files/tree.h"
#include "base/git/git.h"

char *mirror_path(const char *cache_dir, const char *repository)
{
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, repository, -1);
    char *top = g_canonicalize_filename(cache_dir, NULL);
    char *path = g_strdup_printf("%s/mirrors/%.32s.git", top, digest);
    g_free(top);
    g_free(digest);
    return path;
}

/* The mirror appears whole or not at all. */
static int clone_mirror(struct runner *runner, const char *path, const char *repository, struct error *err)
{
    char *draft = g_strconcat(path, ".new", NULL);
    int rc = tree_empty(draft, runner_cancel_flag(runner), err);
    if (rc == 0)
        rc = git_run(runner, NULL,
                     GIT_ARGS("clone", "--quiet", "--bare", "--no-local", "--template=", "--origin=origin",
                              "--", repository, draft),
                     err);
    if (rc == 0 && rename(draft, path) < 0)
        rc = error_from_errno(err, "cannot rename %s", draft);
    g_free(draft);
    return rc;
}

/* We hold the mirror's lock, so git's own locks and half-written packs were left by a process that was killed. */
static void remove_leftovers(const char *path)
{
    GPtrArray *names = tree_glob(
        path, (char *[]){"*.lock", "refs/**/*.lock", "objects/info/**/*.lock", "objects/pack/tmp_*", NULL});
    for (unsigned i = 0; i < names->len; i++) {
        char *file = g_build_filename(path, names->pdata[i], NULL);
        unlink(file);
        g_free(file);
    }
    g_ptr_array_unref(names);
}

static int fetch(struct runner *runner, const char *path, const char *commit, struct error *err)
{
    remove_leftovers(path);
    /* A shallow mirror takes whatever history its source has gained since. */
    char *cut = g_build_filename(path, "shallow", NULL);
    const char *depth = g_file_test(cut, G_FILE_TEST_EXISTS) ? "--unshallow" : "--update-shallow";
    g_free(cut);
    return git_run(runner, path,
                   GIT_ARGS("--git-dir=.", "fetch", "--quiet", "--prune", depth, "--no-recurse-submodules",
                            "origin", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", commit),
                   err);
}

int mirror_fetch(struct runner *runner, const char *cache_dir, const char *repository, const char *commit,
                 struct error *err)
{
    char *path = mirror_path(cache_dir, repository);
    char *lock_path = g_strconcat(path, ".lock", NULL);
    int lock = -1;
    int rc = lock_take(&lock, lock_path, runner, err);
    bool is_new = !g_file_test(path, G_FILE_TEST_IS_DIR);
    if (rc == 0 && is_new)
        rc = clone_mirror(runner, path, repository, err);
    if (rc == 0 && (!is_new || commit))
        rc = fetch(runner, path, commit, err);
    if (rc < 0) {
        error_prepend(err, "cannot fetch the repository");
        err->code = ERR_TRANSIENT;
    }
    lock_release(&lock);
    g_free(lock_path);
    g_free(path);
    return rc;
}
