#include <string.h>

#include "cli/charsets.h"
#include "cli/options/command.h"
#include "cli/output/print.h"

enum { EXIT_USAGE = 2 };

static void print_overview(FILE *stream)
{
    fputs("Usage: heisen COMMAND [OPTION...]\n\n" COMMAND_OVERVIEW ".\n\n", stream);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(stream, "  %-14s%.*s\n", (*command)->name, (int)strcspn((*command)->summary, "\n"),
                (*command)->summary);
    fputs("\nFor one flaky test, start with `heisen repro -- TEST` and `heisen bisect -- TEST`.\n"
          "`heisen COMMAND --help` has the options, and examples.\n",
          stream);
}

static int run(char **words, struct error *err)
{
    const struct command *command;
    if (command_find(&command, words[0], err) < 0)
        return -1;
    struct cli cli;
    char *help = NULL;
    int status = cli_parse(&cli, &help, command, words, err);
    if (help)
        fputs(help, stdout);
    else if (status == 0)
        status = command->run(&cli, err);
    g_free(help);
    cli_clear(&cli);
    return status;
}

int main(int argc, char **argv)
{
    g_set_prgname("heisen");
    charsets_init();
    bool wants_help = argc > 1 && g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, argv[1]);
    struct error err;
    int status = EXIT_SUCCESS;
    if (argc == 1) {
        print_overview(stderr);
        status = EXIT_USAGE;
    } else if (wants_help && argc == 2) {
        print_overview(stdout);
    } else if (strcmp(argv[1], "--version") == 0) {
        puts("heisen " HEISEN_VERSION);
    } else {
        status = run(wants_help ? (char *[]){argv[2], "--help", NULL} : argv + 1, &err);
    }
    if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
        status = error_from_errno(&err, "cannot write the output");
    if (status >= 0)
        return status;
    print_to(stderr, INK_PLAIN, "heisen: %s\n", err.message);
    return err.code == ERR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
