/* Completion scripts, written from the tables that parse the commands. */
#include <string.h>

#include "cli/options/command.h"

/* The first line of text, as one word for any of the shells. */
static void print_quoted(const char *text)
{
    putchar('\'');
    for (; *text && *text != '\n'; text++)
        if (*text == '\'' || *text == '\\')
            printf("'\\%c'", *text);
        else
            putchar(*text);
    putchar('\'');
}

/* The words of the usage that are typed as they stand, with spaces between them. Free with g_free(). */
static char *keywords(const struct command *command)
{
    char **words = g_strsplit_set(command->usage ? command->usage : "", " |[]", -1);
    GString *found = g_string_new(NULL);
    for (char **word = words; *word; word++)
        if (g_ascii_islower(**word))
            g_string_append_printf(found, "%s%s", found->len ? " " : "", *word);
    g_strfreev(words);
    return g_string_free(found, FALSE);
}

static void print_bash_command(const struct command *command, const GPtrArray *options, const char *words)
{
    printf("    %s) words='%s' options='", command->name, words);
    for (guint i = 0; i < options->len; i++)
        printf("%s--%s", i ? " " : "", ((const struct option_spec *)options->pdata[i])->name);
    puts("' ;;");
}

static void print_zsh_command(const struct command *command, const GPtrArray *options, const char *words)
{
    printf("    %s) _arguments -S", command->name);
    for (guint i = 0; i < options->len; i++) {
        const struct option_spec *option = options->pdata[i];
        GString *spec = g_string_new(option->help);
        g_string_replace(spec, "\\", "\\\\", 0);
        g_string_replace(spec, "]", "\\]", 0);
        char *text = g_strdup_printf("%s--%s%s[%s]%s", option->repeats ? "*" : "", option->name,
                                     option->value ? "=" : "", spec->str, option->value ? ": :_files" : "");
        fputs(" \\\n        ", stdout);
        print_quoted(text);
        g_free(text);
        g_string_free(spec, TRUE);
    }
    if (*words)
        printf(" \\\n        '1: :(%s)'", words);
    puts(" \\\n        '*: :_files' ;;");
}

static void print_fish_command(const struct command *command, const GPtrArray *options, const char *words)
{
    if (*words)
        printf("complete -c heisen -n '__heisen_is %s' -f -a '%s'\n", command->name, words);
    for (guint i = 0; i < options->len; i++) {
        const struct option_spec *option = options->pdata[i];
        printf("complete -c heisen -n '__heisen_is %s' -l %s%s -d ", command->name, option->name,
               option->value ? " -r" : "");
        print_quoted(option->help);
        putchar('\n');
    }
}

static void print_bash_name(const struct command *command)
{
    printf(" %s", command->name);
}

static void print_zsh_name(const struct command *command)
{
    printf("        %s:", command->name);
    print_quoted(command->summary);
    putchar('\n');
}

static void print_fish_name(const struct command *command)
{
    printf("complete -c heisen -n '__heisen_is \"\"' -f -a %s -d ", command->name);
    print_quoted(command->summary);
    putchar('\n');
}

/* A script is its start, every name, its middle, every command, and its end. */
static const struct shell {
    const char *name, *start, *middle, *end;
    void (*print_name)(const struct command *command);
    void (*print_command)(const struct command *command, const GPtrArray *options, const char *words);
} shells[] = {
    {"bash",
     "_heisen() {\n"
     "    local each word=${COMP_WORDS[COMP_CWORD]} options='--help --version' words='",
     "'\n"
     "    ((COMP_CWORD == 1)) || case ${COMP_WORDS[1]} in\n",
     "    esac\n"
     "    ((COMP_CWORD <= 2)) || words=\n"
     "    [[ $word != -* ]] || words=$options\n"
     "    COMPREPLY=()\n"
     "    for each in $words; do [[ $each != \"$word\"* ]] || COMPREPLY+=(\"$each\"); done\n"
     "}\n"
     "complete -o default -F _heisen heisen\n",
     print_bash_name, print_bash_command},
    {"zsh",
     "#compdef heisen\n"
     "_heisen() {\n"
     "    local -a names=(\n",
     "    )\n"
     "    if ((CURRENT == 2)); then _describe command names; return; fi\n"
     "    shift words; ((CURRENT--))\n"
     "    case $words[1] in\n",
     "    esac\n"
     "}\n"
     "if [[ $funcstack[1] == _heisen ]]; then _heisen \"$@\"; else compdef _heisen heisen; fi\n",
     print_zsh_name, print_zsh_command},
    {"fish",
     "function __heisen_is\n"
     "    set -l words (commandline -opc)\n"
     "    test \"$words[2]\" = $argv[1]\n"
     "end\n",
     "", "", print_fish_name, print_fish_command},
};

static void print_script(const struct shell *shell)
{
    fputs(shell->start, stdout);
    for (const struct command *const *command = commands; *command; command++)
        shell->print_name(*command);
    fputs(shell->middle, stdout);
    for (const struct command *const *command = commands; *command; command++) {
        GPtrArray *options = command_options(*command);
        char *words = keywords(*command);
        shell->print_command(*command, options, words);
        g_free(words);
        g_ptr_array_unref(options);
    }
    fputs(shell->end, stdout);
}

static int run(struct cli *cli, struct error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shells); i++)
        if (strcmp(shells[i].name, cli->arguments[0]) == 0) {
            print_script(&shells[i]);
            return 0;
        }
    return error_set(err, ERR_USAGE, "expected %s", command_completion.usage);
}

const struct command command_completion = {
    .name = "completion",
    .usage = "bash | zsh | fish",
    .summary = "Print a script that lets a shell complete heisen's commands and options",
    .examples = "source <(heisen completion bash)\n"
                "heisen completion fish > ~/.config/fish/completions/heisen.fish",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
