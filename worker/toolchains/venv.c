#include "worker/toolchains/venv.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/files/tree.h"
#include "base/path.h"

#define STAND_INS ".git/heisen-venvs"

enum { MAX_SCRIPT_BYTES = 64 << 10, FILE_MODE = 0644 };

static const char *const PREFIX_VARIABLES[] = {"VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "CONDA_PREFIX", NULL};

static bool has_entry(const char *folder, const char *name)
{
    char *path = g_build_filename(folder, name, NULL);
    bool found = g_file_test(path, G_FILE_TEST_EXISTS);
    g_free(path);
    return found;
}

static void add_prefix(GPtrArray *prefixes, const char *path, const char *up)
{
    if (!path || !g_path_is_absolute(path))
        return;
    char *prefix = g_canonicalize_filename(up, path);
    if (g_ptr_array_find_with_equal_func(prefixes, prefix, g_str_equal, NULL))
        g_free(prefix);
    else
        g_ptr_array_add(prefixes, prefix);
}

/* The folders above those that programs come from. */
static GPtrArray *list_prefixes(char **env)
{
    GPtrArray *prefixes = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *name = PREFIX_VARIABLES; *name; name++)
        add_prefix(prefixes, g_environ_getenv(env, *name), ".");
    const char *search = g_environ_getenv(env, "PATH");
    char **entries = g_strsplit(search ? search : "", ":", -1);
    for (char **entry = entries; *entry; entry++)
        add_prefix(prefixes, *entry, "..");
    g_strfreev(entries);
    return prefixes;
}

/* Such as "lib/python3.11". Free with g_ptr_array_unref(). */
static GPtrArray *list_libraries(const char *prefix)
{
    GPtrArray *libraries = g_ptr_array_new_with_free_func(g_free);
    char *lib = g_build_filename(prefix, "lib", NULL);
    GDir *folder = g_dir_open(lib, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_pattern_match_simple("python3.*", name) || g_pattern_match_simple("pypy3*", name))
            g_ptr_array_add(libraries, g_build_filename("lib", name, NULL));
    g_clear_pointer(&folder, g_dir_close);
    g_free(lib);
    return libraries;
}

static void add_below(GStrvBuilder *folders, const char *prefix, const char *name)
{
    char *path = g_build_filename(prefix, name, NULL);
    g_strv_builder_add(folders, path);
    g_free(path);
}

/* A prefix such as ~/.local holds much else, which must work as ever. */
static void add_python_parts(GStrvBuilder *folders, const char *prefix)
{
    GPtrArray *libraries = list_libraries(prefix);
    for (guint i = 0; i < libraries->len; i++)
        add_below(folders, prefix, libraries->pdata[i]);
    if (libraries->len)
        add_below(folders, prefix, "bin");
    g_ptr_array_unref(libraries);
}

void venv_list_folders(GStrvBuilder *folders, char **env, const char *program)
{
    GPtrArray *prefixes = list_prefixes(env);
    add_prefix(prefixes, program, "../..");
    add_prefix(prefixes, g_environ_getenv(env, "HOME"), ".local");
    for (guint i = 0; i < prefixes->len; i++) {
        const char *prefix = prefixes->pdata[i];
        /* The system's own Python installs in /usr/local. */
        if (has_entry(prefix, "pyvenv.cfg") || has_entry(prefix, "conda-meta"))
            g_strv_builder_add(folders, prefix);
        else if (strcmp(prefix, "/usr") != 0 && strcmp(prefix, "/") != 0)
            add_python_parts(folders, prefix);
    }
    g_ptr_array_unref(prefixes);
}

static char *stand_in_path(const char *checkout, const char *prefix)
{
    char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, prefix, -1);
    char *path = g_strdup_printf("%s/" STAND_INS "/%.8s", checkout, name);
    g_free(name);
    return path;
}

/* A script names its environment's Python, so it is copied with the new name. Anything else is linked. */
static int copy_program(const char *stand_in, const char *prefix, const char *name, struct error *err)
{
    char *path = g_build_filename(prefix, name, NULL), *target = g_file_read_link(path, NULL), *bytes = NULL;
    struct stat status;
    size_t size;
    int rc;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size < MAX_SCRIPT_BYTES &&
        g_file_get_contents(path, &bytes, &size, NULL) && strlen(bytes) == size && strstr(bytes, prefix)) {
        GString *text = g_string_new(bytes);
        g_string_replace(text, prefix, stand_in, 0);
        rc = tree_write(stand_in, name, status.st_mode, text->str, text->len, err);
        g_string_free(text, TRUE);
    } else {
        rc = tree_write(stand_in, name, S_IFLNK, target && !strchr(target, '/') ? target : path, 0, err);
    }
    g_free(bytes);
    g_free(target);
    g_free(path);
    return rc;
}

