/* The values of a command's options, whether it is written as a shell line or printed as a list. */
#include "core/signature/secret_finders.h"

enum { MAX_GAP_BYTES = 160, MAX_COMMAND_BYTES = 1024 };

#define WORD_STOPS " \t\r\n"

/* Options that take a password only in some commands. */
static const struct password_option {
    const char *option;
    const char *commands; /* one of these words comes before it */
    enum { APART, ATTACHED, EITHER } form;
    const char *subcommand; /* and this one, unless it is NULL */
} password_options[] = {
    {"-p", "mysql mysqldump mysqladmin mysqlimport mysqlcheck mariadb mariadb-dump 7z 7za", ATTACHED},
    {"-p", "docker podman nerdctl buildah skopeo oras crane helm az oc cf", EITHER, "login"},
    {"-p", "sshpass mongo mongosh mongodump mongorestore cqlsh twine", EITHER},
    {"-P", "sqlcmd bcp zip unzip mosquitto_pub mosquitto_sub ipmitool", EITHER},
    {"-a", "redis-cli valkey-cli"},
    {"-w", "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami"},
    {"-k", "nuget openssl unlock-keychain"},
    {"-t", "codecov"},
    {"-U", "smbclient rpcclient smbcacls", EITHER},
};

/* What stands between two arguments. */
struct gap {
    const char *end;
    bool comma, line_break, tag;
};

static size_t line_break_size(const char *at)
{
    static const char *const forms[] = {"\n",    "\r",    "\\n",   "\\r",  "\\\\n",
                                        "&#10;", "&#13;", "&#xA;", "&#xD;"};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (g_str_has_prefix(at, forms[i]))
            return strlen(forms[i]);
    return 0;
}

/* Such as pytest's "E", YAML's "-", or an index: "argv[2]:". */
static size_t margin_size(const char *at)
{
    size_t size = 0;
    while (size < MAX_NAME_BYTES && !strchr(WORD_STOPS "\"'", at[size]))
        size++;
    bool is_index = size > 1 && is_one_of(at[size - 1], ":]=") &&
                    span_has((struct span){at, at + size}, g_unichar_isdigit);
    return at[size] == ' ' && (is_index || (size == 1 && is_one_of(*at, "E-+#|>="))) ? size : 0;
}

/* Up to its end, or to the value of its attribute. */
static size_t tag_size(const char *at)
{
    if (g_str_has_prefix(at, "/>"))
        return strlen("/>");
    for (size_t size = 1; *at == '<' && at[size] && size < MAX_NAME_BYTES; size++)
        if (is_one_of(at[size], ">="))
            return size + 1;
    return 0;
}

static struct gap gap_at(const char *start)
{
    struct gap gap = {start};
    bool in_markup = g_str_has_prefix(start, "</") || g_str_has_prefix(start, "/>");
    for (size_t size = 1; size && gap.end - start < MAX_GAP_BYTES; gap.end += size) {
        const char *at = gap.end;
        if (is_one_of(*at, " \t,")) {
            gap.comma |= *at == ',';
            size = 1;
        } else if (g_str_has_prefix(at, "\\\n")) {
            size = strlen("\\\n");
        } else if ((size = line_break_size(at))) {
            gap.line_break = true;
        } else if (in_markup && (size = tag_size(at))) {
            gap.tag = true;
        } else {
            size = gap.line_break ? margin_size(at) : 0;
        }
    }
    return gap;
}

static bool follows_comma(const char *text, const char *at)
{
    while (at > text && g_ascii_isspace(at[-1]))
        at--;
    return at > text && is_one_of(at[-1], ",[");
}

/* False if what follows the option is no argument, but a sentence, source code or another option. */
static bool next_argument(struct value *value, const char *text, struct span option)
{
    size_t quote = quote_size(option.end);
    struct gap gap = gap_at(option.end + quote);
    if (gap.end == option.end + quote)
        return false;
    *value = value_at(gap.end, gap.tag ? "<\r\n" : gap.comma ? ",]\r\n" : WORD_STOPS);
    if (is_quoted(value))
        return !g_str_has_prefix(value->span.start, "--");
    if (quote || is_one_of(*gap.end, "-|&;"))
        return false;
    if (gap.comma)
        return follows_comma(text, option.start);
    return !gap.line_break || gap.tag || *value->span.end != ' ';
}

