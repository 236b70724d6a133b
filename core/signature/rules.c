#include "core/signature/rules.h"

#include <string.h>

#include "core/asset.h"
#include "core/document/document.h"
#include "core/signature/ruleset.h"

enum { MAX_NESTED_PATTERNS = 8, MAX_PATTERN_BYTES = 64 << 10 };

static const char *const role_names[ROLE_LIMIT] = {
    [ROLE_SIGN] = "sign",
    [ROLE_SETTING] = "setting",
    [ROLE_PACKAGE] = "package",
    [ROLE_HARMLESS] = "harmless",
    [ROLE_VERDICT] = "verdict",
    [ROLE_INFRASTRUCTURE] = "infrastructure",
    [ROLE_CAUSE] = "cause",
    [ROLE_CRASH] = "crash",
    [ROLE_CHECK] = "check",
    [ROLE_ERROR] = "error",
    [ROLE_HANG] = "hang",
    [ROLE_SIGNAL] = "signal",
    [ROLE_EXIT] = "exit",
    [ROLE_NO_TESTS] = "no-tests",
    [ROLE_TEST_SKIPPED] = "test-skipped",
    [ROLE_TEST_PASSED] = "test-passed",
    [ROLE_FAILED] = "failed",
    [ROLE_PASSED] = "passed",
    [ROLE_JOB_PASSED] = "job-passed",
    [ROLE_STEP_ENDED] = "step-ended",
    [ROLE_RUN_START] = "run-start",
    [ROLE_RUN_END] = "run-end",
    [ROLE_QUIET] = "quiet",
    [ROLE_STOP] = "stop",
    [ROLE_ABORT] = "abort",
    [ROLE_RECAP] = "recap",
    [ROLE_COUNT] = "count",
    [ROLE_ALARM] = "alarm",
};

struct compiler {
    struct rules *rules;
    bool check; /* compile each pattern now, to report mistakes; a test does so for the built-in ones */
    bool failed;
    const char *subject; /* what an error is about */
    struct error *err;
};

static void refuse(struct compiler *compiler, const char *problem, const char *detail)
{
    if (!compiler->failed)
        error_format(compiler->err, ERR_INPUT, "signature rules: %s: %s%s", compiler->subject, problem,
                     detail);
    compiler->failed = true;
}

/* The first definition of name in that section of any document. */
static json_t *find_definition(const struct rules *rules, const char *section, const char *name)
{
    JSON_EACH (document, rules->documents) {
        json_t *definition = json_object_get(json_object_get(document, section), name);
        if (definition)
            return definition;
    }
    return NULL;
}

static void append_alternatives(GString *out, struct compiler *compiler, const json_t *sources, int depth);

/* Appends source with each %{name} replaced by the pattern of that name. */
static void append_expanded(GString *out, struct compiler *compiler, const char *source, int depth)
{
    for (const char *open, *close; (open = strstr(source, "%{")) && (close = strchr(open, '}'));
         source = close + 1) {
        char *name = g_strndup(open + 2, close - open - 2);
        const json_t *definition = find_definition(compiler->rules, "patterns", name);
        g_string_append_len(out, source, open - source);
        if (!definition)
            refuse(compiler, "there is no pattern called ", name);
        else if (depth == MAX_NESTED_PATTERNS || out->len > MAX_PATTERN_BYTES)
            refuse(compiler, "this pattern contains itself or is too long: ", name);
        else if (!compiler->failed)
            append_alternatives(out, compiler, definition, depth + 1);
        g_free(name);
    }
    g_string_append(out, source);
}

static void append_alternatives(GString *out, struct compiler *compiler, const json_t *sources, int depth)
{
    g_string_append(out, "(?:");
    JSON_EACH (source, sources) {
        g_string_append(out, source_index ? "|(?:" : "(?:");
        append_expanded(out, compiler, json_string_value(source), depth);
        g_string_append_c(out, ')');
    }
    g_string_append_c(out, ')');
}

static struct pattern *keep_pattern(struct compiler *compiler, GString *source)
{
    struct pattern *pattern = pattern_new(source->str);
    g_string_free(source, TRUE);
    g_ptr_array_add(compiler->rules->patterns, pattern);
    struct error cause;
    if (compiler->check && pattern_check(pattern, &cause) < 0)
        refuse(compiler, cause.message, "");
    return pattern;
}

/* One pattern that matches what any of sources does, after lead; NULL if there are none. */
static struct pattern *any_of(struct compiler *compiler, const char *lead, const json_t *sources)
{
    if (!json_array_size(sources))
        return NULL;
    GString *source = g_string_new(lead);
    append_alternatives(source, compiler, sources, 0);
    return keep_pattern(compiler, source);
}

static struct pattern *member_pattern(struct compiler *compiler, const json_t *object, const char *key)
{
    return any_of(compiler, "", json_object_get(object, key));
}

