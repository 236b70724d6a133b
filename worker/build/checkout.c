#include "worker/build/checkout.h"

#include <string.h>

#include "base/files/tree.h"
#include "base/git/git.h"

enum { SHA1_DIGITS = 40, FILE_MODE = 0644, PROGRAM_MODE = 0755 };

/* What git says when no host could do better: a submodule has lost the commit that this one wants of it, or is
 * not listed; or a file's name is impossible. */
static const char FLAWS_OF_A_COMMIT[] =
    "but it did not contain|No url found for submodule path|error: invalid path|File name too long";

static int write_text(const char *path, const char *name, const char *text, struct error *err)
{
    return tree_write(path, name, FILE_MODE, text, strlen(text), err);
}

/* What "git init" and "git clone --shared" would write, as gitrepository-layout(5) gives it. */
static int create(const char *path, const struct source_repo *repo, const char *commit,
                  bool borrows_submodules, struct error *err)
{
    char *config =
        g_strconcat("[core]\nrepositoryformatversion = 1\nbare = false\nlogallrefupdates = false\n",
                    strlen(commit) > SHA1_DIGITS ? "[extensions]\nobjectformat = sha256\n" : "",
                    repo->config->str, borrows_submodules ? repo->submodules->str : "", NULL);
    char *alternates = g_strconcat(repo->git_dir, "/objects\n", NULL);
    bool failed = tree_empty(path, runner_cancel_flag(repo->runner), err) < 0 ||
                  write_text(path, ".git/HEAD", "ref: refs/heads/heisen\n", err) < 0 ||
                  write_text(path, ".git/config", config, err) < 0 ||
                  write_text(path, ".git/objects/info/alternates", alternates, err) < 0 ||
                  tree_write(path, ".git/refs", S_IFDIR, NULL, 0, err) < 0;
    g_free(alternates);
    g_free(config);
    return failed ? -1 : 0;
}

/* Builds often ask "git describe" for their version. */
static int copy_history_marks(const char *path, const struct source_repo *repo, struct error *err)
{
    char *name = g_build_filename(repo->git_dir, "shallow", NULL), *shallow = NULL;
    int rc = *repo->tags ? write_text(path, ".git/packed-refs", repo->tags, err) : 0;
    if (rc == 0 && g_file_get_contents(name, &shallow, NULL, NULL))
        rc = write_text(path, ".git/shallow", shallow, err);
    g_free(shallow);
    g_free(name);
    return rc;
}

static int update_submodules(const char *path, const struct source_repo *repo, const char *clean_flags,
                             struct error *err)
{
    char *list = g_build_filename(path, ".gitmodules", NULL);
    bool has_any = g_file_test(list, G_FILE_TEST_EXISTS);
    g_free(list);
    if (!has_any)
        return 0;
    /* As in git itself, a repository from elsewhere cannot make a submodule of a folder on this host. */
    const char *local_policy = repo->is_local ? "protocol.file.allow=always" : "protocol.file.allow=user";
    if (git_run(repo->runner, path,
                CHECKOUT_ARGS("-c", local_policy, "submodule", "--quiet", "update", "--init", "--recursive",
                              "--force"),
                err) < 0)
        return error_wrap(err, "submodules");
    if (!clean_flags)
        return 0;
    return git_run(
        repo->runner, path,
        CHECKOUT_ARGS("submodule", "--quiet", "foreach", "--recursive", "git", "clean", clean_flags), err);
}

/* "git submodule update" takes each commit from the index. */
static int move_submodules(const char *path, const struct source_repo *repo, const struct job_source *source,
                           struct error *err)
{
    const char *name;
    json_t *commit;
    json_object_foreach (source->pins, name, commit)
        if (!job_companion_find(source, name).path &&
            git_run(repo->runner, path,
                    CHECKOUT_ARGS("update-index", "--cacheinfo", "160000", json_string_value(commit), name),
                    err) < 0)
            return -1;
    return 0;
}

static int switch_to(const char *path, const struct source_repo *repo, const struct job_source *source,
                     const char *clean_flags, struct error *err)
{
    if (copy_history_marks(path, repo, err) < 0 ||
        git_run(repo->runner, path,
                CHECKOUT_ARGS("checkout", "--quiet", "--force", "--detach", source->commit, "--"), err) < 0 ||
        move_submodules(path, repo, source, err) < 0 ||
        (clean_flags && git_run(repo->runner, path, CHECKOUT_ARGS("clean", clean_flags), err) < 0))
        return -1;
    return update_submodules(path, repo, clean_flags, err);
}

static int start_afresh(const char *path, const struct source_repo *repo, const struct job_source *source,
                        bool borrows_submodules, struct error *err)
{
    if (create(path, repo, source->commit, borrows_submodules, err) < 0)
        return -1;
    return switch_to(path, repo, source, NULL, err);
}

int checkout_commit(const char *path, const struct source_repo *repo, const struct job_source *source,
                    enum checkout_start start, struct error *err)
{
    if (start != CHECKOUT_AFRESH &&
        switch_to(path, repo, source, start == CHECKOUT_SCRUB ? "-ffdqx" : "-ffdq", err) == 0)
        return 0;
    /* The user's clone of a submodule saves a download, but may lack this commit's version of it. */
    if (repo->submodules->len && start_afresh(path, repo, source, true, err) == 0)
        return 0;
    if (start_afresh(path, repo, source, false, err) == 0)
        return 0;
    if (g_regex_match_simple(FLAWS_OF_A_COMMIT, err->message, 0, 0))
        err->code = ERR_CONFLICT;
    return error_wrap(err, "cannot check out %s", source->commit);
}

static int write_base64(const char *path, const char *name, mode_t mode, const char *base64,
                        struct error *err)
{
    size_t size;
    unsigned char *bytes = g_base64_decode(base64, &size);
    int rc = tree_write(path, name, mode, bytes, size, err);
    g_free(bytes);
    return rc;
}

/* --index makes the files that it adds tracked, so the next checkout removes them even if they are ignored. */
static int apply_patch(const char *path, const struct source_repo *repo, const char *base64,
                       struct error *err)
{
    if (write_base64(path, ".git/heisen.patch", FILE_MODE, base64, err) < 0)
        return -1;
    if (git_run(repo->runner, path,
                CHECKOUT_ARGS("apply", "--index", "--whitespace=nowarn", ".git/heisen.patch"), err) == 0)
        return 0;
    /* git exits 1 for a patch that does not fit, and 128 when it cannot read the patch or write a file. */
    if (runner_outcome(repo->runner)->exit_code == 1) {
        /* The fix of another bug is not needed by the commits that have it, nor by some from before that bug. */
        if (git_run(repo->runner, path, CHECKOUT_ARGS("apply", "--reverse", "--check", ".git/heisen.patch"),
                    &(struct error){0}) == 0)
            return 0;
        err->code = ERR_CONFLICT;
    }
    return error_wrap(err, "the patch does not apply");
}

int checkout_overlay(const char *path, const struct source_repo *repo, const struct job_source *source,
                     struct error *err)
{
    const char *patch = source->patch;
    if (*patch && apply_patch(path, repo, patch, err) < 0)
        return -1;
    JSON_EACH (object, source->files) {
        struct job_file file = {"", ""};
        record_decode(&file, job_file_fields, object);
        if (write_base64(path, file.path, file.executable ? PROGRAM_MODE : FILE_MODE, file.base64, err) < 0)
            return -1;
    }
    return 0;
}
