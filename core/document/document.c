#include "core/document/document.h"

#include <math.h>
#include <string.h>

#include "base/duration.h"
#include "base/platform.h"
#include "core/asset.h"
#include "core/document/tree.h"
#include "core/suggest.h"

struct reader {
    const char *name;
    json_t *schemas; /* by file name, parsed on first use */
    struct error *err;
};

struct schema {
    const json_t *file;
    const json_t *rules;
};

static json_t *convert(struct reader *reader, const struct node *node, const char *key, struct schema schema);

/* Always NULL, for the caller to return. */
G_GNUC_PRINTF(4, 5)
static json_t *refuse(struct reader *reader, const struct node *node, const char *key, const char *fmt, ...)
{
    va_list args;
    va_start(args, fmt);
    char *why = g_strdup_vprintf(fmt, args);
    va_end(args);
    error_format(reader->err, ERR_INPUT, "%s:%zu: %s%s%s", reader->name, node->line, key, *key ? ": " : "",
                 why);
    g_free(why);
    return NULL;
}

static json_t *refuse_kind(struct reader *reader, const struct node *node, const char *key,
                           const char *expected)
{
    static const char *const kinds[] = {
        [NODE_NULL] = "nothing", [NODE_LIST] = "a list", [NODE_MAP] = "keys and values"};
    if (node->kind == NODE_SCALAR)
        return refuse(reader, node, key, "expected %s, found '%s'", expected, node->text);
    return refuse(reader, node, key, "expected %s, found %s", expected, kinds[node->kind]);
}

static json_t *refuse_choice(struct reader *reader, const struct node *node, const char *key,
                             const char *what, const json_t *choices)
{
    char **words = json_to_strv(choices);
    char *all = g_strjoinv(", ", words);
    const char *closest = suggest_closest(node->text, (const char *const *)words);
    if (closest)
        refuse(reader, node, key, "unknown %s '%s'; did you mean '%s'?", what, node->text, closest);
    else
        refuse(reader, node, key, "unknown %s '%s'; expected one of: %s", what, node->text, all);
    g_free(all);
    g_strfreev(words);
    return NULL;
}

static const json_t *schema_file(struct reader *reader, const char *name)
{
    if (!json_object_get(reader->schemas, name)) {
        char *path = g_strconcat("schema/", name, NULL);
        const struct asset *asset = asset_find(path);
        g_assert(asset);
        json_t *parsed = json_loads(asset->text, JSON_REJECT_DUPLICATES, NULL);
        g_assert(parsed);
        json_object_set_new(reader->schemas, name, parsed);
        g_free(path);
    }
    return json_object_get(reader->schemas, name);
}

/* The schema that rules, found in parent, stand for. */
static struct schema schema_inside(struct reader *reader, struct schema parent, const json_t *rules)
{
    const char *reference = json_get_text(rules, "$ref", NULL);
    if (!reference)
        return (struct schema){parent.file, rules};
    char **parts = g_strsplit(reference, "#/$defs/", 2);
    parent.file = *parts[0] ? schema_file(reader, parts[0]) : parent.file;
    rules = parts[1] ? json_object_get(json_object_get(parent.file, "$defs"), parts[1]) : parent.file;
    g_assert(rules);
    g_strfreev(parts);
    return schema_inside(reader, parent, rules);
}

static bool schema_allows(struct schema schema, const char *type)
{
    const json_t *types = json_object_get(schema.rules, "type");
    return g_strcmp0(json_string_value(types), type) == 0 || json_has_text(types, type);
}

static json_t *convert_number(struct reader *reader, const struct node *node, const char *key,
                              struct schema schema)
{
    bool whole = schema_allows(schema, "integer");
    char *end = NULL;
    double value = node->kind == NODE_SCALAR ? g_ascii_strtod(node->text, &end) : NAN;
    if (!end || *end || end == node->text || !isfinite(value) || (whole && value != floor(value)))
        return refuse_kind(reader, node, key, whole ? "a whole number" : "a number");
    double least = json_get_real(schema.rules, "minimum", -0x1p53);
    double most = json_get_real(schema.rules, "maximum", 0x1p53);
    if (value < least || value > most)
        return refuse(reader, node, key, "expected at %s %.15g, found %s", value < least ? "least" : "most",
                      value < least ? least : most, node->text);
    return whole ? json_integer((json_int_t)value) : json_real(value);
}

static json_t *convert_boolean(struct reader *reader, const struct node *node, const char *key)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; node->kind == NODE_SCALAR && i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(node->text, words[i]) == 0)
            return json_boolean(i % 2);
    return refuse_kind(reader, node, key, "true or false");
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

static json_t *convert_string(struct reader *reader, const struct node *node, const char *key,
                              struct schema schema)
{
    const json_t *choices = json_object_get(schema.rules, "enum");
    const char *pattern = json_get_text(schema.rules, "pattern", NULL);
    if (node->kind != NODE_SCALAR || (pattern && !g_regex_match_simple(pattern, node->text, 0, 0)))
        return refuse_kind(reader, node, key, json_get_text(schema.rules, "title", "text"));
    if (choices && !json_has_text(choices, node->text))
        return refuse_choice(reader, node, key, "value", choices);
    struct error cause;
    json_t *value = convert_format(node->text, json_get_text(schema.rules, "format", ""), &cause);
    return value ? value : refuse(reader, node, key, "%s", cause.message);
}