static GPtrArray *each_of(struct compiler *compiler, const json_t *sources)
{
    GPtrArray *patterns = g_ptr_array_new();
    JSON_EACH (item, sources) {
        GString *source = g_string_new(NULL);
        append_expanded(source, compiler, json_string_value(item), 0);
        g_ptr_array_add(patterns, keep_pattern(compiler, source));
    }
    return patterns;
}

static const struct stack_grammar *compile_stack(struct compiler *compiler, const char *name)
{
    struct stack_grammar *stack = g_hash_table_lookup(compiler->rules->stacks, name);
    if (stack)
        return stack;
    const json_t *written = find_definition(compiler->rules, "stacks", name);
    if (!written)
        refuse(compiler, "there is no stack called ", name);
    stack = g_new(struct stack_grammar, 1);
    *stack = (struct stack_grammar){
        .frame = any_of(compiler, "^\\h*+", json_object_get(written, "frame")),
        .drop = member_pattern(compiler, written, "drop"),
        .below = member_pattern(compiler, written, "below"),
        .skip = member_pattern(compiler, written, "skip"),
        .overflow = member_pattern(compiler, written, "overflow"),
        .innermost_last = json_get_bool(written, "innermost_last"),
        .with_file = json_get_bool(written, "with_file"),
        .one_run = json_get_bool(written, "one_run"),
    };
    g_hash_table_insert(compiler->rules->stacks, (char *)name, stack);
    return stack;
}

static void compile_rule(struct compiler *compiler, const json_t *written, enum rule_role role)
{
    const char *name = compiler->subject = json_get_text(written, "name", "");
    const char *stack = json_get_text(written, "stack", NULL);
    struct rule rule = {
        .name = name,
        .kind = json_get_text(written, "kind", name),
        .title = json_get_text(written, "title", NULL),
        .role = role,
        .start = member_pattern(compiler, written, "start"),
        .since = member_pattern(compiler, written, "since"),
        .until = member_pattern(compiler, written, "until"),
        .through = member_pattern(compiler, written, "through"),
        .continues = member_pattern(compiler, written, "while"),
        .unless = member_pattern(compiler, written, "unless"),
        .unless_before = member_pattern(compiler, written, "unless_before"),
        .generic = member_pattern(compiler, written, "generic"),
        .parts = member_pattern(compiler, written, "parts"),
        .counts = member_pattern(compiler, written, "counts"),
        .before = (int)json_get_int(written, "before", 0),
        .lines = (int)json_get_int(written, "lines", 0),
        .indented = json_get_bool(written, "indented"),
        .weak = json_get_bool(written, "weak"),
        .outer = json_get_bool(written, "outer"),
        .replaces = json_get_bool(written, "replaces"),
        .ahead = json_get_bool(written, "ahead"),
        .repeats = json_get_bool(written, "repeats"),
        .general = !json_object_get(written, "triggers"),
        .fallback = json_get_bool(written, "fallback"),
        .find = each_of(compiler, json_object_get(written, "find")),
        .find_before = each_of(compiler, json_object_get(written, "find_before")),
        .stack = stack ? compile_stack(compiler, stack) : NULL,
        .defaults = json_object_get(written, "defaults"),
        .require = json_object_get(written, "require"),
        .key = json_object_get(written, "key"),
        .key_if_generic = json_object_get(written, "key_if_generic"),
        .applies_to = json_object_get(written, "applies_to"),
    };
    if (rule.general && !json_get_bool(written, "general"))
        refuse(compiler, "it has no triggers", "");
    struct rules *rules = compiler->rules;
    JSON_EACH (trigger, json_object_get(written, "triggers"))
        triggers_add(role < ROLE_RUN_START ? rules->triggers : rules->audit_triggers,
                     json_string_value(trigger), rules->list->len);
    g_array_append_val(rules->list, rule);
}

/* Of the rules with one name only the first counts, which lets users replace a built-in one. */
static void compile_rules(struct compiler *compiler)
{
    json_t *by_name = json_object();
    JSON_EACH (document, compiler->rules->documents)
        JSON_EACH (rule, json_object_get(document, "rules"))
            if (!json_object_get(by_name, json_get_text(rule, "name", "")))
                json_object_set(by_name, json_get_text(rule, "name", ""), rule);
    for (enum rule_role role = 0; role < ROLE_LIMIT; role++) {
        const char *name;
        json_t *rule;
        json_object_foreach (by_name, name, rule)
            if (strcmp(json_get_text(rule, "role", role_names[ROLE_CAUSE]), role_names[role]) == 0)
                compile_rule(compiler, rule, role);
    }
    json_decref(by_name);
}

/* That list of every document, joined. The caller owns it. */
static json_t *gather(struct compiler *compiler, const char *section)
{
    json_t *all = json_array();
    compiler->subject = section;
    JSON_EACH (document, compiler->rules->documents)
        json_array_extend(all, json_object_get(document, section));
    return all;
}

