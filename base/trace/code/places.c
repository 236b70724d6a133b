#include "base/trace/code/places.h"

#include <string.h>

#include "base/record.h"
#include "base/trace/code/dwarf_lines.h"
#include "base/trace/code/symbols.h"

enum { MAX_NAME_BYTES = 200 };

struct place_name place_name_parse(const char *text)
{
    if (g_str_has_suffix(text, "()"))
        return (struct place_name){.function = g_strndup(text, strlen(text) - 2)};
    const char *colon = strrchr(text, ':');
    guint64 line;
    if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXINT32, &line, NULL))
        return (struct place_name){g_strndup(text, (size_t)(colon - text)), .line = (uint32_t)line};
    return (struct place_name){g_strdup(text)};
}

void place_name_clear(struct place_name *name)
{
    g_free(name->file);
    g_free(name->function);
}

bool path_has_suffix(const char *path, const char *suffix)
{
    size_t size = strlen(path), wanted = strlen(suffix);
    return g_str_has_suffix(path, suffix) && (size == wanted || path[size - wanted - 1] == '/');
}

static void find_line(GArray *offsets, const struct image *image, const struct source_file *file,
                      uint32_t line)
{
    for (uint32_t place = file->first_place; place < file->first_place + file->places; place++)
        if (g_array_index(image->places, struct place, place).line == line) {
            unsigned count;
            const uint32_t *found = image_offsets_of(&count, image, place);
            g_array_append_vals(offsets, found, count);
        }
}

void places_find(GArray *offsets, const struct image *image, const struct place_name *name)
{
    if (name->file) {
        ARRAY_EACH (struct source_file, file, image->files)
            if (path_has_suffix(file->path, name->file))
                find_line(offsets, image, file, name->line);
    }
    if (!name->function)
        return;
    ARRAY_EACH (struct function, function, image->functions)
        if (symbol_has_name(function->symbol, name->function) && !symbol_is_off_limits(function->symbol) &&
            image_trap_at(image, function->offset).size)
            g_array_append_val(offsets, function->offset);
}

static const char *shortest_suffix(const struct image *image, const struct source_file *file)
{
    const char *start = file->path + (*file->path == '/'), *suffix = strrchr(start, '/');
    suffix = suffix ? suffix + 1 : start;
    ARRAY_EACH (struct source_file, other, image->files)
        while (other != file && other->places && suffix > start && path_has_suffix(other->path, suffix))
            for (suffix--; suffix > start && suffix[-1] != '/';)
                suffix--;
    return suffix;
}

char *places_name(const struct image *image, uint32_t place)
{
    const struct place *its = &g_array_index(image->places, struct place, place);
    char *name;
    if (image->files->len) {
        const struct source_file *file = &g_array_index(image->files, struct source_file, its->file);
        name = g_strdup_printf("%s:%u", shortest_suffix(image, file), its->line);
    } else {
        const char *symbol =
            image_function_at(image, g_array_index(image->offsets, uint32_t, its->first))->symbol;
        char *plain = symbol_plain_name(symbol);
        name = g_strconcat(plain, "()", NULL);
        g_free(plain);
    }
    if (strpbrk(name, ",\n") || strlen(name) > MAX_NAME_BYTES || !g_utf8_validate(name, -1, NULL))
        g_clear_pointer(&name, g_free);
    return name;
}

const char *places_path(const struct image *image, uint32_t offset, const struct place_name *name)
{
    for (unsigned i = offset_search(image->sites, offset); name->file && i < image->sites->len; i++) {
        const struct site *site = &g_array_index(image->sites, struct site, i);
        if (site->offset != offset)
            break;
        const struct place *place = &g_array_index(image->places, struct place, site->place);
        const char *path = g_array_index(image->files, struct source_file, place->file).path;
        if (place->line == name->line && path_has_suffix(path, name->file))
            return path;
    }
    return NULL;
}

char *places_function(const struct image *image, uint32_t offset, const struct place_name *name)
{
    const struct function *function = image_function_at(image, offset);
    unsigned site = offset_search(image->sites, offset);
    if (!function || (site < image->sites->len && g_array_index(image->sites, struct site, site).is_inlined))
        return NULL;
    const char *inlined =
        image->dwarf && name->file
            ? dwarf_lines_inlined(image->dwarf, image->address + offset, name->file, name->line)
            : NULL;
    return inlined ? g_strdup(inlined) : symbol_plain_name(function->symbol);
}
