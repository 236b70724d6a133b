#include "worker/linux/fake_clock.h"

#include <elf.h>
#include <link.h>
#include <math.h>
#include <string.h>

enum {
    DAY_S = 24 * 3600,
    /* Shifted clocks start in the years 2032 to 2037: after the files were written, and within 32 bits. */
    FIRST_DAY = 22645,
    DAYS = 6 * 365,
    HEAD_BYTES = 4 << 20, /* of a program, where its notes and dynamic symbols are */
    MAX_WORDS = 256,
};

/* A clock that starts just before midnight is between these distances from it, on a log scale. */
static const double NEAR_MIDNIGHT_S = 0.003, FAR_FROM_MIDNIGHT_S = 10;

/* The folder of the C library that we run on is also that of the right libfaketime. */
static int note_libc_folder(struct dl_phdr_info *object, size_t size, void *folder)
{
    if (!strstr(object->dlpi_name, "/libc.so"))
        return 0;
    *(char **)folder = g_path_get_dirname(object->dlpi_name);
    return 1;
}

/* Looks where the faketime on PATH was installed, then among the system's libraries. Free with g_free(). */
static char *find_library(void)
{
    char *program = g_find_program_in_path("faketime"), *libc = NULL, *found = NULL;
    char *prefix = program ? g_canonicalize_filename("../../lib", program) : NULL;
    dl_iterate_phdr(note_libc_folder, (void *)&libc);
    const char *folders[] = {prefix, libc, "/usr/local/lib", "/usr/lib64", "/usr/lib"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders) && !found; i++) {
        found = folders[i] ? g_build_filename(folders[i], "faketime", "libfaketimeMT.so.1", NULL) : NULL;
        if (found && !g_file_test(found, G_FILE_TEST_EXISTS))
            g_clear_pointer(&found, g_free);
    }
    g_free(libc);
    g_free(prefix);
    g_free(program);
    return found;
}

static bool has_loader(const char *bytes, size_t size)
{
    const ElfW(Ehdr) *header = (const void *)bytes;
    if (header->e_phoff > size || header->e_phnum > (size - header->e_phoff) / sizeof(ElfW(Phdr)))
        return false;
    for (size_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment;
        memcpy(&segment, bytes + header->e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_type == PT_INTERP)
            return true;
    }
    return false;
}

