#include "worker/run/launcher.h"

#include <string.h>

#include "base/platform.h"

static const char *const KEYS[] = {"run", "emulated", "folder", "deploy", "kill", NULL};

/* Values are shell text, so backslashes are left for the shell. */
static char *read_value(GKeyFile *file, const char *group, const char *key)
{
    char *value = g_key_file_get_value(file, group, key, NULL);
    if (value && !*g_strstrip(value))
        g_clear_pointer(&value, g_free);
    return value;
}

static int check_keys(GKeyFile *file, const char *group, struct error *err)
{
    char **keys = g_key_file_get_keys(file, group, NULL, NULL);
    int rc = 0;
    for (char **key = keys; rc == 0 && *key; key++)
        if (!g_strv_contains(KEYS, *key))
            rc = error_set(err, ERR_INPUT, "unknown key '%s': expected run, emulated, folder, deploy or kill",
                           *key);
    g_strfreev(keys);
    return rc;
}

static int read_run(struct launcher *launcher, GKeyFile *file, const char *group, struct error *err)
{
    char *run = read_value(file, group, "run");
    if (!run)
        return error_set(err, ERR_INPUT, "expected a line such as run = qemu-aarch64");
    GError *cause = NULL;
    launcher->emulated = strstr(run, "qemu-");
    g_shell_parse_argv(run, NULL, &launcher->run, &cause);
    g_free(run);
    if (!cause && g_key_file_has_key(file, group, "emulated", NULL))
        launcher->emulated = g_key_file_get_boolean(file, group, "emulated", &cause);
    return cause ? error_from_glib(err, ERR_INPUT, cause) : 0;
}

static int read_launcher(struct launcher *launcher, GKeyFile *file, const char *group, struct error *err)
{
    struct platform platform;
    if (platform_parse(&platform, group, err) < 0)
        return -1;
    launcher->platform = platform_name(&platform);
    launcher->folder = read_value(file, group, "folder");
    launcher->deploy = read_value(file, group, "deploy");
    launcher->kill = read_value(file, group, "kill");
    if (check_keys(file, group, err) < 0 || read_run(launcher, file, group, err) < 0)
        return -1;
    if (!launcher->folder != !launcher->deploy)
        return error_set(err, ERR_INPUT, "folder and deploy go together");
    /* Without one, their shell would take a test's arguments for code, and its variables would stay here. */
    if (!launcher->folder && g_regex_match_simple("(^|/)(ssh|adb)$", launcher->run[0], 0, 0))
        return error_set(err, ERR_INPUT, "%s needs folder and deploy", launcher->run[0]);
    if (launcher->folder && !g_path_is_absolute(launcher->folder))
        return error_set(err, ERR_INPUT, "folder must be an absolute path on the target");
    return 0;
}

static int read_file(GKeyFile *file, const char *path, struct error *err)
{
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
    char *text = NULL;
    size_t size;
    GError *cause = NULL;
    if (g_file_get_contents(path, &text, &size, &cause)) {
        size_t skip = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        const char *flaw = !g_utf8_validate_len(text, size, NULL) ? "it is not UTF-8"
                           : strstr(text, "\u00A0")
                               ? "it has a no-break space, which a shell takes for a letter"
                               : NULL;
        if (flaw)
            g_set_error_literal(&cause, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_PARSE, flaw);
        else
            g_key_file_load_from_data(file, text + skip, size - skip, G_KEY_FILE_NONE, &cause);
    }
    g_free(text);
    return cause ? error_from_glib(err, ERR_INPUT, cause) : 0;
}

int launcher_load(struct launcher **out, const char *path, struct error *err)
{
    GKeyFile *file = g_key_file_new();
    int rc = read_file(file, path, err);
    char **groups = g_key_file_get_groups(file, NULL);
    struct launcher *launchers = g_new0(struct launcher, g_strv_length(groups) + 1);
    if (rc == 0 && !*groups)
        rc = error_set(err, ERR_INPUT, "expected a platform such as [linux-arm64]");
    for (size_t i = 0; rc == 0 && groups[i]; i++)
        if (read_launcher(&launchers[i], file, groups[i], err) < 0)
            rc = error_wrap(err, "[%s]", groups[i]);
    g_strfreev(groups);
    g_key_file_unref(file);
    if (rc < 0) {
        launcher_free(launchers);
        return error_wrap(err, "%s", path);
    }
    *out = launchers;
    return 0;
}

void launcher_free(struct launcher *launchers)
{
    for (struct launcher *launcher = launchers; launcher && launcher->platform; launcher++) {
        g_free(launcher->platform);
        g_strfreev(launcher->run);
        g_free(launcher->folder);
        g_free(launcher->deploy);
        g_free(launcher->kill);
    }
    g_free(launchers);
}

const struct launcher *launcher_find(const struct launcher *launchers, const char *platform, bool emulated)
{
    for (; launchers && launchers->platform; launchers++)
        if (launchers->emulated == emulated && strcmp(launchers->platform, platform) == 0)
            return launchers;
    return NULL;
}
