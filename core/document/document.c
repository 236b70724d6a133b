#include "core/document/document.h"

#include <math.h>
#include <string.h>

#include "base/duration.h"
#include "base/platform.h"
#include "base/record.h"
#include "core/asset.h"
#include "core/document/tree.h"
#include "core/suggest.h"

struct document {
    const char *name;
    struct error *err;
};

/* What a JSON Schema says about one value. It borrows from its file. */
struct schema {
    const json_t *file;
    const json_t *type, *choices, *properties, *other_properties, *property_names, *required, *items;
    const char *title, *format, *pattern;
    double minimum, maximum;
    int64_t min_items;
    GRegex *regex; /* of pattern */
};

static const struct field schema_fields[] =
    FIELDS(struct schema, type, KEYED(choices, "enum"), properties,
           KEYED(other_properties, "additionalProperties"), KEYED(property_names, "propertyNames"), required,
           items, title, format, pattern, minimum, maximum, KEYED(min_items, "minItems"));

/* Every command loads many documents of one schema, so each schema is prepared once and kept until exit. */
static struct {
    GMutex mutex;        /* held during a conversion */
    json_t *files;       /* by name */
    GHashTable *schemas; /* by the address of their JSON */
} cache;

static json_t *convert(struct document *doc, const struct node *node, const char *key,
                       const struct schema *schema);

/* Always NULL, for the caller to return. */
G_GNUC_PRINTF(4, 5)
static json_t *refuse(struct document *doc, const struct node *node, const char *key, const char *fmt, ...)
{
    va_list args;
    va_start(args, fmt);
    char *why = g_strdup_vprintf(fmt, args);
    va_end(args);
    error_format(doc->err, ERR_INPUT, "%s:%zu: %s%s%s", doc->name, node->line, key, *key ? ": " : "", why);
    g_free(why);
    return NULL;
}

static json_t *refuse_kind(struct document *doc, const struct node *node, const char *key,
                           const char *expected)
{
    static const char *const kinds[] = {
        [NODE_NULL] = "nothing", [NODE_LIST] = "a list", [NODE_MAP] = "keys and values"};
    if (node->kind == NODE_SCALAR)
        return refuse(doc, node, key, "expected %s, found '%s'", expected, node->text);
    return refuse(doc, node, key, "expected %s, found %s", expected, kinds[node->kind]);
}

static json_t *refuse_choice(struct document *doc, const struct node *node, const char *key, const char *what,
                             const json_t *choices)
{
    char **words = json_to_strv(choices);
    char *all = g_strjoinv(", ", words);
    const char *closest = suggest_closest(node->text, (const char *const *)words);
    if (closest)
        refuse(doc, node, key, "unknown %s '%s'; did you mean '%s'?", what, node->text, closest);
    else
        refuse(doc, node, key, "unknown %s '%s'; expected one of: %s", what, node->text, all);
    g_free(all);
    g_strfreev(words);
    return NULL;
}

static const json_t *schema_file(const char *name)
{
    if (!json_object_get(cache.files, name)) {
        char *path = g_strconcat("schema/", name, NULL);
        const struct asset *asset = asset_find(path);
        g_assert(asset);
        json_t *parsed = json_loads(asset->text, JSON_REJECT_DUPLICATES, NULL);
        g_assert(parsed);
        json_object_set_new(cache.files, name, parsed);
        g_free(path);
    }
    return json_object_get(cache.files, name);
}

/* The schema that rules, which are part of file, stand for. rules may be NULL. */
static const struct schema *schema_of(const json_t *file, const json_t *rules)
{
    struct schema *schema = g_hash_table_lookup(cache.schemas, rules);
    if (schema)
        return schema;
    const char *reference = json_get_text(rules, "$ref", NULL);
    if (reference) {
        char **parts = g_strsplit(reference, "#/$defs/", 2);
        file = *parts[0] ? schema_file(parts[0]) : file;
        const json_t *target = parts[1] ? json_object_get(json_object_get(file, "$defs"), parts[1]) : file;
        g_assert(target);
        g_strfreev(parts);
        schema = (struct schema *)schema_of(file, target);
    } else {
        schema = g_new(struct schema, 1);
        *schema = (struct schema){file, .title = "text", .format = "", .minimum = -0x1p53, .maximum = 0x1p53};
        record_decode(schema, schema_fields, rules);
        schema->regex = schema->pattern ? g_regex_new(schema->pattern, 0, 0, NULL) : NULL;
    }
    g_hash_table_insert(cache.schemas, (void *)rules, schema);
    return schema;
}

