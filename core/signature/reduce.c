#include "core/signature/reduce.h"

#include <string.h>

#include "core/signature/stack.h"

enum { STACK_MAIN, STACK_OTHER, STACK_OUTER, STACK_COUNT };
enum { MAX_TITLE_VALUE_CHARS = 200 };

static const char *const stack_groups[STACK_COUNT] = {"stack", "other_stack", "outer_stack"};

struct reader {
    struct match *match;
    const struct rules *rules;
    struct block *block;
    struct reduction *out;
    json_t *captured; /* as the log has it */
    struct group stacks[STACK_COUNT];
};

/* Mocha gives each part of a name an indented line. Takes text, which may be NULL. */
static char *join_lines(char *text)
{
    if (!text || !strchr(text, '\n'))
        return text;
    char **lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    char *joined = g_strjoinv(" ", lines);
    g_strfreev(lines);
    g_free(text);
    return joined;
}

char *reduce_test_name(const struct match *match)
{
    char *test = join_lines(match_text(match, "test")), *suite = match_text(match, "suite");
    if (!test || !suite) {
        g_free(suite);
        return test;
    }
    char *name = g_strconcat(suite, ".", test, NULL);
    g_free(suite);
    g_free(test);
    return name;
}

static bool take_stack(struct reader *reader, struct group group)
{
    for (size_t i = 0; i < STACK_COUNT; i++)
        if (strcmp(group.name, stack_groups[i]) == 0) {
            if (!reader->stacks[i].name)
                reader->stacks[i] = group;
            return true;
        }
    return false;
}

/* Searches that part of the block. A field keeps the first value that it is given. */
static bool capture(struct reader *reader, struct pattern *pattern, size_t start, size_t end)
{
    const char *text = reader->block->text->str;
    if (!pattern_search(reader->match, pattern, text + start, end - start, 0))
        return false;
    if (!reader->out->test)
        reader->out->test = reduce_test_name(reader->match);
    struct group group;
    for (unsigned cursor = 0; match_next_group(&group, reader->match, &cursor);) {
        group.start += start;
        group.end += start;
        if (take_stack(reader, group) || group.start == group.end ||
            json_object_get(reader->captured, group.name))
            continue;
        char *value = g_strndup(text + group.start, group.end - group.start);
        json_object_set_new(reader->captured, group.name, json_text(value));
        g_free(value);
        block_mark(reader->block, group.start, group.end, true);
    }
    return true;
}

static char *normalise_value(struct reader *reader, const char *name, const char *text)
{
    static const struct {
        const char *name;
        char *(*normalise)(const char *text);
    } plain[] = {{"file", normalise_file},
                 {"module", normalise_module},
                 {"function", normalise_function},
                 {"symbol", normalise_symbol},
                 {"signal", normalise_signal}};
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        if (strcmp(name, plain[i].name) == 0)
            return plain[i].normalise(text);
    if (strcmp(name, "statement") == 0)
        return normalise_statement(reader->match, reader->rules, text);
    if (strcmp(name, "message") == 0)
        return normalise_message(reader->match, reader->rules, text);
    if (strcmp(name, "gist") == 0 || strcmp(name, "part") == 0)
        return normalise_gist(reader->match, reader->rules, text);
    return normalise_spaces(text);
}

static void set_value(struct reader *reader, const char *name, const char *text)
{
    char *value = normalise_value(reader, name, text);
    if (*value)
        json_object_set_new(reader->out->values, name, json_text(value));
    g_free(value);
}

static void normalise_values(struct reader *reader)
{
    const char *name;
    json_t *text;
    json_object_foreach (reader->captured, name, text)
        set_value(reader, name, json_string_value(text));
    if (json_object_get(reader->out->values, "file"))
        stack_add_file(reader->out->files, json_get_text(reader->captured, "file", ""));
}

/* A cause's trace leaves out the frames that it shares with its wrapper's, which may be all that tell. */
static struct telling_frame read_stack(struct reader *reader, const struct stack_grammar *grammar,
                                       const struct group *stack)
{
    struct telling_frame frame =
        stack_read(reader->out->files, reader->match, grammar, reader->block, stack->start, stack->end);
    const struct group *outer = &reader->stacks[STACK_OUTER];
    if (!frame.skipped || !outer->name)
        return frame;
    g_free(frame.name);
    return stack_read(reader->out->files, reader->match, grammar, reader->block, outer->start, outer->end);
}

