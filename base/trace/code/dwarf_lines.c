#include "base/trace/code/dwarf_lines.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_BEFORE_REOPENING = 1 << 19 };

/* A linker that discards a function leaves its rows behind, counted from address 0. Those of a long function reach into
 * real code, and libdw mixes them with the real rows. */
struct discarded {
    uint64_t code_address, end;
};

static int note_discarded(Dwarf_Die *function, void *data)
{
    struct discarded *discarded = data;
    Dwarf_Addr low, high;
    if (dwarf_lowpc(function, &low) == 0 && dwarf_highpc(function, &high) == 0 &&
        (low == 0 || low < discarded->code_address))
        discarded->end = MAX(discarded->end, high + 1);
    return DWARF_CB_OK;
}

static uint64_t first_real_address(Dwarf_Die *unit, Dwarf_Lines *lines, uint64_t code_address)
{
    struct discarded discarded = {code_address};
    Dwarf_Addr first = 0, base, start, end, lowest = UINT64_MAX;
    dwarf_lineaddr(dwarf_onesrcline(lines, 0), &first);
    if (first > 0 && first >= code_address)
        return first;
    dwarf_getfuncs(unit, note_discarded, &discarded, 0);
    for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
        if (start > 1 && start >= code_address)
            lowest = MIN(lowest, start);
    return MAX(lowest, discarded.end);
}

static uint32_t file_number(struct rows *rows, Dwarf_Die *unit, const char *name)
{
    Dwarf_Attribute attribute;
    const char *built_in = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    char *folder = g_build_filename("/", built_in, NULL), *path = g_canonicalize_filename(name, folder);
    uint32_t number = rows_file(rows, path);
    g_free(path);
    g_free(folder);
    return number;
}

/* Adds the unit's rows to *total. False once no more fit. */
static bool read_unit(struct rows *rows, size_t *total, Dwarf_Die *unit, uint64_t code_address)
{
    Dwarf_Lines *lines;
    size_t count;
    Dwarf_Files *files;
    size_t file_count;
    /* Assembly may have data among its lines, and a partial unit repeats the table of another. */
    if (dwarf_tag(unit) == DW_TAG_partial_unit || dwarf_tag(unit) == DW_TAG_type_unit ||
        dwarf_srclang(unit) == DW_LANG_Mips_Assembler || dwarf_getsrclines(unit, &lines, &count) != 0 ||
        !count || dwarf_getsrcfiles(unit, &files, &file_count) != 0)
        return true;
    *total += count;
    uint64_t first = first_real_address(unit, lines, code_address);
    uint32_t *numbers = g_new0(uint32_t, file_count); /* each is one too high, so that 0 is unknown */
    bool fits = true;
    for (size_t i = 0, file; fits && i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr address;
        int number;
        bool is_statement, is_end;
        if (dwarf_linebeginstatement(line, &is_statement) || !is_statement ||
            dwarf_lineendsequence(line, &is_end) || is_end || dwarf_lineaddr(line, &address) ||
            address < first || dwarf_lineno(line, &number) || dwarf_line_file(line, &files, &file) ||
            file >= file_count)
            continue;
        if (!numbers[file])
            numbers[file] = 1 + file_number(rows, unit, dwarf_filesrc(files, file, NULL, NULL));
        fits = rows_add(rows, address, numbers[file] - 1, (uint32_t)number, false);
    }
    g_free(numbers);
    return fits;
}

void dwarf_lines_read(struct rows *rows, Elf *elf, uint64_t code_address)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    size_t header_size, total = 0;
    for (Dwarf_Off at = 0, next; dwarf && dwarf_nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL) == 0;
         at = next) {
        Dwarf_Die unit;
        if (dwarf_offdie(dwarf, at + header_size, &unit) && !read_unit(rows, &total, &unit, code_address))
            break;
        /* libdw keeps every table that it has read, at several times the size of our rows. */
        if (total > ROWS_BEFORE_REOPENING) {
            dwarf_end(dwarf);
            dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
            total = 0;
        }
    }
    dwarf_end(dwarf);
}

struct function_search {
    uint64_t address;
    Dwarf_Die found;
};

static int find_function(Dwarf_Die *function, void *data)
{
    struct function_search *search = data;
    search->found = *function;
    return dwarf_haspc(function, search->address) > 0 ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* The line at which a function starts, if that is in a file of this name and not after line; or else 0. */
static int start_before(Dwarf_Die *function, const char *file_name, uint32_t line)
{
    const char *path = dwarf_decl_file(function), *slash = path ? strrchr(path, '/') : NULL;
    int start;
    return path && g_str_equal(slash ? slash + 1 : path, file_name) &&
                   dwarf_decl_line(function, &start) == 0 && (uint32_t)start <= line
               ? start
               : 0;
}

/* One instruction starts a line in each of the functions that were inlined there. */
static const char *inlined_name(Dwarf_Die scope, uint64_t address, const char *file_name, uint32_t line)
{
    const char *name = NULL;
    int latest = start_before(&scope, file_name, line);
    for (int rc = dwarf_child(&scope, &scope); rc == 0;) {
        bool is_inside = dwarf_haspc(&scope, address) > 0;
        if (is_inside && dwarf_tag(&scope) == DW_TAG_inlined_subroutine &&
            start_before(&scope, file_name, line) > latest) {
            latest = start_before(&scope, file_name, line);
            name = dwarf_diename(&scope);
        }
        rc = is_inside ? dwarf_child(&scope, &scope) : dwarf_siblingof(&scope, &scope);
    }
    return name;
}

const char *dwarf_lines_inlined(Dwarf *dwarf, uint64_t address, const char *path, uint32_t line)
{
    /* dwarf_addrdie() needs .debug_aranges, which Clang leaves out. */
    struct function_search search = {address};
    const char *slash = strrchr(path, '/');
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        if (dwarf_haspc(&unit, address) > 0 && dwarf_getfuncs(&unit, find_function, &search, 0) > 0)
            return inlined_name(search.found, address, slash ? slash + 1 : path, line);
    return NULL;
}
