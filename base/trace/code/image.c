#include "base/trace/code/image.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/trace/code/debug_file.h"
#include "base/trace/code/dwarf_lines.h"
#include "base/trace/code/go_lines.h"
#include "base/trace/code/symbols.h"

enum { MAX_CODE_BYTES = 512 << 20, MAX_KEPT_DEBUG_BYTES = 32 << 20, STRING_BLOCK_BYTES = 1 << 14 };

/* The largest executable segment. */
static bool find_code(GElf_Phdr *code, Elf *elf)
{
    GElf_Ehdr header;
    GElf_Phdr segment;
    *code = (GElf_Phdr){0};
    if (!gelf_getehdr(elf, &header) || header.e_machine != arch.elf_machine ||
        gelf_getclass(elf) != (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32))
        return false;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && segment.p_filesz > code->p_filesz)
            *code = segment;
    return code->p_filesz > 0 && code->p_filesz <= MAX_CODE_BYTES && code->p_filesz == code->p_memsz;
}

static void read_debug_file(struct image *image, struct rows *rows, int fd)
{
    /* A small file is copied, since it is kept and a build may write over it. */
    struct stat status;
    bool is_small = fstat(fd, &status) == 0 && status.st_size <= MAX_KEPT_DEBUG_BYTES;
    Elf *elf = elf_begin(fd, is_small ? ELF_C_READ : ELF_C_READ_MMAP, NULL);
    if (!elf)
        return;
    symbols_read(image, elf);
    dwarf_lines_read(rows, elf, image->address);
    if (is_small) {
        image->debug_elf = elf;
        image->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
        elf_cntl(elf, ELF_C_FDDONE);
    } else {
        elf_end(elf);
    }
}

static void read_places(struct image *image, Elf *elf, int fd, const char *path)
{
    struct rows *rows = rows_new(image);
    if (!go_lines_read(rows, image, elf)) {
        symbols_read(image, elf);
        int debug_fd = path ? debug_file_open(elf, fd, path) : -1;
        if (debug_fd >= 0) {
            read_debug_file(image, rows, debug_fd);
            close(debug_fd);
        }
    }
    symbols_finish(image);
    rows_finish(rows);
}

static struct image *image_new(const GElf_Phdr *code)
{
    struct image *image = g_rc_box_new(struct image);
    *image = (struct image){
        .address = code->p_vaddr,
        .file_offset = code->p_offset,
        .size = (uint32_t)code->p_filesz,
        .code = g_malloc0((size_t)code->p_filesz + ARCH_CODE_BYTES),
        .functions = g_array_new(FALSE, FALSE, sizeof(struct function)),
        .kinds = g_array_new(FALSE, FALSE, sizeof(struct code_kind)),
        .sites = g_array_new(FALSE, FALSE, sizeof(struct site)),
        .places = g_array_new(FALSE, FALSE, sizeof(struct place)),
        .offsets = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .files = g_array_new(FALSE, FALSE, sizeof(struct source_file)),
        .strings = g_string_chunk_new(STRING_BLOCK_BYTES),
    };
    return image;
}

struct image *image_read(int fd, const char *path)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Phdr code;
    struct image *image = find_code(&code, elf) ? image_new(&code) : NULL;
    if (image && pread(fd, image->code, image->size, (off_t)image->file_offset) != (ssize_t)image->size)
        g_clear_pointer(&image, image_unref);
    if (image)
        read_places(image, elf, fd, path);
    elf_end(elf);
    return image;
}

struct image *image_ref(struct image *image)
{
    return g_rc_box_acquire(image);
}

static void clear(void *data)
{
    struct image *image = data;
    g_free(image->code);
    GArray *arrays[] = {image->functions, image->kinds,   image->sites,
                        image->places,    image->offsets, image->files};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_string_chunk_free(image->strings);
    dwarf_end(image->dwarf);
    elf_end(image->debug_elf);
}

void image_unref(struct image *image)
{
    g_rc_box_release_full(image, clear);
}

size_t image_bytes(const struct image *image)
{
    /* Names and kept debug information are guessed from the rest. */
    enum { BYTES_PER_FUNCTION = 100, BYTES_PER_SITE = 24, DEBUG_BYTES_PER_SITE = 100 };
    return image->size + (size_t)image->functions->len * BYTES_PER_FUNCTION +
           (size_t)image->sites->len * (BYTES_PER_SITE + (image->dwarf ? DEBUG_BYTES_PER_SITE : 0));
}

int offset_compare(const void *a, const void *b)
{
    uint32_t one = *(const uint32_t *)a, other = *(const uint32_t *)b;
    return (one > other) - (one < other);
}

unsigned offset_search(GArray *array, uint32_t offset)
{
    size_t size = g_array_get_element_size(array);
    unsigned low = 0, high = array->len;
    while (low < high) {
        unsigned middle = low + (high - low) / 2;
        if (*(const uint32_t *)(const void *)(array->data + middle * size) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct function *image_function_at(const struct image *image, uint32_t offset)
{
    unsigned after = offset_search(image->functions, offset + 1);
    const struct function *function =
        after ? &g_array_index(image->functions, struct function, after - 1) : NULL;
    return function && offset - function->offset < function->size ? function : NULL;
}

struct trap image_trap_at(const struct image *image, uint32_t offset)
{
    unsigned after = offset_search(image->kinds, offset + 1);
    struct code_kind kind =
        after ? g_array_index(image->kinds, struct code_kind, after - 1) : (struct code_kind){0};
    if (kind.kind == 'd')
        return (struct trap){0};
    return arch_trap(image->code + offset, kind.kind == 't' ? offset - kind.offset + 1 : 0);
}

const uint32_t *image_offsets_of(unsigned *count, const struct image *image, uint32_t place)
{
    const struct place *its = &g_array_index(image->places, struct place, place);
    *count = (place + 1 < image->places->len ? its[1].first : image->offsets->len) - its->first;
    return &g_array_index(image->offsets, uint32_t, its->first);
}
