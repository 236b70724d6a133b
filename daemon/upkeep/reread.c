#include "daemon/upkeep/reread.h"

#include <string.h>

enum { PAGE_FAILURES = 500 };

static void free_regroup(void *data)
{
    struct regroup *group = data;
    failure_free(group->sample);
    json_decref(group->failure_ids);
    json_decref(group->lines);
    g_free(group);
}

/* An excerpt may now hold several failures. The one that it was kept for is the same as before, or else the first. */
static struct failure *rescan(const json_t *row, const struct rules *rules)
{
    struct scan_context context = {
        .test = json_get_text(row, "test", NULL),
        .job = json_get_text(row, "job", NULL),
        .known_failed = true,
    };
    const char *excerpt = json_get_text(row, "excerpt", "");
    struct scanner *scanner = scanner_new(rules, &context);
    struct scan_result found;
    scanner_feed(scanner, excerpt, strlen(excerpt));
    scanner_finish(&found, scanner);
    scanner_free(scanner);

    guint chosen = 0;
    for (guint i = 0; i < found.failures->len; i++)
        if (strcmp(((struct failure *)found.failures->pdata[i])->key, json_get_text(row, "key", "")) == 0)
            chosen = i;
    struct failure *failure = found.failures->len ? g_ptr_array_steal_index(found.failures, chosen) : NULL;
    g_ptr_array_unref(found.failures);
    g_free(found.no_test_ran);
    return failure;
}

/* Takes failure. */
static void add_to_group(GPtrArray *groups, GHashTable *by_key, struct failure *failure, const json_t *row)
{
    struct regroup *group = g_hash_table_lookup(by_key, failure->key);
    if (!group) {
        group = g_new(struct regroup, 1);
        *group = (struct regroup){failure, json_array(), json_array()};
        g_ptr_array_add(groups, group);
        g_hash_table_insert(by_key, failure->key, group);
    }
    json_array_append(group->failure_ids, json_object_get(row, "id"));
    if (strcmp(failure->line, json_get_text(row, "line", "")) != 0)
        json_array_append_new(group->lines,
                              json_pack("[O,s]", json_object_get(row, "evidence_id"), failure->line));
    if (group->sample != failure)
        failure_free(failure);
}

static int largest_first(const void *a, const void *b)
{
    const struct regroup *first = *(struct regroup *const *)a, *second = *(struct regroup *const *)b;
    size_t one = json_array_size(first->failure_ids), other = json_array_size(second->failure_ids);
    return one != other ? (one < other) - (one > other) : strcmp(first->sample->key, second->sample->key);
}

int reread_signature(GPtrArray **out, struct store *store, const struct rules *rules, int64_t signature_id,
                     struct error *err)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_regroup);
    GHashTable *by_key = g_hash_table_new(g_str_hash, g_str_equal);
    int64_t last_at = 0, last_id = 0;
    int rc = 0;
    for (size_t count = PAGE_FAILURES; rc == 0 && count == PAGE_FAILURES;) {
        struct db *db = store_read(store);
        json_t *rows =
            db_rows(db,
                    "SELECT f.id, f.created_at, f.evidence_id, s.key, t.name AS test, e.line, e.job,"
                    " unzstd(e.excerpt) AS excerpt FROM signatures s JOIN failures f ON f.signature_id = s.id"
                    " JOIN evidence e ON e.id = f.evidence_id LEFT JOIN tests t ON t.id = f.test_id"
                    " WHERE s.id = ? AND (f.created_at, f.id) > (?, ?) ORDER BY f.created_at, f.id LIMIT ?",
                    signature_id, last_at, last_id, PAGE_FAILURES);
        rc = store_end(store, db, 0, err);
        JSON_EACH (row, rows) {
            struct failure *failure = rescan(row, rules);
            if (failure)
                add_to_group(groups, by_key, failure, row);
            last_at = json_get_int(row, "created_at", 0);
            last_id = json_get_int(row, "id", 0);
        }
        count = json_array_size(rows);
        json_decref(rows);
    }
    g_hash_table_unref(by_key);
    g_ptr_array_sort(groups, largest_first);
    if (rc == 0)
        *out = g_steal_pointer(&groups);
    else
        g_ptr_array_unref(groups);
    return rc;
}