/* The two stacks of a race come in either order, so their frames are sorted. */
static void read_stacks(struct reader *reader, const struct stack_grammar *grammar, size_t start)
{
    if (!reader->stacks[STACK_MAIN].name)
        reader->stacks[STACK_MAIN] =
            (struct group){stack_groups[STACK_MAIN], start, reader->block->text->len};
    json_t *frames = json_array();
    for (size_t i = 0; i <= STACK_OTHER && reader->stacks[i].name; i++) {
        struct telling_frame frame = read_stack(reader, grammar, &reader->stacks[i]);
        reader->out->unnamed |= i == STACK_MAIN && (frame.nameless || frame.skipped);
        if (frame.name && !json_has_text(frames, frame.name)) {
            bool earlier = g_strcmp0(frame.name, json_string_value(json_array_get(frames, 0))) < 0;
            json_array_insert_new(frames, earlier ? 0 : json_array_size(frames), json_text(frame.name));
        }
        if (frame.statement && i == STACK_MAIN)
            set_value(reader, "statement", frame.statement);
        g_free(frame.statement);
        g_free(frame.name);
    }
    if (json_array_size(frames))
        json_object_set(reader->out->values, "frames", frames);
    json_decref(frames);
}

/* Copies the named values. "a|b" names the first of those that there is. */
static void copy_fields(json_t *fields, const json_t *values, const json_t *names)
{
    JSON_EACH (choices, names)
        for (const char *name = json_string_value(choices); *name; name += *name == '|') {
            size_t size = strcspn(name, "|");
            json_t *value = json_object_getn(values, name, size);
            if (value) {
                json_object_setn(fields, name, size, value);
                break;
            }
            name += size;
        }
}

static bool has_required(const json_t *values, const json_t *names)
{
    json_t *present = json_object();
    copy_fields(present, values, names);
    bool all = json_object_size(present) == json_array_size(names);
    json_decref(present);
    return all;
}

static bool read_block(struct reader *reader, const struct rule *rule)
{
    const struct block *block = reader->block;
    const char *text = block->text->str;
    size_t start = block_line(block, block->first)->start;
    if (pattern_search(reader->match, rule->unless, text + start, block->text->len - start, 0) ||
        pattern_search(reader->match, rule->unless_before, text, start, 0) ||
        !capture(reader, rule->start, skip_indentation(text + start) - text,
                 block_line_end(block, block->first)))
        return false;
    for (unsigned i = 0; i < rule->find->len; i++)
        capture(reader, rule->find->pdata[i], start, block->text->len);
    for (unsigned i = 0; i < rule->find_before->len; i++)
        capture(reader, rule->find_before->pdata[i], 0, start);
    json_object_update_missing(reader->captured, (json_t *)rule->defaults);
    normalise_values(reader);
    if (rule->stack)
        read_stacks(reader, rule->stack, rule->stack->innermost_last ? 0 : start);
    if (rule->require && !has_required(reader->out->values, rule->require))
        return false;
    reader->out->fatal = json_object_get(reader->captured, "fatal");
    return true;
}

bool reduce_block(struct reduction *out, struct match *match, const struct rules *rules,
                  const struct rule *rule, struct block *block)
{
    *out = (struct reduction){.rule = rule, .values = json_object(), .files = json_array()};
    struct reader reader = {match, rules, block, out, json_object()};
    bool complete = read_block(&reader, rule);
    json_decref(reader.captured);
    if (!complete)
        reduction_clear(out);
    return complete;
}

void reduction_clear(struct reduction *reduction)
{
    json_decref(reduction->values);
    json_decref(reduction->files);
    g_free(reduction->test);
}

bool reduce_meets_requirements(struct window *window, int number, const struct rule *rule, int64_t floor)
{
    if (!rule->require && !rule->unless && !rule->unless_before)
        return true;
    struct block block;
    struct reduction reduction;
    block_read(&block, window, number, rule, floor);
    bool met = reduce_block(&reduction, window->match, window->rules, rule, &block);
    if (met)
        reduction_clear(&reduction);
    block_clear(&block);
    return met;
}

static void append_clipped(GString *line, const char *text, long max_chars)
{
    if (g_utf8_strlen(text, -1) <= max_chars) {
        g_string_append(line, text);
        return;
    }
    g_string_append_len(line, text, g_utf8_offset_to_pointer(text, max_chars - 1) - text);
    g_string_append(line, "…");
}

static void append_value(GString *line, const json_t *value)
{
    if (json_is_string(value))
        append_clipped(line, json_string_value(value), MAX_TITLE_VALUE_CHARS);
    JSON_EACH (item, value)
        append_value(g_string_append(line, item_index ? " and " : ""), item);
}

/* Fills in each {name}, and leaves out a [part] that lacks a value. */
static void append_title(GString *line, const char *title, const json_t *values)
{
    size_t part_start = 0;
    bool lacking = false;
    for (const char *p = title; *p; p++) {
        if (*p == '[') {
            part_start = line->len;
            lacking = false;
        } else if (*p == ']') {
            g_string_truncate(line, lacking ? part_start : line->len);
        } else if (*p == '{' && strchr(p, '}')) {
            size_t size = strcspn(++p, "}");
            const json_t *value = json_object_getn(values, p, size);
            lacking |= !value;
            append_value(line, value);
            p += size;
        } else {
            g_string_append_c(line, *p);
        }
    }
}

