/* Man pages, written from the tables that parse the commands. */
#include <string.h>

#include "cli/options/command.h"

static const struct option_spec options[] = {
    {"folder", "DIR", "Write every page there, as heisen.1 and heisen-COMMAND.1"},
    {0},
};

/* Up to length bytes of text, with nothing that roff would act on, and then after. */
static void append_text(GString *page, const char *text, size_t length, const char *after)
{
    static const char *const escapes[] = {
        ['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha"};
    for (size_t i = 0; i < length && text[i]; i++) {
        unsigned char c = text[i];
        if (c == '.' && page->str[page->len - 1] == '\n')
            g_string_append(page, "\\&");
        if (c < G_N_ELEMENTS(escapes) && escapes[c])
            g_string_append(page, escapes[c]);
        else
            g_string_append_c(page, text[i]);
    }
    g_string_append(page, after);
}

static void append_all(GString *page, const char *text, const char *after)
{
    append_text(page, text, SIZE_MAX, after);
}

static void append_first_line(GString *page, const char *text)
{
    append_text(page, text, strcspn(text, "\n"), "\n");
}

static GString *start_page(const char *name, const char *summary)
{
    char *title = g_ascii_strup(name, -1);
    GString *page = g_string_new(NULL);
    g_string_printf(page, ".TH %s 1 \"\" \"heisen " HEISEN_VERSION "\" \"heisen manual\"\n.SH NAME\n", title);
    append_all(page, name, " \\- ");
    append_first_line(page, summary);
    g_string_append(page, ".SH SYNOPSIS\n.B heisen ");
    g_free(title);
    return page;
}

static void append_option(GString *page, const struct option_spec *option)
{
    g_string_append(page, ".TP\n\\fB\\-\\-");
    append_all(page, option->name, option->value ? "\\fR \\fI" : "");
    append_all(page, option->value ? option->value : "", "\\fR\n");
    append_all(page, option->help, "\n");
}

static GString *command_page(const struct command *command)
{
    char *name = g_strconcat("heisen-", command->name, NULL);
    GString *page = start_page(name, command->summary);
    append_all(page, command->name, "\n[OPTION...] ");
    append_all(page, command->usage ? command->usage : "", "\n.SH DESCRIPTION\n");
    const char *rest = command->summary + strcspn(command->summary, "\n");
    append_text(page, command->summary, rest - command->summary, ".");
    append_all(page, rest, "\n.SH OPTIONS\n");
    GPtrArray *specs = command_options(command);
    for (guint i = 0; i < specs->len; i++)
        append_option(page, specs->pdata[i]);
    if (command->examples) {
        g_string_append(page, ".SH EXAMPLES\n.EX\n");
        append_all(page, command->examples, "\n.EE\n");
    }
    g_string_append(page, ".SH SEE ALSO\n.BR heisen (1)\n");
    g_ptr_array_unref(specs);
    g_free(name);
    return page;
}

static GString *overview_page(void)
{
    GString *page = start_page("heisen", COMMAND_OVERVIEW);
    g_string_append(page, "COMMAND\n[OPTION...]\n.SH COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++) {
        g_string_append(page, ".TP\n.BR heisen\\-");
        append_all(page, (*command)->name, " (1)\n");
        append_first_line(page, (*command)->summary);
    }
    g_string_append(page, ".SH OPTIONS\nEvery command takes these.\n");
    for (const struct option_spec *option = common_options; option->name; option++)
        append_option(page, option);
    return g_string_append(
        page,
        ".SH EXIT STATUS\n0 if it is done, 1 if it failed, 2 for wrong usage.\n"
        ".SH SEE ALSO\n.BR heisen\\-worker (1)\n.PP\nThe manual is in share/doc/heisen; start with getting\\-started.md.\n");
}

/* Takes page. name is NULL for the overview. */
static int write_page(const char *folder, const char *name, GString *page, struct error *err)
{
    char *path = g_strdup_printf("%s/heisen%s%s.1", folder, name ? "-" : "", name ? name : "");
    GError *cause = NULL;
    int rc = g_file_set_contents(path, page->str, -1, &cause) ? 0 : error_from_glib(err, ERR_INPUT, cause);
    g_free(path);
    g_string_free(page, TRUE);
    return rc;
}

static int write_pages(const char *folder, struct error *err)
{
    if (g_mkdir_with_parents(folder, 0755) < 0)
        return error_from_errno(err, "cannot create %s", folder);
    for (const struct command *const *command = commands; *command; command++)
        if (write_page(folder, (*command)->name, command_page(*command), err) < 0)
            return -1;
    return write_page(folder, NULL, overview_page(), err);
}

static int run(struct cli *cli, struct error *err)
{
    const char *name = cli->arguments[0], *folder = cli_text(cli, "folder");
    if (folder)
        return name ? error_set(err, ERR_USAGE, "give a command or --folder, not both")
                    : write_pages(folder, err);
    const struct command *command = NULL;
    if (name && command_find(&command, name, err) < 0)
        return -1;
    GString *page = command ? command_page(command) : overview_page();
    fputs(page->str, stdout);
    g_string_free(page, TRUE);
    return 0;
}

const struct command command_man = {
    .name = "man",
    .usage = "[COMMAND]",
    .summary = "Print a man page, or write them all",
    .examples = "heisen man bisect | man -l -\n"
                "heisen man --folder ~/.local/share/man/man1",
    .options = {options},
    .most_arguments = 1,
    .run = run,
};
