/* Holds schema/openapi.json to the route tables. tests/e2e/test_api.py holds the replies to it. */
#include <string.h>

#include "core/asset.h"
#include "daemon/serve/api/request.h"
#include "tests/unit/check.h"

static const struct route *const route_tables[] = {
#define ENTRY(name) routes_##name,
#include "generated/routes.h"
#undef ENTRY
};

/* What both sides must agree on. Takes parameters, an object whose keys are the query's names. */
static json_t *terms(const char *role, json_t *parameters)
{
    return json_pack("{s:s?,s:o}", "role", role, "query", parameters);
}

static void add_route(json_t *calls, const struct route *route)
{
    json_t *parameters = json_object();
    char **names = g_strsplit(route->query ? route->query : "", " ", -1);
    for (char **name = names; *name; name++)
        json_object_set_new(parameters, *name, json_true());
    GRegex *segment = g_regex_new(":(\\w+)", 0, 0, NULL);
    char *path = g_regex_replace(segment, route->path, -1, 0, "{\\1}", 0, NULL);
    char *method = g_ascii_strdown(route->method, -1), *call = g_strconcat(method, " ", path, NULL);
    json_object_set_new(calls, call, terms(role_name(route->role), parameters));
    g_free(call);
    g_free(method);
    g_free(path);
    g_regex_unref(segment);
    g_strfreev(names);
}

static json_t *routed_calls(void)
{
    json_t *calls = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(route_tables); i++)
        for (const struct route *route = route_tables[i]; route->path; route++)
            add_route(calls, route);
    /* The server answers this one by itself. */
    add_route(calls, &(struct route){"GET", "/healthz", ROLE_ANYONE});
    return calls;
}

static json_t *operation_terms(const json_t *operation)
{
    json_t *parameters = json_object();
    JSON_EACH (parameter, json_object_get(operation, "parameters")) {
        const char *shared = strrchr(json_get_text(parameter, "$ref", ""), '/');
        if (shared || strcmp(json_get_text(parameter, "in", ""), "query") == 0)
            json_object_set_new(parameters, shared ? shared + 1 : json_get_text(parameter, "name", ""),
                                json_true());
    }
    return terms(json_get_text(operation, "x-role", NULL), parameters);
}

static json_t *described_calls(void)
{
    json_t *description = json_loads(asset_find("schema/openapi.json")->text, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(description);
    json_t *calls = json_object(), *operations, *operation;
    const char *path, *method;
    json_object_foreach (json_object_get(description, "paths"), path, operations)
        json_object_foreach (operations, method, operation) {
            char *call = g_strconcat(method, " ", path, NULL);
            json_object_set_new(calls, call, operation_terms(operation));
            g_free(call);
        }
    json_decref(description);
    return calls;
}

/* Names each of these calls that the others lack or have otherwise. */
static int count_differences(const char *side, json_t *calls, const json_t *others)
{
    int count = 0;
    const char *call;
    json_t *own;
    json_object_foreach (calls, call, own) {
        if (json_equal(own, json_object_get(others, call)))
            continue;
        char *text = json_canonical(own);
        print_error("only %s: %s %s\n", side, call, text);
        g_free(text);
        count++;
    }
    return count;
}

static void routes_and_description_agree(void **state)
{
    json_t *routed = routed_calls(), *described = described_calls();
    int count =
        count_differences("routed", routed, described) + count_differences("described", described, routed);
    json_decref(described);
    json_decref(routed);
    assert_int_equal(count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(routes_and_description_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
