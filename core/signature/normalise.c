#include "core/signature/normalise.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SIGNAL_SPELLINGS = 10, MAX_MANGLED_BYTES = 1024 };

/* The C++ runtime's demangler, whose header is not C. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

char *normalise_spaces(const char *text)
{
    char *result = g_malloc(strlen(text) + 1), *end = result;
    for (; *text; text++)
        if (!g_ascii_isspace(*text))
            *end++ = *text;
        else if (end > result && end[-1] != ' ')
            *end++ = ' ';
    end -= end > result && end[-1] == ' ';
    *end = '\0';
    return result;
}

static const char *after_last(const char *text, const char *separators)
{
    const char *start = text + strlen(text);
    while (start > text && !strchr(separators, start[-1]))
        start--;
    return start;
}

char *normalise_file(const char *path)
{
    return normalise_spaces(after_last(path, "/\\"));
}

char *normalise_module(const char *path)
{
    const char *name = after_last(path, "/\\");
    if (g_str_has_prefix(name, "lib") && strcspn(name, ".") > strlen("libc"))
        name += strlen("lib");
    return g_ascii_strdown(name, (gssize)strcspn(name, "."));
}

static char *demangled(const char *symbol)
{
    const char *start = symbol + g_str_has_prefix(symbol, "__Z");
    if (!g_str_has_prefix(start, "_Z") || strlen(start) > MAX_MANGLED_BYTES)
        return g_strdup(symbol);
    char *mangled = g_strndup(start, strcspn(start, ". "));
    int status;
    char *readable = demangle(mangled, NULL, NULL, &status);
    char *result = g_strdup(readable ? readable : mangled);
    free(readable);
    g_free(mangled);
    return result;
}

/* What follows the bracket that closes the one at text. */
static const char *skip_brackets(const char *text)
{
    int depth = 0;
    do {
        if (strchr("<([{", *text))
            depth++;
        else if (strchr(")]}", *text) || (*text == '>' && text[-1] != '-'))
            depth--;
    } while (*++text && depth > 0);
    return text;
}

/* What follows a part of a C++ declaration that says nothing about the function; text if none starts there. */
static const char *skip_filler(const char *text)
{
    static const char *const fillers[] = {
        "(anonymous namespace)::", "{anonymous}::", "`anonymous namespace'::"};
    for (size_t i = 0; i < G_N_ELEMENTS(fillers); i++)
        if (*text == *fillers[i] && g_str_has_prefix(text, fillers[i]))
            return text + strlen(fillers[i]);
    if (*text == 'd' && g_str_has_prefix(text, "decltype"))
        return strchr(text, '(') ? skip_brackets(strchr(text, '(')) : text;
    return *text == '<' || *text == '[' ? skip_brackets(text) : text;
}

static void cut_clone_suffix(char *name)
{
    static const char *const suffixes[] = {".isra.", ".part.", ".constprop.", ".cold", ".lto_priv.",
                                           ".llvm.", "@"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix && !g_ascii_islower(suffix[strlen(suffixes[i])]))
            *suffix = '\0';
    }
}

char *normalise_symbol(const char *symbol)
{
    char *declaration = demangled(symbol);
    GString *name = g_string_new(NULL);
    bool new_word = false;
    for (const char *p = declaration, *next; *p; p = next) {
        if ((next = skip_filler(p)) != p)
            continue;
        if (*p == '(')
            break;
        next = p + 1;
        if (strchr(" *&", *p)) {
            new_word = true;
            continue;
        }
        if (new_word)
            g_string_truncate(name, 0);
        new_word = false;
        if (*p == 'o' && g_str_has_prefix(p, "operator") && !g_ascii_isalnum(p[8]) && p[8] != '_') {
            g_string_append_len(name, p, g_str_has_prefix(p, "operator()") ? 10 : (gssize)strcspn(p, "("));
            break;
        }
        g_string_append_c(name, *p);
    }
    g_free(declaration);
    cut_clone_suffix(name->str);
    return g_string_free(name, FALSE);
}

char *normalise_function(const char *symbol)
{
    char *qualified = normalise_symbol(symbol);
    char *name = g_strdup(after_last(qualified, ":"));
    g_free(qualified);
    return name;
}

