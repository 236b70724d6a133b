#include "daemon/intake/sources/platform_hint.h"

#include "base/platform.h"

char **hint_words(const char *text)
{
    GString *plain = g_string_ascii_down(g_string_new(text));
    g_string_replace(plain, "x86_64", "x64", 0);
    g_string_replace(plain, "x86-64", "x64", 0);
    char **words = g_regex_split_simple("[^a-z0-9]+", plain->str, G_REGEX_RAW, 0);
    g_string_free(plain, TRUE);
    return words;
}

/* GitHub's images for arm64 are called ubuntu-24.04-arm and windows-11-arm. A bare 386 may be any number. */
static const char *arch_at(char **words, size_t i)
{
    bool after_version = i > 0 && g_ascii_isdigit(*words[i - 1]);
    if (after_version && g_str_equal(words[i], "arm"))
        return platform_arch("arm64");
    return g_ascii_isdigit(*words[i]) ? NULL : platform_arch(words[i]);
}

char *platform_hinted(const char *name, const char *job)
{
    char *both = g_strjoin(" of ", name ? name : "", job, NULL);
    char **words = hint_words(both);
    const char *os = NULL, *arch = NULL;
    for (size_t i = 0; words[i]; i++) {
        os = os ? os : platform_os(words[i]);
        arch = arch ? arch : arch_at(words, i);
    }
    g_strfreev(words);
    g_free(both);
    return os && arch ? g_strjoin("-", os, arch, NULL) : g_strdup(arch);
}