static int copy_programs(const char *stand_in, const char *prefix, struct error *err)
{
    char *bin = g_build_filename(prefix, "bin", NULL);
    GDir *folder = g_dir_open(bin, 0, NULL);
    int rc = 0;
    for (const char *name; rc == 0 && folder && (name = g_dir_read_name(folder));) {
        char *program = g_build_filename("bin", name, NULL);
        rc = copy_program(stand_in, prefix, program, err);
        g_free(program);
    }
    g_clear_pointer(&folder, g_dir_close);
    g_free(bin);
    return rc;
}

/* Python reads these files in order of name, so what the build installs comes first. */
static int inherit_packages(const char *stand_in, const char *prefix, const char *library, struct error *err)
{
    char *packages = g_build_filename(prefix, library, "site-packages", NULL);
    char *escaped = g_uri_escape_string(packages, "/", FALSE);
    g_strdelimit(escaped, "%", '\\');
    GString *line = g_string_new(escaped);
    g_string_replace(line, "\\", "\\x", 0);
    g_string_append(g_string_prepend(line, "import os, site; site.addsitedir(os.fsdecode(b'"), "'))\n");
    char *name = g_build_filename(library, "site-packages", "~heisen.pth", NULL);
    int rc = tree_write(stand_in, name, FILE_MODE, line->str, line->len, err);
    g_free(name);
    g_string_free(line, TRUE);
    g_free(escaped);
    g_free(packages);
    return rc;
}

/* Writes the settings last, since they show that it is whole. */
static int make_stand_in(const char *stand_in, const char *prefix, const char *settings, struct error *err)
{
    GPtrArray *libraries = list_libraries(prefix);
    int rc = tree_empty(stand_in, NULL, err) < 0 || copy_programs(stand_in, prefix, err) < 0
                 ? -1
                 : tree_write(stand_in, "lib64", S_IFLNK, "lib", 0, err);
    for (guint i = 0; rc == 0 && i < libraries->len; i++)
        rc = inherit_packages(stand_in, prefix, libraries->pdata[i], err);
    g_ptr_array_unref(libraries);
    return rc < 0 ? -1 : tree_write(stand_in, "pyvenv.cfg", FILE_MODE, settings, strlen(settings), err);
}

static bool is_own(const char *prefix, const char *checkout, char **private_folders)
{
    char real[PATH_MAX];
    bool found = !realpath(prefix, real) || path_inside(real, checkout);
    for (; !found && *private_folders; private_folders++)
        found = path_inside(real, *private_folders);
    return found;
}

int venv_make_stand_ins(char **env, const char *checkout, char **private_folders, struct error *err)
{
    GPtrArray *prefixes = list_prefixes(env);
    int rc = 0;
    for (guint i = 0; rc == 0 && i < prefixes->len; i++) {
        const char *prefix = prefixes->pdata[i];
        char *stand_in = stand_in_path(checkout, prefix), *settings = NULL;
        char *path = g_build_filename(prefix, "pyvenv.cfg", NULL);
        if (g_file_get_contents(path, &settings, NULL, NULL) && !is_own(prefix, checkout, private_folders) &&
            !has_entry(stand_in, "pyvenv.cfg"))
            rc = make_stand_in(stand_in, prefix, settings, err);
        g_free(path);
        g_free(settings);
        g_free(stand_in);
    }
    g_ptr_array_unref(prefixes);
    return rc;
}

int venv_drop_stand_ins(const char *checkout, struct error *err)
{
    char *folder = g_build_filename(checkout, STAND_INS, NULL);
    int rc = has_entry(checkout, STAND_INS) ? tree_empty(folder, NULL, err) : 0;
    g_free(folder);
    return rc;
}

/* What takes the place of path, which is an environment or its "bin". Free with g_free(). */
static char *replace(const char *path, const char *checkout, bool is_bin)
{
    if (!g_path_is_absolute(path))
        return g_strdup(path);
    char *prefix = g_canonicalize_filename(is_bin ? ".." : ".", path), *name = g_path_get_basename(path);
    char *stand_in = stand_in_path(checkout, prefix);
    char *used = has_entry(stand_in, "pyvenv.cfg") && (!is_bin || strcmp(name, "bin") == 0)
                     ? g_build_filename(stand_in, is_bin ? "bin" : NULL, NULL)
                     : g_strdup(path);
    g_free(stand_in);
    g_free(name);
    g_free(prefix);
    return used;
}

static char **replace_in(char **env, const char *name, const char *checkout, bool is_search_path)
{
    const char *value = g_environ_getenv(env, name);
    if (!value)
        return env;
    char **entries = g_strsplit(value, ":", is_search_path ? -1 : 1);
    for (char **entry = entries; *entry; entry++) {
        char *used = replace(*entry, checkout, is_search_path);
        g_free(*entry);
        *entry = used;
    }
    char *joined = g_strjoinv(":", entries);
    env = g_environ_setenv(env, name, joined, TRUE);
    g_free(joined);
    g_strfreev(entries);
    return env;
}

char **venv_use_stand_ins(char **env, const char *checkout)
{
    if (!has_entry(checkout, STAND_INS))
        return env;
    for (const char *const *name = PREFIX_VARIABLES; *name; name++)
        env = replace_in(env, *name, checkout, false);
    return replace_in(env, "PATH", checkout, true);
}
