#include "core/signature/block.h"

#include <string.h>

#include "core/signature/normalise.h"
#include "core/signature/redact.h"

enum { MAX_MARKER_DISTANCE_LINES = 300 };

static bool same_stream(const struct line *a, const struct line *b)
{
    return a->owner == b->owner && (!a->stream || !b->stream || a->stream == b->stream);
}

struct block_line *block_line(const struct block *block, unsigned index)
{
    return &g_array_index(block->lines, struct block_line, index);
}

size_t block_line_end(const struct block *block, unsigned index)
{
    return (index + 1 < block->lines->len ? block_line(block, index + 1)->start : block->text->len) - 1;
}

/* Appends the lines, redacted together since a secret can span several. */
static void append_lines(struct block *block, const struct window *window, const GPtrArray *lines)
{
    if (!lines->len)
        return;
    GString *joined = g_string_new(NULL);
    for (unsigned i = 0; i < lines->len; i++)
        g_string_append(i ? g_string_append_c(joined, '\n') : joined, window_text(window, lines->pdata[i]));
    char *redacted = redact_with_known(joined->str, window->rules->known_secrets), *rest = redacted;
    unsigned i = 0;
    for (const char *text; (text = strsep(&rest, "\n")); i++) {
        const struct line *source = lines->pdata[MIN(i, lines->len - 1)];
        struct block_line line = {block->text->len, source->position, source->distance};
        g_array_append_val(block->lines, line);
        g_string_append_c(g_string_append(block->text, text), '\n');
    }
    g_free(redacted);
    g_string_free(joined, TRUE);
}

/* Whether the line says that the output of some other test follows, which is no subtest or parent of this one. */
static bool marks_other_test(struct window *window, const char *text, const char *test)
{
    if (!test || !pattern_matches(window->match, window->rules->test_marker, text))
        return false;
    char *marked = match_text(window->match, "test");
    struct test_name own = normalise_test(window->match, window->rules, test),
                     other = normalise_test(window->match, window->rules, marked);
    bool differs = marked && !test_name_same(&own, &other);
    test_name_clear(&own);
    test_name_clear(&other);
    g_free(marked);
    return differs;
}

/* Tests that run in parallel take turns, so a start that names its test reaches back past the others' turns. */
static void gather_before(GPtrArray *lines, struct window *window, int number, const struct rule *rule,
                          int64_t floor)
{
    const struct line *start = window_line(window, number), *line;
    bool reaches = rule->before && rule->since &&
                   pattern_matches(window->match, rule->start, skip_indentation(window_text(window, start)));
    char *test = reaches ? match_text(window->match, "test") : NULL;
    bool marked = false;
    for (int back = 1; !marked && back <= rule->before && (line = window_line(window, number - back));
         back++) {
        if (!same_stream(line, start))
            continue;
        const char *text = skip_indentation(window_text(window, line));
        if (line->position <= floor && !test)
            break;
        if (!pattern_matches(window->match, rule->since ? rule->since : window->rules->test_marker, text))
            g_ptr_array_insert(lines, 0, (void *)line);
        else if (marks_other_test(window, text, test))
            g_ptr_array_set_size(lines, 0);
        else
            marked = true;
    }
    /* Lines up to an earlier finding's end are this test's only if a marker says so. */
    while (!marked && lines->len && ((const struct line *)lines->pdata[0])->position <= floor)
        g_ptr_array_remove_index(lines, 0);
    g_free(test);
}

static bool ends_block(struct window *window, const struct rule *rule, const char *text,
                       size_t start_indentation)
{
    struct match *match = window->match;
    const char *bare = skip_indentation(text);
    if (pattern_matches(match, rule->until, bare))
        return true;
    if (rule->indented)
        return *bare && (size_t)(bare - text) <= start_indentation &&
               !pattern_matches(match, rule->continues, bare);
    if (rule->continues)
        return !pattern_matches(match, rule->continues, bare);
    return !rule->until && !rule->through &&
           (pattern_matches(match, rule->start, bare) ||
            pattern_matches(match, window->rules->test_marker, bare));
}

static void gather_from(GPtrArray *lines, struct window *window, int number, const struct rule *rule)
{
    const struct line *start = window_line(window, number), *line;
    const char *text = window_text(window, start);
    size_t indentation = skip_indentation(text) - text;
    g_ptr_array_add(lines, (void *)start);
    while ((int)lines->len <= rule->lines && (line = window_line(window, ++number))) {
        if (!same_stream(line, start))
            continue;
        if (ends_block(window, rule, window_text(window, line), indentation))
            break;
        g_ptr_array_add(lines, (void *)line);
        if (pattern_matches(window->match, rule->through, skip_indentation(window_text(window, line))))
            break;
    }
}

bool block_starts_at(struct window *window, int number, const struct rule *rule)
{
    const struct line *line = window_line(window, number);
    window->margin_size = 0;
    while (window_next_margin(window, number))
        if (pattern_matches(window->match, rule->start, skip_indentation(window_text(window, line))))
            return true;
    return pattern_matches(window->match, rule->start, skip_indentation(line->text));
}

void block_read(struct block *block, struct window *window, int number, const struct rule *rule,
                int64_t floor)
{
    *block = (struct block){.text = g_string_new(NULL),
                            .lines = g_array_new(FALSE, FALSE, sizeof(struct block_line)),
                            .delimited = rule->until || rule->through || rule->continues || rule->indented};
    GPtrArray *lines = g_ptr_array_new();
    gather_before(lines, window, number, rule, floor);
    append_lines(block, window, lines);
    block->first = block->lines->len;
    g_ptr_array_set_size(lines, 0);
    gather_from(lines, window, number, rule);
    append_lines(block, window, lines);
    block_line(block, block->first)->needed = true;
    g_ptr_array_unref(lines);
}

void block_clear(struct block *block)
{
    g_string_free(block->text, TRUE);
    g_array_unref(block->lines);
}

void block_mark(struct block *block, size_t start, size_t end, bool needed)
{
    unsigned low = 0, high = block->lines->len;
    while (high - low > 1) {
        unsigned middle = (low + high) / 2;
        if (block_line(block, middle)->start <= start)
            low = middle;
        else
            high = middle;
    }
    do {
        block_line(block, low)->shown = true;
        block_line(block, low)->needed |= needed;
    } while (++low < block->lines->len && block_line(block, low)->start < end);
}

unsigned block_last(const struct block *block, bool whole)
{
    unsigned last = block->lines->len - 1;
    while (last > block->first && (whole ? block_line(block, last)->start == block_line_end(block, last)
                                         : !block_line(block, last)->shown))
        last--;
    return last;
}

const struct line *block_find_test_marker(struct window *window, int number, struct unmarked *known)
{
    const struct line *start = window_line(window, number), *line;
    int64_t floor =
        known->stream == start->stream && known->margin_size == window->margin_size ? known->end : 0;
    for (int back = 0; back <= MAX_MARKER_DISTANCE_LINES && (line = window_line(window, number - back)) &&
                       line->position >= floor;
         back++) {
        struct group test;
        if (!same_stream(line, start) || !pattern_matches(window->match, window->rules->test_marker,
                                                          skip_indentation(window_text(window, line))))
            continue;
        if (match_group(&test, window->match, "test"))
            return line;
        break;
    }
    *known = (struct unmarked){start->position + 1, start->stream, window->margin_size};
    return NULL;
}
