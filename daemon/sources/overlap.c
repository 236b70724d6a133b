#include "daemon/sources/overlap.h"

#include <string.h>

#include "base/text_tree.h"

/* The rule for a failed job in which nothing was recognised. */
#define RULE_UNRECOGNISED "unrecognised"

/* Logs and result files may spell a test's name differently, and a service may cut a stack short; seldom both. */
struct index {
    GTree *by_key, *by_test;
};

static struct index index_new(void)
{
    return (struct index){text_tree_new(NULL, NULL), text_tree_new(NULL, NULL)};
}

static void index_add(struct index *index, const char *key, const char *test, void *value)
{
    g_tree_insert(index->by_key, (char *)key, value);
    if (test)
        g_tree_insert(index->by_test, (char *)test, value);
}

static const void *index_of_test(const struct index *index, const char *test)
{
    return test ? g_tree_lookup(index->by_test, test) : NULL;
}

static void index_clear(struct index *index)
{
    g_tree_unref(index->by_key);
    g_tree_unref(index->by_test);
}

static void complete(struct failure *failure, const struct failure *witness)
{
    failure->arch = failure->arch ? failure->arch : witness->arch;
    failure->os = failure->os ? failure->os : witness->os;
    if (!json_array_size(failure->stress)) {
        json_decref(failure->stress);
        failure->stress = json_incref(witness->stress);
    }
}

static void complete_all(struct report *report, const GPtrArray *witnesses)
{
    struct index index = index_new();
    for (guint i = witnesses->len; i-- > 0;) {
        struct failure *witness = witnesses->pdata[i];
        index_add(&index, witness->key, witness->test, witness);
    }
    for (guint i = 0; i < report->failures->len; i++) {
        struct failure *failure = report->failures->pdata[i];
        const struct failure *witness = index_of_test(&index, failure->test);
        witness = witness ? witness : g_tree_lookup(index.by_key, failure->key);
        /* A log that says only that its job failed still shows where it ran. */
        if (!witness && witnesses->len == 1)
            witness = witnesses->pdata[0];
        if (witness)
            complete(failure, witness);
    }
    index_clear(&index);
}

/* A test can fail in two ways at once, as when the runtime asserts and its harness then throws. */
static bool is_repeat(const struct failure *failure, const struct index *earlier)
{
    const json_t *of_test = index_of_test(earlier, failure->test);
    return g_tree_lookup(earlier->by_key, failure->key) ||
           (of_test && (failure->weak || strcmp(failure->kind, json_get_text(of_test, "kind", "")) == 0)) ||
           (!failure->test && strcmp(failure->rule, RULE_UNRECOGNISED) == 0);
}

static void uncount(struct report *report, const json_t *tests)
{
    for (guint i = report->results->len; i-- > 0;) {
        const struct test_result *result = &g_array_index(report->results, struct test_result, i);
        if (result->outcome == TEST_FAILED && result->name && json_object_get(tests, result->name)) {
            g_array_remove_index_fast(report->results, i);
            report->tests = MAX(report->tests - 1, 0);
            report->failed = MAX(report->failed - 1, 0);
        }
    }
}

static void drop_repeats(struct report *report, const json_t *earlier)
{
    struct index index = index_new();
    JSON_EACH (row, earlier)
        index_add(&index, json_get_text(row, "key", ""), json_get_text(row, "test", NULL), row);
    json_t *counted = json_object();
    size_t count;
    struct failure **failures = (struct failure **)g_ptr_array_steal(report->failures, &count);
    for (size_t i = 0; i < count; i++) {
        bool repeat = is_repeat(failures[i], &index);
        if (repeat && failures[i]->test)
            json_object_set_new(counted, failures[i]->test, json_true());
        if (repeat)
            failure_free(failures[i]);
        else
            g_ptr_array_add(report->failures, failures[i]);
    }
    uncount(report, counted);
    g_free(failures);
    json_decref(counted);
    index_clear(&index);
}

void overlap_amend(struct report *report, void *context)
{
    const struct overlap *overlap = context;
    if (overlap->witnesses)
        complete_all(report, overlap->witnesses);
    if (json_array_size(overlap->earlier))
        drop_repeats(report, overlap->earlier);
}