char *normalise_signal(const char *spelling)
{
    /* Linux's numbers, a shell's exit status for each, and the nearest status on Windows. */
    static const char *const signals[][MAX_SIGNAL_SPELLINGS] = {
        {"SIGHUP", "1", "129", "Hangup"},
        {"SIGINT", "2", "130", "Interrupt"},
        {"SIGILL", "4", "132", "Illegal instruction", "Illegal", "0xC000001D", "-1073741795"},
        {"SIGTRAP", "5", "133", "Trace/breakpoint trap", "Trace/BPT trap", "0x80000003", "-2147483645"},
        {"SIGABRT", "6", "134", "Aborted", "Abort trap", "Abort", "Subprocess aborted", "Child aborted"},
        {"SIGBUS", "7", "135", "Bus error"},
        {"SIGFPE", "8", "136", "Floating point exception", "Floating-point exception", "Numerical",
         "0xC0000094"},
        {"SIGKILL", "9", "137", "Killed", "Subprocess killed"},
        {"SIGSEGV", "11", "139", "Segmentation fault", "SegFault", "0xC0000005", "-1073741819", "3221225477",
         "EXCEPTION_ACCESS_VIOLATION"},
        {"SIGPIPE", "13", "141", "Broken pipe"},
        {"SIGALRM", "14", "142", "Alarm clock"},
        {"SIGTERM", "15", "143", "Terminated", "Subprocess terminated"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        for (const char *const *known = signals[i]; *known; known++)
            if (g_ascii_strcasecmp(spelling, known == signals[i] ? *known + strlen("SIG") : *known) == 0)
                return g_strdup(signals[i][0]);
    return g_ascii_isdigit(*spelling) ? g_strconcat("signal ", spelling, NULL) : g_strdup(spelling);
}

char *normalise_message(struct match *match, const struct rules *rules, const char *message)
{
    char *masked = pattern_replace(match, rules->variable, message, "#");
    char *result = normalise_spaces(masked);
    g_free(masked);
    for (size_t size = strlen(result); size && strchr(".: ", result[size - 1]);)
        result[--size] = '\0';
    return result;
}

char *normalise_statement(struct match *match, const struct rules *rules, const char *statement)
{
    GString *joined = g_string_new(NULL);
    for (const char *line = statement; *(line += strspn(line, " \t\n"));) {
        const char *last = joined->len ? &joined->str[joined->len - 1] : "(";
        bool spaced = !strchr("([.", *last) && !strchr(")].", *line);
        if (*last == ',' && strchr(")]}", *line))
            g_string_truncate(joined, joined->len - 1);
        if (spaced)
            g_string_append_c(joined, ' ');
        size_t size = strcspn(line, "\n");
        g_string_append_len(joined, line, (gssize)size);
        line += size;
    }
    char *result = normalise_message(match, rules, joined->str);
    g_string_free(joined, TRUE);
    return result;
}

char *normalise_gist(struct match *match, const struct rules *rules, const char *message)
{
    static const char value_starts[] = "#:=<[{'\",";
    char *gist = normalise_message(match, rules, message);
    size_t size = strcspn(gist, value_starts);
    while (gist[size] == ':' && gist[size + 1] == ':')
        size += 2 + strcspn(gist + size + 2, value_starts);
    gist[size] = '\0';
    g_strchomp(gist);
    return gist;
}

struct test_name normalise_test(struct match *match, const struct rules *rules, const char *name)
{
    static const char separators[] = "./\\:#$+";
    struct test_name result = {0};
    if (!name)
        return result;
    char *bare = g_strstrip(pattern_replace(match, rules->test_decoration, name, ""));
    /* A name with spaces is a sentence, in which punctuation separates nothing. */
    const char *leaf = strchr(bare, ' ') ? bare : after_last(bare, separators);
    result.leaf = g_strdup(*leaf ? leaf : name);
    size_t size = leaf - bare;
    while (size && strchr(separators, bare[size - 1]))
        size--;
    bare[size] = '\0';
    result.suite = size ? g_strdup(after_last(bare, separators)) : NULL;
    g_free(bare);
    return result;
}

void test_name_clear(struct test_name *name)
{
    g_free(name->suite);
    g_free(name->leaf);
}

bool test_name_same(const struct test_name *a, const struct test_name *b)
{
    return a->leaf && b->leaf && strcmp(a->leaf, b->leaf) == 0 &&
           (!a->suite || !b->suite || strcmp(a->suite, b->suite) == 0);
}
