#include "daemon/intake/sources/witnesses.h"

#include "base/text_tree.h"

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

void witnesses_complete(struct report *report, const GPtrArray *witnesses)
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
