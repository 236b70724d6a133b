#include "base/trace/code/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

Elf_Scn *elf_section_named(Elf *elf, const char *name)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) < 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
        if (header.sh_type != SHT_NOBITS && g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
            return section;
    return NULL;
}

/* Empty if it has none. Free with g_free(). */
static char *build_id_of(Elf *elf)
{
    const void *bytes;
    GString *id = g_string_new(NULL);
    for (ssize_t i = 0, size = dwelf_elf_gnu_build_id(elf, &bytes); i < size; i++)
        g_string_append_printf(id, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(id, FALSE);
}

static GElf_Word checksum_of(int fd)
{
    uint8_t block[1 << 16];
    uLong sum = 0;
    for (ssize_t size; (size = read(fd, block, sizeof block)) > 0;)
        sum = crc32(sum, block, (uInt)size);
    return (GElf_Word)sum;
}

/* The lines of another build would put breakpoints in the middle of instructions. Takes path. */
static int open_matching(char *path, const char *build_id, GElf_Word checksum)
{
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    g_free(path);
    if (fd < 0)
        return -1;
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    char *its_id = build_id_of(elf);
    bool matches = *build_id ? strcmp(its_id, build_id) == 0 : checksum_of(fd) == checksum;
    g_free(its_id);
    elf_end(elf);
    if (!matches)
        close(fd);
    return matches ? fd : -1;
}

int debug_file_open(Elf *elf, int fd, const char *path)
{
    if (elf_section_named(elf, ".debug_line") || elf_section_named(elf, ".zdebug_line"))
        return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    char *id = build_id_of(elf), *folder = g_path_get_dirname(path);
    int found =
        *id ? open_matching(g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2), id, 0) : -1;
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    const char *const around_folder[][2] = {{"", "/"}, {"", "/.debug/"}, {DEBUG_ROOT, "/"}};
    for (size_t i = 0; link && found < 0 && i < G_N_ELEMENTS(around_folder); i++)
        found = open_matching(g_strconcat(around_folder[i][0], folder, around_folder[i][1], link, NULL), id,
                              checksum);
    g_free(folder);
    g_free(id);
    return found;
}
