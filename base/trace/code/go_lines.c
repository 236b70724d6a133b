#include "base/trace/code/go_lines.h"

#include <string.h>

#include "base/record.h"
#include "base/trace/code/debug_file.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The words of the header, which follow its first eight bytes. From NAMES on, they are offsets of tables. */
enum { FUNCTION_COUNT, FILE_COUNT, TEXT_START, NAMES, UNITS, FILES, VALUES, FUNCTIONS, HEADER_WORDS };
/* The 32-bit members of a function's record. */
enum { ENTRY, NAME, FILE_VALUES = 5, LINE_VALUES, DATA_COUNT, UNIT, DATA_1_18 = 10, DATA_1_20 };
enum { INLINE_DATA = 2, MAX_TEXT_PADDING = 64 };

struct table {
    const uint8_t *bytes;
    size_t size;
    uint64_t header[HEADER_WORDS];
    unsigned quantum, first_data;
    char *standard_root; /* empty under -trimpath */
};

/* Walks a list of values, each of which holds for a range of a function's code. */
struct cursor {
    uint64_t at, end; /* in the table, and from the function's entry */
    uint32_t value;
};

static uint64_t number_at(const struct table *table, uint64_t at, size_t size)
{
    uint64_t number = 0;
    if (at < table->size && size <= table->size - at)
        memcpy(&number, table->bytes + at, size);
    return number;
}

static uint32_t member(const struct table *table, uint64_t record, uint64_t index)
{
    return (uint32_t)number_at(table, record + 4 * index, 4);
}

static const char *string_at(const struct table *table, uint64_t at)
{
    return at < table->size && memchr(table->bytes + at, 0, table->size - at) ? (char *)table->bytes + at
                                                                              : "";
}

static uint32_t read_varint(const struct table *table, uint64_t *at)
{
    uint32_t number = 0, byte = 0x80;
    for (unsigned shift = 0; (byte & 0x80) && shift < 32; shift += 7) {
        byte = (uint32_t)number_at(table, (*at)++, 1);
        number |= (byte & 0x7f) << shift;
    }
    return number;
}

static struct cursor cursor_of(const struct table *table, uint32_t values)
{
    return (struct cursor){table->header[VALUES] + values, values ? 0 : UINT64_MAX, UINT32_MAX};
}

/* UINT32_MAX where there is none. */
static uint32_t value_at(struct cursor *cursor, const struct table *table, uint64_t offset)
{
    while (cursor->end <= offset) {
        uint32_t change = read_varint(table, &cursor->at), length = read_varint(table, &cursor->at);
        if ((!change && cursor->end) || !length)
            *cursor = cursor_of(table, 0);
        else
            *cursor = (struct cursor){cursor->at, cursor->end + (uint64_t)length * table->quantum,
                                      cursor->value + (change & 1 ? ~(change >> 1) : change >> 1)};
    }
    return cursor->value;
}

static uint64_t record_of(const struct table *table, uint64_t function)
{
    return table->header[FUNCTIONS] + member(table, table->header[FUNCTIONS], 2 * function + 1);
}

static uint32_t entry_of(const struct table *table, uint64_t function)
{
    return member(table, table->header[FUNCTIONS], 2 * function);
}

static const char *name_of(const struct table *table, uint64_t record)
{
    return string_at(table, table->header[NAMES] + member(table, record, NAME));
}

static const char *file_of(const struct table *table, uint64_t record, uint32_t file)
{
    uint32_t offset = member(table, table->header[UNITS], (uint64_t)member(table, record, UNIT) + file);
    return file == UINT32_MAX ? "" : string_at(table, table->header[FILES] + offset);
}

static char *find_standard_root(const struct table *table)
{
    for (uint64_t i = 0; i < table->header[FUNCTION_COUNT]; i++) {
        uint64_t record = record_of(table, i);
        if (strcmp(name_of(table, record), "runtime.main") != 0)
            continue;
        struct cursor files = cursor_of(table, member(table, record, FILE_VALUES));
        const char *path = file_of(table, record, value_at(&files, table, 0));
        const char *end = g_strrstr(path, "runtime/");
        return g_strndup(path, end ? (size_t)(end - path) : 0);
    }
    return g_strdup("");
}

