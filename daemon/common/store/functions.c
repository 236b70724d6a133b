#include "daemon/common/store/functions.h"

#include <limits.h>
#include <math.h>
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

static GArray *values_of(sqlite3_context *context)
{
    GArray **values = sqlite3_aggregate_context(context, sizeof(GArray *));
    if (!*values)
        *values = g_array_sized_new(FALSE, FALSE, sizeof(double), 1);
    return *values;
}

/* NAN stands for an id that has had no row. */
static double *value_for(sqlite3_context *context, sqlite3_value *id)
{
    GArray *values = values_of(context);
    uint32_t index = sqlite3_value_int(id);
    for (double none = NAN; values->len <= index;)
        g_array_append_val(values, none);
    return &g_array_index(values, double, index);
}

static void sql_id_sums_add(sqlite3_context *context, int count, sqlite3_value **args)
{
    double *sum = value_for(context, args[0]);
    *sum = (isnan(*sum) ? 0 : *sum) + sqlite3_value_double(args[1]);
}

static void sql_id_maxima_add(sqlite3_context *context, int count, sqlite3_value **args)
{
    double *most = value_for(context, args[0]);
    *most = fmax(*most, sqlite3_value_double(args[1]));
}

/* An empty blob would be taken for NULL, so there is always one more value. */
static void sql_id_values_end(sqlite3_context *context)
{
    double none = NAN;
    GArray *values = g_array_append_val(values_of(context), none);
    size_t size = values->len * sizeof(double);
    sqlite3_result_blob64(context, g_array_free(values, FALSE), size, g_free);
}

static void sql_id_value(sqlite3_context *context, int count, sqlite3_value **args)
{
    const char *values = sqlite3_value_blob(args[0]);
    size_t size = sqlite3_value_bytes(args[0]), id = (uint32_t)sqlite3_value_int(args[1]);
    double value = NAN;
    if (id < size / sizeof value)
        memcpy(&value, values + id * sizeof value, sizeof value);
    if (!isnan(value))
        sqlite3_result_double(context, value);
}

/* Moves past the next number. False if there is none. */
static inline bool next_number(int64_t *number, const unsigned char **text)
{
    const unsigned char *at = *text;
    while (*at && (*at < '0' || *at > '9'))
        at++;
    if (!*at)
        return false;
    for (*number = 0; *at >= '0' && *at <= '9'; at++)
        *number = 10 * *number + *at - '0';
    *text = at;
    return true;
}

static void sql_days_sum(sqlite3_context *context, int count, sqlite3_value **args)
{
    const unsigned char *days = sqlite3_value_text(args[0]);
    int64_t first_day = sqlite3_value_int64(args[1]), today = sqlite3_value_int64(args[2]);
    double decay = sqlite3_value_double(args[3]), sum = 0;
    for (int64_t day, amount; days && next_number(&day, &days) && next_number(&amount, &days);)
        if (day >= first_day)
            sum += decay > 0 ? (double)amount * exp(decay * (double)(day - today)) : (double)amount;
    sqlite3_result_double(context, sum);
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
        {"id_sums", 2, sql_id_sums_add, sql_id_values_end},
        {"id_maxima", 2, sql_id_maxima_add, sql_id_values_end},
        {"id_value", 2, sql_id_value},
        {"days_sum", 4, sql_days_sum},
    };
    int rc = SQLITE_OK;
    for (const struct function *f = functions; rc == SQLITE_OK && f < functions + G_N_ELEMENTS(functions);
         f++)
        rc = sqlite3_create_function(sqlite, f->name, f->arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                                     f->end ? NULL : f->call, f->end ? f->call : NULL, f->end);
    return rc;
}