/* An escaped quote or line break ends in a letter or a digit. */
static bool starts_word(const char *text, const char *at)
{
    size_t before = at - text, escaped_quote = strlen("\\u0022");
    return !before || !is_name_char(at[-1]) || (before > 1 && at[-2] == '\\') ||
           (before >= escaped_quote && quote_size(at - escaped_quote) == escaped_quote);
}

/* As in tests/mysql, which is no program. */
static bool is_in_path(const char *text, struct span word)
{
    size_t bin = strlen("bin/");
    return *word.end == '/' ||
           (word.start > text && word.start[-1] == '/' &&
            !((size_t)(word.start - text) >= bin && g_str_has_prefix(word.start - bin, "bin/")));
}

static bool starts_line(const char *text, const char *at)
{
    size_t reach = MIN(at - text, MAX_GAP_BYTES);
    const char *line_break = memrchr(at - reach, '\n', reach);
    const char *first = line_break ? gap_at(line_break).end : NULL;
    return first && first + quote_size(first) == at;
}

/* How far the text has been searched for some words, and where each thing was last seen. */
struct search {
    const char *words;
    const char *done, *word, *command_end;
};

/* Options are met in order, so each search goes on from where it stopped. */
struct reading {
    const char *text;
    GArray *searches;
};

static struct search *search_for(struct reading *reading, const char *words)
{
    guint i = 0;
    while (i < reading->searches->len && g_array_index(reading->searches, struct search, i).words != words)
        i++;
    if (i == reading->searches->len)
        g_array_append_val(reading->searches,
                           ((struct search){words, reading->text, .command_end = reading->text}));
    return &g_array_index(reading->searches, struct search, i);
}

static bool ends_command(const char *text, const char *at)
{
    if (*at == '\n')
        return at == text || !is_one_of(at[-1], ",\\>");
    return is_one_of(*at, ";|&") && at[1] == ' ' && !(*at == ';' && quote_size(at + 2));
}

/* Whether the option's command has one of the words before it. With an argument on each line, there is no telling
 * where a command starts. */
static bool command_has(struct reading *reading, struct span option, const char *words)
{
    const char *text = reading->text, *floor = option.start - MIN(option.start - text, MAX_COMMAND_BYTES);
    struct search *search = search_for(reading, words);
    for (const char *at = MAX(search->done, floor); at < option.start; at++)
        if (ends_command(text, at))
            search->command_end = at;
        else if (g_ascii_isalnum(*at) && starts_word(text, at)) {
            struct span word = {at, at + strspn(at, BASE64URL)};
            search->word = span_is_any(word, words) && !is_in_path(text, word) ? at : search->word;
        }
    search->done = option.start;
    return search->word && search->word >= floor &&
           (search->word >= search->command_end || starts_line(text, option.start));
}

/* As in -pX. */
static bool has_attached_value(struct span option)
{
    const char *after = option.start + strlen("-p");
    struct gap gap = gap_at(after + quote_size(after));
    return gap.end == after + quote_size(after) && *gap.end && !is_one_of(*gap.end, "])");
}

static const char *mark_password_option(GArray *secrets, struct reading *reading, struct span option)
{
    bool attached = has_attached_value(option);
    for (size_t i = 0; i < G_N_ELEMENTS(password_options); i++) {
        const struct password_option *known = &password_options[i];
        struct value value;
        if (option.start[1] != known->option[1] || known->form == (attached ? APART : ATTACHED))
            continue;
        if (attached)
            value = value_at(option.start + strlen("-p"), WORD_STOPS);
        if ((attached || next_argument(&value, reading->text, option)) && !is_small_number(value.span) &&
            command_has(reading, option, known->commands) &&
            (!known->subcommand || command_has(reading, option, known->subcommand)))
            return mark_value(secrets, value, SECRET, false);
    }
    return option.end;
}

/* user:password, which to a container's tools is user:group. */
static const char *mark_credentials(GArray *secrets, struct reading *reading, struct span option,
                                    struct value value)
{
    const char *colon = memchr(value.span.start, ':', value.span.end - value.span.start);
    if (!colon)
        return option.end;
    struct span user = {value.span.start, colon}, password = {colon + 1, value.span.end};
    bool is_pair = user.end - user.start > 1 && user.start + strspn(user.start, BASE64URL ".@\\$") == colon &&
                   !is_one_of(*password.start, ":/\\") && !is_small_number(password);
    if (!command_has(reading, option, "curl") &&
        (!is_pair || command_has(reading, option, "docker podman nerdctl docker-compose sudo")))
        return option.end;
    if (looks_random(user))
        mark(secrets, user.start, user.end);
    value.span = password;
    return mark_value(secrets, value, SECRET, false);
}

