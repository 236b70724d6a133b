/* What the operator writes to be tried on a report: signature rules, and a project's rules for test names. Each
 * is tried on its own text. */
#include "core/document/document.h"
#include "daemon/hunts/commands.h"
#include "tests/fuzz/fuzz.h"

static void try_signature_rules(const char *text)
{
    json_t *document;
    struct error err;
    if (document_load(&document, "fuzz.yaml", text, strlen(text), "rules.schema.json", &err) < 0)
        return;
    json_t *own = json_pack("[o]", document);
    struct rules *rules = NULL;
    if (json_object_size(document) && rules_compile(&rules, own, &err) == 0)
        fuzz_scan(rules, text, strlen(text));
    rules_free(rules);
    json_decref(own);
}

static void try_test_rules(const char *text)
{
    struct config config = {0};
    struct error err;
    if (document_load(&config.document, "fuzz.yaml", text, strlen(text), "config.schema.json", &err) < 0)
        return;
    struct test_names names = {"job", strrchr(text, '#'), "linux-x64-release"};
    const char *name;
    json_t *object;
    json_object_foreach (json_object_get(config.document, "projects"), name, object) {
        struct project project;
        struct hunt_spec spec = {0};
        project_decode(&project, name, object);
        project_platform(&project, &names);
        commands_resolve(&spec, &config, &project, &names, &err);
        hunt_spec_clear(&spec);
        project_clear(&project);
    }
    json_decref(config.document);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    try_signature_rules(text);
    try_test_rules(text);
    g_free(text);
    return 0;
}
