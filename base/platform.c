#include "base/platform.h"

#include <string.h>

enum { MAX_SPELLINGS = 10 };

/* Each row starts with our own spelling. */
static const char *const arches[][MAX_SPELLINGS] = {
    {"x86-64", "x86_64", "x64", "amd64"},
    {"x86", "i386", "i486", "i586", "i686", "386", "ia32"},
    {"arm64", "aarch64", "arm64-v8a", "armv8"},
    {"arm", "arm32", "armhf", "armel", "armv7", "armv7l", "armv7a", "armeabi-v7a", "aarch32"},
    {0},
};
static const char *const systems[][MAX_SPELLINGS] = {
    {"linux"},
    {"windows", "win", "windows_nt"},
    {"macos", "osx", "darwin", "mac"},
    {"android"},
    {"ios"},
    {"freebsd"},
    {0},
};

/* Our name for the longest spelling that text starts with, up to a dash or the end; *rest is what follows. */
static const char *take_word(const char **rest, const char *const table[][MAX_SPELLINGS], const char *text)
{
    const char *name = NULL;
    size_t longest = 0;
    for (; (*table)[0]; table++)
        for (const char *const *spelling = *table; *spelling; spelling++) {
            size_t length = strlen(*spelling);
            if (length > longest && g_ascii_strncasecmp(text, *spelling, length) == 0 &&
                (text[length] == '-' || !text[length])) {
                name = (*table)[0];
                longest = length;
            }
        }
    *rest = text + longest + (name && text[longest]);
    return name;
}

static const char *whole_word(const char *const table[][MAX_SPELLINGS], const char *text)
{
    const char *rest;
    const char *name = take_word(&rest, table, text);
    return *rest ? NULL : name;
}

const char *platform_arch(const char *spelling)
{
    return whole_word(arches, spelling);
}

const char *platform_os(const char *spelling)
{
    return whole_word(systems, spelling);
}

static void each_spelling(const char *const table[][MAX_SPELLINGS],
                          void (*take)(void *data, const char *spelling), void *data)
{
    for (; (*table)[0]; table++)
        for (const char *const *spelling = *table; *spelling; spelling++)
            take(data, *spelling);
}

void platform_each_arch(void (*take)(void *data, const char *spelling), void *data)
{
    each_spelling(arches, take, data);
}

void platform_each_os(void (*take)(void *data, const char *spelling), void *data)
{
    each_spelling(systems, take, data);
}

/* i386 with the flavour "64" would be named x86-64. */
static bool flavour_extends_arch(const char *arch, const char *flavour)
{
    const char *rest;
    char *name = g_strjoin("-", arch, flavour, NULL);
    bool extends = take_word(&rest, arches, name) != arch;
    g_free(name);
    return extends;
}

int platform_parse(struct platform *out, const char *name, struct error *err)
{
    const char *rest;
    const char *os = take_word(&rest, systems, name);
    struct platform platform = {.os = os ? os : "linux", .arch = take_word(&rest, arches, rest)};
    size_t length = strspn(rest, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-");
    if (!platform.arch || rest[length] || length >= sizeof platform.flavour ||
        flavour_extends_arch(platform.arch, rest))
        return error_set(err, ERR_INPUT,
                         "'%s' is not a platform: expected OS-ARCH[-FLAVOUR], such as linux-arm64-checked, "
                         "with an arch of x86-64, x86, arm or arm64",
                         name);
    for (size_t i = 0; i < length; i++)
        platform.flavour[i] = g_ascii_tolower(rest[i]);
    *out = platform;
    return 0;
}

char *platform_name(const struct platform *platform)
{
    return g_strjoin("-", platform->os, platform->arch, *platform->flavour ? platform->flavour : NULL, NULL);
}

struct platform platform_host(void)
{
#if defined(__x86_64__)
    return (struct platform){"linux", "x86-64"};
#elif defined(__aarch64__)
    return (struct platform){"linux", "arm64"};
#elif defined(__arm__)
    return (struct platform){"linux", "arm"};
#elif defined(__i386__)
    return (struct platform){"linux", "x86"};
#else
#error "heisen runs on x86-64, x86, arm and arm64"
#endif
}

bool platform_serves(const char *offered, const char *wanted)
{
    struct platform have, want;
    struct error ignored;
    return platform_parse(&have, offered, &ignored) == 0 && platform_parse(&want, wanted, &ignored) == 0 &&
           have.os == want.os && have.arch == want.arch &&
           (!*have.flavour || strcmp(have.flavour, want.flavour) == 0);
}
