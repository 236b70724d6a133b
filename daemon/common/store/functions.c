#include "daemon/common/store/functions.h"

#include <limits.h>
#include <stdint.h>
#include <string.h>

#include "base/branches.h"
#include "daemon/common/store/compress.h"

static void sql_unzstd(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (sqlite3_value_type(args[0]) == SQLITE_NULL)
        return;
    GBytes *text = decompress_bytes(sqlite3_value_blob(args[0]), sqlite3_value_bytes(args[0]), G_MAXINT32);
    if (!text) {
        sqlite3_result_error(context, "damaged compressed text", -1);
        return;
    }
    const char *data = g_bytes_get_data(text, NULL);
    sqlite3_result_text(context, data ? data : "", (int)g_bytes_get_size(text), SQLITE_TRANSIENT);
    g_bytes_unref(text);
}

static void sql_has_words(sqlite3_context *context, int count, sqlite3_value **args)
{
    const char *text = (const char *)sqlite3_value_text(args[0]);
    const char *wanted = (const char *)sqlite3_value_text(args[1]);
    if (!text || !wanted)
        return;
    char **kept = sqlite3_get_auxdata(context, 1);
    char **words = kept ? kept : g_strsplit(wanted, " ", -1), **word = words;
    while (*word && strcasestr(text, *word))
        word++;
    sqlite3_result_int(context, !*word);
    if (!kept)
        sqlite3_set_auxdata(context, 1, words, (void (*)(void *))g_strfreev);
}

static void sql_branch_matches(sqlite3_context *context, int count, sqlite3_value **args)
{
    sqlite3_result_int(context, branch_matches((const char *)sqlite3_value_text(args[0]),
                                               (const char *)sqlite3_value_text(args[1])));
}

static GArray *bitmap_of(sqlite3_context *context)
{
    GArray **bitmap = sqlite3_aggregate_context(context, sizeof(GArray *));
    if (!*bitmap)
        *bitmap = g_array_sized_new(FALSE, TRUE, 1, 1);
    return *bitmap;
}

static void sql_id_set_add(sqlite3_context *context, int count, sqlite3_value **args)
{
    GArray *bitmap = bitmap_of(context);
    uint32_t id = sqlite3_value_int(args[0]);
    if (id / CHAR_BIT >= bitmap->len)
        g_array_set_size(bitmap, id / CHAR_BIT + 1);
    g_array_index(bitmap, uint8_t, id / CHAR_BIT) |= 1U << id % CHAR_BIT;
}

static void sql_id_set_end(sqlite3_context *context)
{
    GArray *bitmap = bitmap_of(context);
    int size = (int)bitmap->len;
    sqlite3_result_blob(context, g_array_free(bitmap, FALSE), size, g_free);
}

static void sql_has_id(sqlite3_context *context, int count, sqlite3_value **args)
{
    const uint8_t *bitmap = sqlite3_value_blob(args[0]);
    uint32_t size = sqlite3_value_bytes(args[0]), id = sqlite3_value_int(args[1]);
    sqlite3_result_int(context, id / CHAR_BIT < size && bitmap[id / CHAR_BIT] >> id % CHAR_BIT & 1);
}

int functions_register(sqlite3 *sqlite)
{
    static const struct function {
        const char *name;
        int arguments;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
        void (*end)(sqlite3_context *); /* of an aggregate */
    } functions[] = {
        {"unzstd", 1, sql_unzstd},
        {"has_words", 2, sql_has_words},
        {"branch_matches", 2, sql_branch_matches},
        {"id_set", 1, sql_id_set_add, sql_id_set_end},
        {"has_id", 2, sql_has_id},
    };
    int rc = SQLITE_OK;
    for (const struct function *f = functions; rc == SQLITE_OK && f < functions + G_N_ELEMENTS(functions);
         f++)
        rc = sqlite3_create_function(sqlite, f->name, f->arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                                     f->end ? NULL : f->call, f->end ? f->call : NULL, f->end);
    return rc;
}
