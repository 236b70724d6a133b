#include "worker/run/windows.h"

#include <string.h>

enum { CMD_NOT_FOUND = 9009 };

static bool is_batch_file(const char *program)
{
    return g_regex_match_simple("(?i)\\.(cmd|bat)\\z", program, 0, 0);
}

bool windows_runs(const struct task *task, const char *program)
{
    return g_str_has_prefix(task->job.platform, "windows-") &&
           (is_batch_file(program) || g_regex_match_simple("(?i)\\.(exe|com)\\z", program, 0, 0));
}

/* Quotes as the C runtime reads: backslashes are doubled only before a quote. Each % and ! stands outside the quotes,
 * so that what lies between two of them is never the name of a variable. */
static void append_quoted(GString *line, const char *word)
{
    g_string_append_c(line, '"');
    for (size_t backslashes = 0;; word++) {
        if (strchr("\"%!", *word))
            for (; backslashes > 0; backslashes--)
                g_string_append_c(line, '\\');
        backslashes = *word == '\\' ? backslashes + 1 : 0;
        if (!*word)
            break;
        if (*word == '%' || *word == '!')
            g_string_append_printf(line, "\"%c\"", *word);
        else
            g_string_append_printf(line, "%s%c", *word == '"' ? "\\" : "", *word);
    }
    g_string_append_c(line, '"');
}

/* A batch file sees the quotes, so a word that needs none gets none. */
static void append_word(GString *line, const char *word)
{
    if (g_regex_match_simple("^[-\\w+.:/\\\\]+\\z", word, G_REGEX_RAW, 0))
        g_string_append(line, word);
    else
        append_quoted(line, word);
}

int windows_command_line(char **out, char **argv, struct error *err)
{
    bool is_batch = is_batch_file(argv[0]);
    for (char **word = argv; is_batch && *word; word++)
        if (strpbrk(*word, "\"%\r\n"))
            return error_set(err, ERR_INPUT, "cmd cannot give a quote, a %% or a line break to %s", argv[0]);
    /* A batch file gets a cmd of its own, in which ! means nothing, as it expects. */
    GString *line = g_string_new(is_batch ? "cmd.exe /d /v:off /s /c \"" : "");
    char *program = g_strdelimit(g_strdup(argv[0]), "/", '\\');
    append_word(line, program);
    g_free(program);
    for (char **word = argv + 1; *word; word++)
        append_word(g_string_append_c(line, ' '), *word);
    *out = g_string_free(g_string_append(line, is_batch ? "\"" : ""), FALSE);
    return 0;
}

/* cmd fills in !NAME! after it has parsed the line, so nothing in the test's arguments is taken for its syntax. */
char **windows_shell(const char *label)
{
    char *line = g_strdup_printf("set TEMP=!" WINDOWS_TEMP "!&set TMP=!" WINDOWS_TEMP "!&!" WINDOWS_COMMAND
                                 "!&echo %s!errorlevel!",
                                 label);
    char **argv = g_strdupv((char *[]){"cmd.exe", "/d", "/v:on", "/c", line, NULL});
    g_free(line);
    return argv;
}

bool windows_never_started(const char *program, int exit_code)
{
    return exit_code == CMD_NOT_FOUND && !is_batch_file(program);
}

char **windows_without_debugger(char **env)
{
    const char *overrides = g_environ_getenv(env, "WINEDLLOVERRIDES");
    if (overrides && strstr(overrides, "winedbg"))
        return env;
    char *value = g_strjoin(";", "winedbg.exe=d", overrides, NULL);
    env = g_environ_setenv(env, "WINEDLLOVERRIDES", value, TRUE);
    g_free(value);
    return env;
}