static json_t *convert_array(struct reader *reader, const struct node *node, const char *key,
                             struct schema schema)
{
    bool lone = node->kind == NODE_SCALAR && schema_allows(schema, "string");
    if (node->kind != NODE_LIST && !lone)
        return refuse_kind(reader, node, key, "a list");
    size_t count = lone ? 1 : node->children->len;
    if ((int64_t)count < json_get_int(schema.rules, "minItems", 0))
        return refuse(reader, node, key, "the list is too short");
    struct schema items = schema_inside(reader, schema, json_object_get(schema.rules, "items"));
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(array,
                                  convert(reader, lone ? node : node->children->pdata[i], key, items)) < 0) {
            json_decref(array);
            return NULL;
        }
    return array;
}

static json_t *convert_member(struct reader *reader, const struct node *name, const struct node *value,
                              const char *key, struct schema schema)
{
    json_t *properties = json_object_get(schema.rules, "properties");
    const json_t *rules = json_object_get(properties, name->text);
    if (rules)
        return convert(reader, value, name->text, schema_inside(reader, schema, rules));

    rules = json_object_get(schema.rules, "additionalProperties");
    if (!json_is_object(rules)) {
        json_t *known = json_array();
        for (void *i = json_object_iter(properties); i; i = json_object_iter_next(properties, i))
            json_array_append_new(known, json_string(json_object_iter_key(i)));
        refuse_choice(reader, name, key, "key", known);
        json_decref(known);
        return NULL;
    }
    struct schema names = schema_inside(reader, schema, json_object_get(schema.rules, "propertyNames"));
    json_t *checked_name = convert_string(reader, name, key, names);
    if (!checked_name)
        return NULL;
    json_decref(checked_name);
    return convert(reader, value, name->text, schema_inside(reader, schema, rules));
}

/* A default goes through the same conversion as what people write, so durations and nested defaults work. */
static json_t *convert_default(struct reader *reader, const json_t *value, struct schema schema)
{
    char *text = json_canonical(value);
    struct node *tree = NULL;
    json_t *converted = tree_parse(&tree, "default", text, strlen(text), reader->err) < 0
                            ? NULL
                            : convert(reader, tree, "", schema);
    g_assert(converted);
    tree_free(tree);
    g_free(text);
    return converted;
}

static int fill_object(json_t *object, struct reader *reader, const struct node *node, const char *key,
                       struct schema schema)
{
    for (size_t i = 0; node->children && i < node->children->len; i += 2) {
        const struct node *name = node->children->pdata[i];
        json_t *value;
        if (name->kind != NODE_SCALAR)
            value = refuse_kind(reader, name, key, "a key");
        else if (json_object_get(object, name->text))
            value = refuse(reader, name, key, "'%s' is given twice", name->text);
        else
            value = convert_member(reader, name, node->children->pdata[i + 1], key, schema);
        if (!value)
            return -1;
        json_object_set_new(object, name->text, value);
    }
    JSON_EACH (required, json_object_get(schema.rules, "required"))
        if (!json_object_get(object, json_string_value(required))) {
            refuse(reader, node, key, "expected the key '%s'", json_string_value(required));
            return -1;
        }
    const char *name;
    json_t *rules;
    json_object_foreach (json_object_get(schema.rules, "properties"), name, rules) {
        const json_t *fallback = json_object_get(rules, "default");
        if (fallback && !json_object_get(object, name))
            json_object_set_new(object, name,
                                convert_default(reader, fallback, schema_inside(reader, schema, rules)));
    }
    return 0;
}

static json_t *convert_object(struct reader *reader, const struct node *node, const char *key,
                              struct schema schema)
{
    if (node->kind != NODE_MAP && node->kind != NODE_NULL)
        return refuse_kind(reader, node, key, "keys and values");
    json_t *object = json_object();
    if (fill_object(object, reader, node, key, schema) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *convert(struct reader *reader, const struct node *node, const char *key, struct schema schema)
{
    if (schema_allows(schema, "object"))
        return convert_object(reader, node, key, schema);
    if (schema_allows(schema, "array"))
        return convert_array(reader, node, key, schema);
    if (!schema_allows(schema, "string") && schema_allows(schema, "boolean"))
        return convert_boolean(reader, node, key);
    if (!schema_allows(schema, "string") &&
        (schema_allows(schema, "integer") || schema_allows(schema, "number")))
        return convert_number(reader, node, key, schema);
    return convert_string(reader, node, key, schema);
}

int document_load(json_t **out, const char *name, const char *text, size_t size, const char *schema,
                  struct error *err)
{
    if (size > DOCUMENT_MAX_BYTES)
        return error_set(err, ERR_TOO_LARGE, "%s: larger than %d MiB", name, DOCUMENT_MAX_BYTES >> 20);
    struct node *tree;
    if (tree_parse(&tree, name, text, size, err) < 0)
        return -1;
    struct reader reader = {.name = name, .schemas = json_object(), .err = err};
    const json_t *file = schema_file(&reader, schema);
    json_t *value = convert(&reader, tree, "", (struct schema){file, file});
    json_decref(reader.schemas);
    tree_free(tree);
    if (!value)
        return -1;
    *out = value;
    return 0;
}