static bool schema_allows(const struct schema *schema, const char *type)
{
    const char *only = json_string_value(schema->type);
    return only ? strcmp(only, type) == 0 : json_has_text(schema->type, type);
}

static json_t *convert_number(struct document *doc, const struct node *node, const char *key,
                              const struct schema *schema)
{
    bool whole = schema_allows(schema, "integer");
    char *end = NULL;
    double value = node->kind == NODE_SCALAR ? g_ascii_strtod(node->text, &end) : NAN;
    if (!end || *end || end == node->text || !isfinite(value) || (whole && value != floor(value)))
        return refuse_kind(doc, node, key, whole ? "a whole number" : "a number");
    double least = schema->minimum, most = schema->maximum;
    if (value < least || value > most)
        return refuse(doc, node, key, "expected at %s %.15g, found %s", value < least ? "least" : "most",
                      value < least ? least : most, node->text);
    return whole ? json_integer((json_int_t)value) : json_real(value);
}

static json_t *convert_boolean(struct document *doc, const struct node *node, const char *key)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; node->kind == NODE_SCALAR && i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(node->text, words[i]) == 0)
            return json_boolean(i % 2);
    return refuse_kind(doc, node, key, "true or false");
}

static json_t *convert_format(const char *text, const char *format, struct error *err)
{
    if (strcmp(format, "duration") == 0) {
        double seconds;
        return duration_parse(&seconds, text, err) < 0 ? NULL : json_real(seconds);
    }
    if (strcmp(format, "platform") == 0) {
        struct platform platform;
        if (platform_parse(&platform, text, err) < 0)
            return NULL;
        char *name = platform_name(&platform);
        json_t *value = json_string(name);
        g_free(name);
        return value;
    }
    if (strcmp(format, "regex") == 0) {
        GError *cause = NULL;
        GRegex *regex = g_regex_new(text, 0, 0, &cause);
        if (!regex) {
            error_consume(err, ERR_INPUT, cause);
            return NULL;
        }
        g_regex_unref(regex);
    }
    return json_string(text);
}

static json_t *convert_string(struct document *doc, const struct node *node, const char *key,
                              const struct schema *schema)
{
    if (node->kind != NODE_SCALAR || (schema->regex && !g_regex_match(schema->regex, node->text, 0, NULL)))
        return refuse_kind(doc, node, key, schema->title);
    if (schema->choices && !json_has_text(schema->choices, node->text))
        return refuse_choice(doc, node, key, "value", schema->choices);
    struct error cause;
    json_t *value = convert_format(node->text, schema->format, &cause);
    return value ? value : refuse(doc, node, key, "%s", cause.message);
}

static json_t *convert_array(struct document *doc, const struct node *node, const char *key,
                             const struct schema *schema)
{
    bool lone = node->kind == NODE_SCALAR && schema_allows(schema, "string");
    if (node->kind != NODE_LIST && !lone)
        return refuse_kind(doc, node, key, "a list");
    size_t count = lone ? 1 : node->children->len;
    if ((int64_t)count < schema->min_items)
        return refuse(doc, node, key, "the list is too short");
    const struct schema *items = schema_of(schema->file, schema->items);
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(array, convert(doc, lone ? node : node->children->pdata[i], key, items)) <
            0) {
            json_decref(array);
            return NULL;
        }
    return array;
}