static struct pattern *section_pattern(struct compiler *compiler, const char *lead, const char *section)
{
    json_t *sources = gather(compiler, section);
    struct pattern *pattern = any_of(compiler, lead, sources);
    json_decref(sources);
    return pattern;
}

static GPtrArray *section_patterns(struct compiler *compiler, const char *section)
{
    json_t *sources = gather(compiler, section);
    GPtrArray *patterns = each_of(compiler, sources);
    json_decref(sources);
    return patterns;
}

static struct pattern *named_pattern(struct compiler *compiler, const char *lead, const char *name)
{
    compiler->subject = name;
    return any_of(compiler, lead, find_definition(compiler->rules, "patterns", name));
}

static void compile_sections(struct compiler *compiler)
{
    struct rules *rules = compiler->rules;
    rules->prefix = section_pattern(compiler, "\\A\\h*+", "prefixes");
    rules->wrapper = section_pattern(compiler, "\\A", "wrappers");
    rules->test_marker = section_pattern(compiler, "\\A", "test_markers");
    rules->test_decoration = section_pattern(compiler, "", "test_decorations");
    rules->test_code = section_pattern(compiler, "", "test_code");
    rules->variable = section_pattern(compiler, "", "variables");
    rules->arch = section_patterns(compiler, "arch");
    rules->os = section_patterns(compiler, "os");
    rules->vocabulary =
        (struct vocabulary){.test_line = named_pattern(compiler, "\\A", "general_test_line"),
                            .summary = named_pattern(compiler, "\\A", "general_summary"),
                            .name_noise = named_pattern(compiler, "", "general_name_noise"),
                            .test_name = named_pattern(compiler, "", "general_test_name"),
                            .complaint = named_pattern(compiler, "", "general_complaint"),
                            .margin = named_pattern(compiler, "\\A", "general_margin"),
                            .listed = named_pattern(compiler, "\\A", "general_listed"),
                            .loose_line = named_pattern(compiler, "\\A", "general_loose_line"),
                            .place = named_pattern(compiler, "\\A", "g_place"),
                            .odd_word = named_pattern(compiler, "", "general_odd_word")};
}

static int load_built_in(json_t *documents, struct error *err)
{
    static const char *const universal[] = {"config/rules/audit.yaml",       "config/rules/endings.yaml",
                                            "config/rules/environment.yaml", "config/rules/general.yaml",
                                            "config/rules/lines.yaml",       NULL};
    bool particular = true;
    JSON_EACH (own, documents)
        particular &= !json_is_false(json_object_get(own, "particular_rules"));
    for (const struct asset *asset = NULL; (asset = asset_next(asset, "config/rules/"));) {
        json_t *document;
        if (document_load(&document, asset->path, asset->text, asset->end - asset->text, "rules.schema.json",
                          err) < 0)
            return -1;
        /* Its patterns and stacks stay, since other rules may name them. */
        if (!particular && !g_strv_contains(universal, asset->path)) {
            json_object_del(document, "rules");
            json_object_del(document, "test_markers");
        }
        json_array_append_new(documents, document);
    }
    return 0;
}

static void clear_rule(void *element)
{
    struct rule *rule = element;
    g_ptr_array_unref(rule->find);
    g_ptr_array_unref(rule->find_before);
}

int rules_compile(struct rules **out, const json_t *own, struct error *err)
{
    json_t *documents = own ? json_deep_copy(own) : json_array();
    if (load_built_in(documents, err) < 0) {
        json_decref(documents);
        return -1;
    }
    struct rules *rules = g_new0(struct rules, 1);
    rules->documents = documents;
    rules->triggers = triggers_new();
    rules->audit_triggers = triggers_new();
    rules->patterns = g_ptr_array_new_with_free_func(pattern_free);
    rules->stacks = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    rules->list = g_array_new(FALSE, FALSE, sizeof(struct rule));
    g_array_set_clear_func(rules->list, clear_rule);

    struct compiler compiler = {.rules = rules, .check = json_array_size(own) > 0, .err = err};
    compile_sections(&compiler);
    compile_rules(&compiler);
    triggers_finish(rules->triggers);
    triggers_finish(rules->audit_triggers);
    if (compiler.failed) {
        rules_free(rules);
        return -1;
    }
    *out = rules;
    return 0;
}

void rules_set_known_secrets(struct rules *rules, char *const *known)
{
    rules->known_secrets = known;
}

void rules_free(struct rules *rules)
{
    if (!rules)
        return;
    triggers_free(rules->triggers);
    triggers_free(rules->audit_triggers);
    g_ptr_array_unref(rules->arch);
    g_ptr_array_unref(rules->os);
    g_array_unref(rules->list);
    g_hash_table_unref(rules->stacks);
    g_ptr_array_unref(rules->patterns);
    json_decref(rules->documents);
    g_free(rules);
}