/* NULL for a program that takes the library, and for a file that is no program. */
static const char *obstacle_in(const char *bytes, size_t size)
{
    static const char go_note[] = "\4\0\0\0Go\0";
    static const char *const sanitizers[] = {"__asan_init", "__hwasan_init", "__lsan_init", "__msan_init",
                                             "__tsan_init"};
    if (size < sizeof(ElfW(Ehdr)) || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (bytes[EI_CLASS] != (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32))
        return "is for another kind of machine than libfaketime";
    if (memmem(bytes, size, go_note, sizeof go_note))
        return "is a Go program, which reads the clock without the C library";
    if (!has_loader(bytes, size))
        return "is linked statically, so libfaketime cannot reach it";
    for (size_t i = 0; i < G_N_ELEMENTS(sanitizers); i++)
        if (memmem(bytes, size, sanitizers[i], strlen(sanitizers[i]) + 1))
            return "has a sanitizer, which libfaketime would break";
    return NULL;
}

/* The executable file that a word of the command would start, or NULL. Free with g_free(). */
static char *find_program(const struct process_spec *command, const char *word)
{
    const char *search = strchr(word, '/') ? "." : g_environ_getenv(command->env, "PATH");
    char **folders = g_strsplit(search ? search : "", ":", -1), *found = NULL;
    for (char **folder = folders; *folder && !found; folder++) {
        char *base = g_canonicalize_filename(*folder, command->folder);
        found = g_canonicalize_filename(word, base);
        if (!g_file_test(found, G_FILE_TEST_IS_REGULAR) || !g_file_test(found, G_FILE_TEST_IS_EXECUTABLE))
            g_clear_pointer(&found, g_free);
        g_free(base);
    }
    g_strfreev(folders);
    return found;
}

static int check_word(const struct process_spec *command, const char *word, struct error *err)
{
    char *path = *word ? find_program(command, word) : NULL;
    GMappedFile *file = path ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    const char *obstacle =
        file ? obstacle_in(g_mapped_file_get_contents(file), MIN(g_mapped_file_get_length(file), HEAD_BYTES))
             : NULL;
    g_clear_pointer(&file, g_mapped_file_unref);
    g_free(path);
    return obstacle ? error_set(err, ERR_INPUT, "%s %s", word, obstacle) : 0;
}

bool fake_clock_is_wanted(const struct job_pressure *wanted)
{
    return wanted->clock_speed > 1 || wanted->clock_date;
}

int fake_clock_check(const struct process_spec *command, struct error *err)
{
    char *library = find_library(), *line = g_strjoinv(" ", command->argv);
    char **words = g_strsplit_set(line, " \t\n;&|()'\"", MAX_WORDS);
    int rc = library ? 0 : error_set(err, ERR_NOT_FOUND, "libfaketime is not installed");
    if (rc == 0 && g_environ_getenv(command->env, "FAKETIME"))
        rc = error_set(err, ERR_INPUT, "the test has a fake clock already");
    for (char **word = words; *word && rc == 0; word++)
        rc = check_word(command, *word, err);
    g_strfreev(words);
    g_free(line);
    g_free(library);
    return rc;
}

/* The Unix time at which the clock starts. Half of the seeds give a moment just before midnight, and half of those
 * the end of a month. */
static double start_of(uint32_t seed, const char *zone_name)
{
    GRand *random = g_rand_new_with_seed(seed);
    GDateTime *day =
        g_date_time_new_from_unix_utc((int64_t)DAY_S * (FIRST_DAY + g_rand_int_range(random, 0, DAYS)));
    bool at_midnight = g_rand_boolean(random), ends_month = at_midnight && g_rand_boolean(random);
    GTimeZone *zone = g_time_zone_new_identifier(zone_name);
    zone = zone ? zone : g_time_zone_new_utc();
    GDateTime *midnight = g_date_time_new(zone, g_date_time_get_year(day), g_date_time_get_month(day),
                                          ends_month ? 1 : g_date_time_get_day_of_month(day), 0, 0, 0);
    double share = g_rand_double(random);
    double start =
        (double)g_date_time_to_unix(midnight) -
        (at_midnight ? NEAR_MIDNIGHT_S * pow(FAR_FROM_MIDNIGHT_S / NEAR_MIDNIGHT_S, share) : share * DAY_S);
    g_date_time_unref(midnight);
    g_time_zone_unref(zone);
    g_date_time_unref(day);
    g_rand_free(random);
    return start;
}

char **fake_clock_environment(const struct process_spec *command, const struct job_pressure *wanted)
{
    char **env = g_strdupv(command->env);
    double shift_s = wanted->clock_date
                         ? start_of((uint32_t)wanted->clock_date, g_environ_getenv(env, "TZ")) -
                               (double)g_get_real_time() / G_USEC_PER_SEC
                         : 0;
    char shift[G_ASCII_DTOSTR_BUF_SIZE], *library = find_library();
    const char *others = g_environ_getenv(env, "LD_PRELOAD");
    char *preload = g_strconcat(others ? others : "", others ? ":" : "", library, NULL);
    char *clock = g_strdup_printf("%s%s", shift_s < 0 ? "" : "+",
                                  g_ascii_formatd(shift, sizeof shift, "%.6f", shift_s));
    char *fast = g_strdup_printf("%s x%d", clock, wanted->clock_speed);
    env = g_environ_setenv(env, "LD_PRELOAD", preload, TRUE);
    env = g_environ_setenv(env, "FAKETIME", wanted->clock_speed > 1 ? fast : clock, TRUE);
    /* Its mend for a hang in old C libraries makes the timed waits of a JVM spin. */
    env = g_environ_setenv(env, "FAKETIME_FORCE_MONOTONIC_FIX", "0", FALSE);
    g_free(fast);
    g_free(clock);
    g_free(preload);
    g_free(library);
    return env;
}

int fake_clock_check_output(const char *output, struct error *err)
{
    if (strstr(output, "runtime does not come first in initial library list"))
        return error_set(err, ERR_INPUT, "the test has a sanitizer, which libfaketime would break");
    if (g_regex_match_simple("^(libfaketime: |ERROR: ld\\.so: .*libfaketime)", output,
                             G_REGEX_RAW | G_REGEX_MULTILINE, 0))
        return error_set(err, ERR_INPUT, "libfaketime does not work in this test");
    return 0;
}