static bool takes_credentials(struct reading *reading, struct span option)
{
    return span_is_any(option,
                       "-u --user --proxy-user --auth --creds --src-creds --dest-creds --basic-auth") ||
           (option.start[1] != '-' && option.end[-1] == 'u' && command_has(reading, option, "curl"));
}

/* As in `echo x | docker login --password-stdin`. */
static void mark_piped_input(GArray *secrets, const char *text, struct span option)
{
    const char *floor = option.start - MIN(option.start - text, MAX_COMMAND_BYTES);
    const char *pipe = memrchr(floor, '|', option.start - floor), *at = pipe;
    if (!pipe)
        return;
    while (at > floor && !is_one_of(at[-1], "\n") && !g_str_has_prefix(at, "echo ") &&
           !g_str_has_prefix(at, "printf "))
        at--;
    if (!g_str_has_prefix(at, "echo ") && !g_str_has_prefix(at, "printf "))
        return;
    struct value value;
    do { /* past the command, its options and printf's format */
        at += strcspn(at, " |");
        at += strspn(at, " ");
        value = value_at(at, "|\r\n");
    } while (at < pipe && (*at == '-' || g_str_has_prefix(value.span.start, "%s")));
    const char *end = is_quoted(&value) && quote_size(value.span.end) ? value.span.end : pipe;
    while (end > value.span.start && is_one_of(end[-1], " \\\n"))
        end--;
    if (at < pipe)
        mark(secrets, value.span.start, end);
}

/* Returns where to search on. */
static const char *mark_option(GArray *secrets, struct reading *reading, struct span option)
{
    struct value value;
    enum secrecy secrecy = secrecy_of(option, false);
    if (span_is_any(option, "--password-stdin --with-token"))
        mark_piped_input(secrets, reading->text, option);
    if (span_is_any(option, "-b") && command_has(reading, option, "curl"))
        secrecy = SECRET_LINE_IF_PAIRS;
    if (takes_credentials(reading, option)) {
        if (*option.end == '=')
            return mark_credentials(secrets, reading, option, value_at(option.end + 1, WORD_STOPS));
        if (next_argument(&value, reading->text, option) &&
            memchr(value.span.start, ':', value.span.end - value.span.start))
            return mark_credentials(secrets, reading, option, value);
    }
    if (secrecy != PUBLIC && next_argument(&value, reading->text, option))
        return mark_value(secrets, value, secrecy, false);
    if (option.start[1] == 'u' && has_attached_value(option) && command_has(reading, option, "curl"))
        return mark_credentials(secrets, reading, option, value_at(option.start + strlen("-u"), WORD_STOPS));
    return mark_password_option(secrets, reading, option);
}

/* As in `aws configure set NAME x` and `npm config set NAME x`. */
static void find_settings(GArray *secrets, const char *text)
{
    for (const char *at = text; (at = strstr(at, "config"));) {
        struct span command = {at, at + strspn(at, ALNUM)};
        struct value verb, name, value;
        at = command.end;
        if (!span_is_any(command, "config configure") || !next_argument(&verb, text, command) ||
            !span_is_any(verb.span, "set") || !next_argument(&name, text, verb.span) ||
            !next_argument(&value, text, name.span))
            continue;
        struct span last = {name.span.end, name.span.end};
        while (last.start > name.span.start && is_name_char(last.start[-1]))
            last.start--;
        at = mark_value(secrets, value, secrecy_of(last, false), false);
    }
}

void find_secret_arguments(GArray *secrets, const char *text)
{
    find_settings(secrets, text);
    struct reading reading = {text, g_array_new(FALSE, FALSE, sizeof(struct search))};
    for (const char *at = text; (at = strchr(at, '-'));) {
        struct span option = {at, at + strspn(at, BASE64URL)};
        bool is_option =
            at[1] == '-' ? g_ascii_isalpha(at[2]) : g_ascii_isalpha(at[1]) && starts_word(text, at);
        at = is_option ? mark_option(secrets, &reading, option) : option.end;
        at = MAX(at, option.end);
    }
    g_array_unref(reading.searches);
}
