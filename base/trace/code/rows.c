#include "base/trace/code/rows.h"

#include <stdlib.h>

#include "base/record.h"
#include "base/trace/code/symbols.h"

enum { MAX_ROWS = 8 << 20, MAX_STORE_DISTANCE = 64 };

struct row {
    uint32_t offset, file;
    uint32_t line : 31;
    uint32_t is_inlined : 1;
};

struct rows {
    struct image *image;
    GArray *all;
    GTree *file_numbers;
};

struct rows *rows_new(struct image *image)
{
    struct rows *rows = g_new(struct rows, 1);
    *rows = (struct rows){image, g_array_new(FALSE, FALSE, sizeof(struct row)),
                          g_tree_new((GCompareFunc)g_strcmp0)};
    return rows;
}

uint32_t rows_file(struct rows *rows, const char *path)
{
    void *number;
    if (g_tree_lookup_extended(rows->file_numbers, path, NULL, &number))
        return GPOINTER_TO_UINT(number);
    GArray *files = rows->image->files;
    char *kept = g_string_chunk_insert(rows->image->strings, path);
    g_tree_insert(rows->file_numbers, kept,
                  GUINT_TO_POINTER(files->len)); /* NOLINT(performance-no-int-to-ptr) */
    g_array_append_vals(files, &(struct source_file){kept}, 1);
    return files->len - 1;
}

bool rows_add(struct rows *rows, uint64_t address, uint32_t file, uint32_t line, bool is_inlined)
{
    uint64_t offset = address - rows->image->address;
    if (offset < rows->image->size && line > 0 && rows->all->len < MAX_ROWS)
        g_array_append_vals(rows->all, &(struct row){(uint32_t)offset, file, line, is_inlined}, 1);
    return rows->all->len < MAX_ROWS;
}

static int compare(uint32_t one, uint32_t other)
{
    return (one > other) - (one < other);
}

static int by_place(const void *a, const void *b)
{
    const struct row *one = a, *other = b;
    if (one->file != other->file)
        return compare(one->file, other->file);
    return one->line != other->line ? compare(one->line, other->line) : offset_compare(a, b);
}

/* Drops the rows where no thread may be held. A statement that loads and then stores gains a row between the two,
 * since that is where an update is lost. */
static void refine(GArray *all, const struct image *image)
{
    g_array_sort(all, offset_compare);
    GArray *stores = g_array_new(FALSE, FALSE, sizeof(struct row));
    const struct function *last = NULL;
    bool is_off_limits = true;
    unsigned kept = 0;
    for (unsigned i = 0; i < all->len; i++) {
        struct row row = g_array_index(all, struct row, i);
        const struct function *function = image_function_at(image, row.offset);
        if (function != last)
            is_off_limits = !function || symbol_is_off_limits(function->symbol);
        last = function;
        if (!function || is_off_limits || !image_trap_at(image, row.offset).size)
            continue;
        uint32_t end = function->offset + function->size;
        if (i + 1 < all->len)
            end = MIN(end, g_array_index(all, struct row, i + 1).offset);
        g_array_index(all, struct row, kept++) = row;
        size_t store = arch_find_store(image->code + row.offset, MIN(end - row.offset, MAX_STORE_DISTANCE));
        row.offset += (uint32_t)store;
        if (store)
            g_array_append_val(stores, row);
    }
    g_array_append_vals(g_array_set_size(all, kept), stores->data, stores->len);
    g_array_unref(stores);
}

static void add_place(struct image *image, uint32_t file, uint32_t line)
{
    g_array_append_vals(image->places, &(struct place){file, line, image->offsets->len}, 1);
}

static void add_site(struct image *image, uint32_t offset, bool is_inlined)
{
    g_array_append_val(image->offsets, offset);
    g_array_append_vals(image->sites, &(struct site){offset, image->places->len - 1, is_inlined}, 1);
}

static void add_lines(struct image *image, GArray *all)
{
    g_array_sort(all, by_place);
    const struct row *last = NULL;
    ARRAY_EACH (struct row, row, all) {
        bool is_new = !last || last->file != row->file || last->line != row->line;
        if (is_new) {
            struct source_file *file = &g_array_index(image->files, struct source_file, row->file);
            if (file->places++ == 0)
                file->first_place = image->places->len;
            add_place(image, row->file, row->line);
        }
        if (is_new || last->offset != row->offset)
            add_site(image, row->offset, row->is_inlined);
        last = row;
    }
    g_array_sort(image->sites, offset_compare);
}

static void add_functions(struct image *image)
{
    g_array_set_size(image->files, 0);
    ARRAY_EACH (struct function, function, image->functions)
        if (!symbol_is_off_limits(function->symbol) && image_trap_at(image, function->offset).size) {
            add_place(image, 0, 0);
            add_site(image, function->offset, false);
        }
}

void rows_finish(struct rows *rows)
{
    refine(rows->all, rows->image);
    if (rows->all->len)
        add_lines(rows->image, rows->all);
    else
        add_functions(rows->image);
    g_array_unref(rows->all);
    g_tree_unref(rows->file_numbers);
    g_free(rows);
}
