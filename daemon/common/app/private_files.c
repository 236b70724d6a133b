#include "daemon/common/app/private_files.h"

#include "base/files/tree.h"

char *private_files_list(const struct app *app)
{
    return store_side_path(app->store, "private-files");
}

static void add_line(GString *list, const char *path, const char *folder)
{
    char *absolute = path ? g_canonicalize_filename(path, folder) : NULL;
    if (absolute)
        g_string_append_printf(list, "%s\n", absolute);
    g_free(absolute);
}

int private_files_write(const struct app *app, const struct config *config, struct error *err)
{
    const char *database = store_path(app->store);
    char *folder = store_side_path(app->store, ""), *path = private_files_list(app);
    GString *list = g_string_new(NULL);
    g_string_printf(list, "%s\n%s-wal\n%s-shm\n%s\n", database, database, database, folder);
    add_line(list, app->config_path, config->folder);
    add_line(list, config->tls.key, config->folder);
    for (const char *const *file = config_secret_files(config); *file; file++)
        add_line(list, *file, config->folder);
    GError *cause = NULL;
    int rc = tree_make(folder, err);
    if (rc == 0 &&
        !g_file_set_contents_full(path, list->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &cause))
        rc = error_from_glib(err, ERR_TRANSIENT, cause);
    g_string_free(list, TRUE);
    g_free(path);
    g_free(folder);
    return rc;
}