static char *readable_line(const struct reduction *reduction, json_t *fields)
{
    GString *whole = g_string_new(NULL), *line = g_string_new(NULL);
    if (reduction->rule->title) {
        append_title(whole, reduction->rule->title, reduction->values);
    } else {
        g_string_append(whole, reduction->rule->kind);
        for (void *i = json_object_iter(fields); i; i = json_object_iter_next(fields, i))
            append_value(g_string_append(whole, ": "), json_object_iter_value(i));
    }
    append_clipped(line, g_strdelimit(whole->str, "\n", ' '), SIGNATURE_MAX_LINE_CHARS);
    g_string_free(whole, TRUE);
    return g_string_free(line, FALSE);
}

void reduce_extend_title(struct failure *failure, const char *message)
{
    if (!message)
        return;
    GString *whole = g_string_append(g_string_new(failure->line), ": "), *line = g_string_new(NULL);
    append_clipped(whole, message, MAX_TITLE_VALUE_CHARS);
    append_clipped(line, whole->str, SIGNATURE_MAX_LINE_CHARS);
    g_string_free(whole, TRUE);
    g_free(failure->line);
    failure->line = g_string_free(line, FALSE);
}

/* Whether what the rule's key holds could as well come from another bug. */
static bool is_generic(struct match *match, const struct reduction *reduction)
{
    if (!reduction->rule->generic)
        return reduction->unnamed;
    const char *message = json_get_text(reduction->values, "message", "");
    return pattern_matches(match, reduction->rule->generic,
                           json_get_text(reduction->values, "expression", message));
}

/* Fills the fields that make the key, and says whether different bugs may well share them. */
static bool choose_fields(json_t *fields, struct match *match, struct reduction *reduction)
{
    const struct rule *rule = reduction->rule;
    if (rule->key)
        copy_fields(fields, reduction->values, rule->key);
    else
        json_object_update(fields, reduction->values);
    size_t count = json_object_size(fields);
    bool generic = is_generic(match, reduction);
    if (generic)
        copy_fields(fields, reduction->values, rule->key_if_generic);
    /* A title shows what is only sometimes part of the signature just when it is. */
    JSON_EACH (name, rule->key_if_generic)
        if (!json_object_get(fields, json_string_value(name)))
            json_object_del(reduction->values, json_string_value(name));
    if (rule->weak || !json_object_size(fields))
        return true;
    if (rule->generic)
        return generic && json_object_size(fields) == count;
    return generic && (rule->role == ROLE_CRASH || json_object_get(fields, "frames")) &&
           !json_object_get(fields, "test");
}

void reduce_to_signature(struct failure *failure, struct match *match, const struct rules *rules,
                         struct reduction *reduction, const struct test_name *test)
{
    const struct rule *rule = reduction->rule;
    json_object_del(reduction->values, "suite");
    if (test->leaf && (rule->key || rule->role == ROLE_VERDICT))
        json_object_set_new(reduction->values, "test", json_text(test->leaf));
    if (test->suite && rule->key)
        json_object_set_new(reduction->values, "suite", json_text(test->suite));
    failure->fields = json_object();
    failure->weak = choose_fields(failure->fields, match, reduction);

    failure->key = failure_key(rule->kind, failure->fields);
    failure->rule = g_strdup(rule->name);
    failure->kind = g_strdup(rule->kind);
    failure->line = readable_line(reduction, failure->fields);
    failure->files = json_incref(reduction->files);
    failure->infrastructure = rule->role == ROLE_INFRASTRUCTURE;
    bool crashed = reduction->fatal || rule->role == ROLE_CAUSE || rule->role == ROLE_CRASH;
    failure->fatal = crashed || rule->role == ROLE_HANG || rule->role == ROLE_SIGNAL;
    const char *place = json_string_value(json_array_get(failure->files, 0));
    failure->any_test = crashed && !failure->weak && !json_object_get(failure->fields, "test") &&
                        !(place && pattern_matches(match, rules->test_code, place));
}

void reduce_parts(struct failure *failure, struct match *match, const struct rules *rules,
                  const struct reduction *reduction, const struct block *block)
{
    const char *text = block->text->str + block_line(block, block->first)->start;
    if (json_object_get(reduction->values, "part"))
        failure_add_part(failure, json_get_text(reduction->values, "part", ""));
    for (size_t from = 0, size = reduction->rule->parts ? strlen(text) : 0;
         from < size && pattern_search(match, reduction->rule->parts, text, size, from);) {
        from = match_resume(match);
        char *name = match_text(match, "name"), *message = match_text(match, "gist");
        char *gist = message ? normalise_gist(match, rules, message) : NULL;
        failure_add_part(failure, name ? name : gist ? gist : "");
        g_free(gist);
        g_free(message);
        g_free(name);
    }
}
