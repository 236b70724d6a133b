#include "core/document/tree.h"

#include <string.h>
#include <yaml.h>

/* libyaml has no limit of its own, and takes quadratic time in the depth. */
enum { MAX_DEPTH = 32 };

struct parser {
    yaml_parser_t yaml;
    yaml_event_t event;
    const char *name;
    struct error *err;
};

void tree_free(void *tree)
{
    struct node *node = tree;
    if (!node)
        return;
    if (node->children)
        g_ptr_array_unref(node->children);
    g_free(node->text);
    g_free(node);
}

static int refuse(const struct parser *parser, const char *why)
{
    return error_set(parser->err, ERR_INPUT, "%s:%zu: %s", parser->name, parser->event.start_mark.line + 1,
                     why);
}

static int advance(struct parser *parser)
{
    yaml_event_delete(&parser->event);
    if (yaml_parser_parse(&parser->yaml, &parser->event))
        return 0;
    if (parser->yaml.error == YAML_READER_ERROR)
        return error_set(parser->err, ERR_INPUT, "%s: %s at byte %zu; save the file as UTF-8", parser->name,
                         parser->yaml.problem, parser->yaml.problem_offset);
    return error_set(parser->err, ERR_INPUT, "%s:%zu: %s %s", parser->name,
                     parser->yaml.problem_mark.line + 1, parser->yaml.problem,
                     parser->yaml.context ? parser->yaml.context : "");
}

static int read_scalar(struct node *node, const struct parser *parser)
{
    const char *text = (const char *)parser->event.data.scalar.value;
    if (strlen(text) != parser->event.data.scalar.length)
        return refuse(parser, "text cannot hold a NUL");
    bool is_null = parser->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (!*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0);
    node->kind = is_null ? NODE_NULL : NODE_SCALAR;
    node->text = g_strdup(text);
    return 0;
}

/* Fills node from the current event and those inside it. */
static int read_node(struct node *node, struct parser *parser, int depth)
{
    node->line = parser->event.start_mark.line + 1;
    if (parser->event.type == YAML_SCALAR_EVENT)
        return read_scalar(node, parser);
    if (parser->event.type == YAML_ALIAS_EVENT)
        return refuse(parser,
                      "aliases are not supported; write the value out, and quote text that starts with *");
    if (depth > MAX_DEPTH)
        return refuse(parser, "nested too deeply");

    node->kind = parser->event.type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
    node->children = g_ptr_array_new_with_free_func(tree_free);
    while (advance(parser) == 0) {
        if (parser->event.type == YAML_MAPPING_END_EVENT || parser->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        struct node *child = g_new0(struct node, 1);
        g_ptr_array_add(node->children, child);
        if (read_node(child, parser, depth + 1) < 0)
            break;
    }
    return -1;
}

static int read_stream(struct node *root, struct parser *parser)
{
    bool has_document = false;
    while (advance(parser) == 0) {
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (has_document)
            return refuse(parser, "expected one document, found a second");
        has_document = true;
        if (advance(parser) < 0 || read_node(root, parser, 0) < 0)
            break;
    }
    return -1;
}

int tree_parse(struct node **out, const char *name, const char *text, size_t size, struct error *err)
{
    struct parser parser = {.name = name, .err = err};
    struct node *root = g_new0(struct node, 1);
    root->line = 1;
    yaml_parser_initialize(&parser.yaml);
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)text, size);
    int rc = read_stream(root, &parser);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    if (rc == 0)
        *out = root;
    else
        tree_free(root);
    return rc;
}