static json_t *convert_member(struct document *doc, const struct node *name, const struct node *value,
                              const char *key, const struct schema *schema)
{
    json_t *properties = (json_t *)schema->properties;
    const json_t *rules = json_object_get(properties, name->text);
    if (rules)
        return convert(doc, value, name->text, schema_of(schema->file, rules));

    rules = schema->other_properties;
    if (!json_is_object(rules)) {
        json_t *known = json_array();
        for (void *i = json_object_iter(properties); i; i = json_object_iter_next(properties, i))
            json_array_append_new(known, json_string(json_object_iter_key(i)));
        refuse_choice(doc, name, key, "key", known);
        json_decref(known);
        return NULL;
    }
    const struct schema *names = schema_of(schema->file, schema->property_names);
    json_t *checked_name = convert_string(doc, name, key, names);
    if (!checked_name)
        return NULL;
    json_decref(checked_name);
    return convert(doc, value, name->text, schema_of(schema->file, rules));
}

/* A default goes through the same conversion as what people write, so durations and nested defaults work. */
static json_t *convert_default(struct document *doc, const json_t *value, const struct schema *schema)
{
    char *text = json_canonical(value);
    struct node *tree = NULL;
    json_t *converted = tree_parse(&tree, "default", text, strlen(text), doc->err) < 0
                            ? NULL
                            : convert(doc, tree, "", schema);
    g_assert(converted);
    tree_free(tree);
    g_free(text);
    return converted;
}

static int fill_object(json_t *object, struct document *doc, const struct node *node, const char *key,
                       const struct schema *schema)
{
    for (size_t i = 0; node->children && i < node->children->len; i += 2) {
        const struct node *name = node->children->pdata[i];
        json_t *value;
        if (name->kind != NODE_SCALAR)
            value = refuse_kind(doc, name, key, "a key");
        else if (json_object_get(object, name->text))
            value = refuse(doc, name, key, "'%s' is given twice", name->text);
        else
            value = convert_member(doc, name, node->children->pdata[i + 1], key, schema);
        if (!value)
            return -1;
        json_object_set_new(object, name->text, value);
    }
    JSON_EACH (required, schema->required)
        if (!json_object_get(object, json_string_value(required))) {
            refuse(doc, node, key, "expected the key '%s'", json_string_value(required));
            return -1;
        }
    const char *name;
    json_t *rules;
    json_object_foreach ((json_t *)schema->properties, name, rules) {
        const json_t *fallback = json_object_get(rules, "default");
        if (fallback && !json_object_get(object, name))
            json_object_set_new(object, name, convert_default(doc, fallback, schema_of(schema->file, rules)));
    }
    return 0;
}

static json_t *convert_object(struct document *doc, const struct node *node, const char *key,
                              const struct schema *schema)
{
    if (node->kind != NODE_MAP && node->kind != NODE_NULL)
        return refuse_kind(doc, node, key, "keys and values");
    json_t *object = json_object();
    if (fill_object(object, doc, node, key, schema) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *convert(struct document *doc, const struct node *node, const char *key,
                       const struct schema *schema)
{
    if (schema_allows(schema, "object"))
        return convert_object(doc, node, key, schema);
    if (schema_allows(schema, "array"))
        return convert_array(doc, node, key, schema);
    if (!schema_allows(schema, "string") && schema_allows(schema, "boolean"))
        return convert_boolean(doc, node, key);
    if (!schema_allows(schema, "string") &&
        (schema_allows(schema, "integer") || schema_allows(schema, "number")))
        return convert_number(doc, node, key, schema);
    return convert_string(doc, node, key, schema);
}

int document_load(json_t **out, const char *name, const char *text, size_t size, const char *schema,
                  struct error *err)
{
    if (size > DOCUMENT_MAX_BYTES)
        return error_set(err, ERR_TOO_LARGE, "%s: larger than %d MiB", name, DOCUMENT_MAX_BYTES >> 20);
    struct node *tree;
    if (tree_parse(&tree, name, text, size, err) < 0)
        return -1;
    g_mutex_lock(&cache.mutex);
    if (!cache.files) {
        cache.files = json_object();
        cache.schemas = g_hash_table_new(NULL, NULL);
    }
    const json_t *file = schema_file(schema);
    json_t *value = convert(&(struct document){name, err}, tree, "", schema_of(file, file));
    g_mutex_unlock(&cache.mutex);
    tree_free(tree);
    if (!value)
        return -1;
    *out = value;
    return 0;
}
