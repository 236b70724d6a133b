#include "worker/build/companions.h"

#include "base/files/tree.h"
#include "worker/build/checkout.h"

static int check_out(const char *checkout, struct source_repo *repo, const char *path,
                     const struct job_source *source, struct error *err)
{
    /* Making the folder first shows that no link leads it out of the checkout. */
    if (source_repo_find(repo, source, err) < 0 || tree_write(checkout, path, S_IFDIR, NULL, 0, err) < 0)
        return -1;
    char *folder = g_build_filename(checkout, path, NULL);
    int rc = checkout_commit(folder, repo, source, CHECKOUT_AFRESH, err);
    g_free(folder);
    return rc;
}

int companions_check_out(const char *checkout, const struct source_repo *own, const struct job_source *source,
                         struct error *err)
{
    struct source_repo repo = {own->runner, own->cache_dir, own->scratch, own->may_borrow};
    int rc = 0;
    JSON_EACH (item, source->companions) {
        struct job_companion companion = job_companion_decode(item);
        struct job_source its = {companion.repository, json_get_text(source->pins, companion.path, ""),
                                 companion.branches};
        if (rc == 0 && check_out(checkout, &repo, companion.path, &its, err) < 0)
            rc = error_wrap(err, "%s", companion.path);
    }
    source_repo_clear(&repo);
    return rc;
}
