#include "cli/local/environment.h"

#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "worker/toolchains/go_env.h"

#define SESSION_VARIABLES                                                                                          \
    "^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|DISPLAY|WINDOW|WINDOWID|STY|COLORTERM|NO_COLOR|LS_COLORS|GPG_TTY|PS[0-9]|" \
    "INVOCATION_ID|JOURNAL_STREAM|XAUTHORITY|SYSTEMD_EXEC_PID|(HEISEN|TERM|TMUX|SSH|DBUS|XDG_SESSION|VTE|GNOME|"   \
    "KONSOLE|KITTY|ALACRITTY|WEZTERM|VSCODE|WAYLAND|WT|STARSHIP|ATUIN|ZELLIJ)(_.*)?)$"

static json_t *lasting_variables(void)
{
    json_t *variables = json_object();
    GRegex *session = g_regex_new(SESSION_VARIABLES, G_REGEX_RAW, 0, NULL);
    char **names = g_listenv();
    for (char **name = names; *name; name++)
        if (!g_regex_match(session, *name, 0, NULL))
            json_object_set_new(variables, *name, json_text(g_getenv(*name)));
    g_strfreev(names);
    g_regex_unref(session);
    return variables;
}

/* Only scripts and programs count, because a log or a counter that the test writes to must not look like a change. */
static void add_program(json_t *programs, const char *word, bool is_program)
{
    char *path = is_program && !strchr(word, '/') ? g_find_program_in_path(word) : g_strdup(word);
    struct stat status;
    if (path && g_path_is_absolute(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        ((status.st_mode & S_IXUSR) ||
         g_regex_match_simple("\\.(sh|py|js|mjs|rb|pl|jar|dll|exe)$", path, 0, 0)))
        json_object_set_new(programs, path,
                            json_pack("[I,I,I]", (json_int_t)status.st_size,
                                      (json_int_t)status.st_mtim.tv_sec, (json_int_t)status.st_mtim.tv_nsec));
    g_free(path);
}

static void add_programs_of(json_t *programs, const char *line, bool starts_command)
{
    char **words = g_strsplit_set(line, " \t\n\"';&|()", -1);
    add_program(programs, line, starts_command);
    for (char **word = words; *word; word++)
        add_program(programs, *word, starts_command && word == words);
    g_strfreev(words);
}

char *environment_digest(const struct hunt_spec *spec)
{
    json_t *programs = json_object();
    add_programs_of(programs, spec->build.command ? spec->build.command : "", true);
    JSON_EACH (word, spec->test.argv)
        add_programs_of(programs, json_string_value(word), word_index == 0);
    char **env = g_get_environ(), *go_flags = go_env_saved(env, "GOFLAGS");
    json_t *all = json_pack("[o,o,o*]", lasting_variables(), programs, go_flags ? json_text(go_flags) : NULL);
    g_free(go_flags);
    g_strfreev(env);
    char *digest = json_digest(all);

    json_decref(all);
    return digest;
}