static bool is_program_source(const struct table *table, const char *path)
{
    static const char standard_folders[] =
        " archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar"
        " flag fmt go hash html image index internal io iter log maps math mime net os path plugin reflect regexp"
        " runtime slices sort strconv strings sync syscall testing text time unicode unique vendor weak ";
    if (!g_str_has_suffix(path, ".go") || g_str_has_suffix(path, "_testmain.go"))
        return false;
    if (*table->standard_root)
        return !g_str_has_prefix(path, table->standard_root);
    char folder[32];
    g_snprintf(folder, sizeof folder, " %.*s ", (int)strcspn(path, "/"), path);
    return !strstr(standard_folders, folder);
}

static void read_function(struct rows *rows, struct image *image, const struct table *table, uint64_t index)
{
    uint64_t record = record_of(table, index), address = table->header[TEXT_START] + entry_of(table, index);
    uint32_t size = entry_of(table, index + 1) - entry_of(table, index);
    if (address - image->address >= image->size || size > image->size - (address - image->address))
        return;
    bool has_inlines = member(table, record, DATA_COUNT) > INLINE_DATA, is_wanted = false, has_rows = false;
    struct cursor files = cursor_of(table, member(table, record, FILE_VALUES));
    struct cursor lines = cursor_of(table, member(table, record, LINE_VALUES));
    struct cursor inlines =
        cursor_of(table, has_inlines ? member(table, record, table->first_data + INLINE_DATA) : 0);
    uint32_t number = 0;
    for (uint64_t at = 0; at < size; at = MIN(files.end, lines.end)) {
        if (at >= files.end) {
            const char *path = file_of(table, record, value_at(&files, table, at));
            is_wanted = is_program_source(table, path);
            number = is_wanted ? rows_file(rows, path) : 0;
        }
        uint32_t line = value_at(&lines, table, at);
        if (is_wanted && line != UINT32_MAX)
            has_rows |=
                rows_add(rows, address + at, number, line, value_at(&inlines, table, at) != UINT32_MAX);
    }
    if (has_rows) {
        struct function function = {(uint32_t)(address - image->address), size,
                                    g_string_chunk_insert(image->strings, name_of(table, record))};
        g_array_append_val(image->functions, function);
    }
}

/* The header may leave the start of Go's code to be filled in at run time. C code may come before it, so the start of
 * the section is right only if Go's code fills that. Otherwise the module's record has it, 22 words after its first,
 * which points to this table. */
static uint64_t find_text_start(const struct table *table, Elf *elf, uint64_t table_address)
{
    enum { MIN_PC_WORD = 20, TEXT_WORD = 22, WORD = sizeof(void *) };
    GElf_Shdr header;
    uint64_t size = entry_of(table, table->header[FUNCTION_COUNT]);
    if (gelf_getshdr(elf_section_named(elf, ".text"), &header) && header.sh_size - size < MAX_TEXT_PADDING)
        return header.sh_addr;
    Elf_Scn *section = elf_section_named(elf, ".go.module");
    Elf_Data *data = elf_getdata(section ? section : elf_section_named(elf, ".noptrdata"), NULL);
    struct table module = {data ? data->d_buf : NULL, data ? data->d_size : 0};
    for (uint64_t at = 0; at < module.size; at += WORD) {
        uint64_t text = number_at(&module, at + (uint64_t)TEXT_WORD * WORD, WORD);
        if (number_at(&module, at, WORD) == table_address &&
            number_at(&module, at + (uint64_t)MIN_PC_WORD * WORD, WORD) == text + entry_of(table, 0))
            return text;
    }
    return 0;
}

bool go_lines_read(struct rows *rows, struct image *image, Elf *elf)
{
    Elf_Scn *section = elf_section_named(elf, ".gopclntab");
    section = section ? section : elf_section_named(elf, ".data.rel.ro.gopclntab");
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    if (!data || !gelf_getshdr(section, &header))
        return false;
    struct table table = {data->d_buf, data->d_size};
    uint32_t magic = member(&table, 0, 0);
    table.quantum = (unsigned)number_at(&table, 6, 1);
    table.first_data = magic == MAGIC_1_18 ? DATA_1_18 : DATA_1_20;
    for (size_t i = 0; i < HEADER_WORDS; i++)
        table.header[i] = number_at(&table, 8 + i * sizeof(void *), sizeof(void *));
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || !table.quantum ||
        table.header[FUNCTION_COUNT] > table.size / 8)
        return false;
    if (!table.header[TEXT_START])
        table.header[TEXT_START] = find_text_start(&table, elf, header.sh_addr);
    if (!table.header[TEXT_START])
        return false;
    table.standard_root = find_standard_root(&table);
    for (uint64_t i = 0; i < table.header[FUNCTION_COUNT]; i++)
        read_function(rows, image, &table, i);
    g_free(table.standard_root);
    return true;
}
