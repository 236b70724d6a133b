#include "worker/toolchains/python.h"

#include <string.h>

#include "base/files/tree.h"

static const char SOURCE[] = {
#include "generated/sitecustomize.inc"
};

int python_hook_install(char **folder, const char *cache_dir, struct error *err)
{
    char *version = g_compute_checksum_for_string(G_CHECKSUM_SHA1, SOURCE, -1);
    char *made = g_strdup_printf("%s/python-%.8s", cache_dir, version);
    char *path = g_build_filename(made, "sitecustomize.py", NULL);
    GError *cause = NULL;
    int rc = tree_make(made, err);
    if (rc == 0 && !g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_set_contents(path, SOURCE, -1, &cause))
        rc = error_from_glib(err, ERR_INTERNAL, cause);
    if (rc == 0)
        *folder = g_steal_pointer(&made);
    g_free(path);
    g_free(made);
    g_free(version);
    return rc;
}

int python_hook_add(char ***env, const char *parent, struct error *err)
{
    char *folder;
    if (python_hook_install(&folder, parent, err) != 0)
        return -1;
    const char *before = g_environ_getenv(*env, "PYTHONPATH");
    if (!before || !strstr(before, strrchr(folder, '/'))) {
        char *search = g_strconcat(folder, before && *before ? ":" : NULL, before, NULL);
        *env = g_environ_setenv(*env, "PYTHONPATH", search, TRUE);
        g_free(search);
    }
    g_free(folder);
    return 0;
}
