/* The Test Anything Protocol. A point owns the block after it; a failed one also owns the comments around it.
 * Blocks are read by indentation, since many producers paste raw logs into them. All else is stray text. */
#include <inttypes.h>
#include <string.h>

#include "core/report/format.h"
#include "core/report/stray.h"

enum { NO_BLOCK = -1 };

struct point {
    enum test_outcome outcome;
    char *name;
};

struct tap_reader {
    struct collector *collector;
    struct stray stray;
    struct clip comments; /* since the last point */
    struct clip evidence;
    char *comment;     /* the latest line that is one */
    char *heading;     /* that, as it was at the latest failed point, unless the evidence has it */
    char *failed_test; /* while its lines are being read */
    bool failed_by_subtest;
    bool after_point;
    int block_indent;
    int failed_subtest_indent; /* 0 once its parent has been seen */
    int64_t planned, points;
    bool bailed_out;
};

/* What follows "ok" or "not ok", or NULL. `go test` prints "ok  \tpackage". */
static const char *after_verdict(const char *text)
{
    text += g_str_has_prefix(text, "not ") ? strlen("not ") : 0;
    return g_str_has_prefix(text, "ok") && g_ascii_isspace(text[2]) && !g_str_has_prefix(text + 2, "  \t")
               ? text + 2
               : NULL;
}

/* Most text is ruled out before an expression is compiled. */
static bool tap_recognises(const char *head)
{
    if (strstr(head, "TAP version ") &&
        g_regex_match_simple("^TAP version \\d+[ \\t\\r]*$", head, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
        return true;
    return strchr("#1no", head[strspn(head, " \t\r\n")]) &&
           g_regex_match_simple(
               "(?:[ \\t]*+(?:#.*+)?\\r?\\n)*+[ \\t]*+"
               "(?:1\\.\\.\\d+[ \\t]*(?:#|\\r?$)|not ok\\b|ok(?: +\\d+(?:\\s|$)| - |[ \\t\\r]*$))"
               "|(?:not )?ok (?s:.*)^1\\.\\.\\d+[ \\t\\r]*$",
               head, G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_ANCHORED, 0);
}

static bool is_directive(const char *text, const char *word)
{
    return g_ascii_strncasecmp(text + strspn(text, " \t"), word, strlen(word)) == 0;
}

static void cut_number(char *name, const char *lead, const char *unit)
{
    char *timing = g_strrstr(name, lead);
    if (!timing)
        return;
    const char *digits = timing + strlen(lead);
    if (g_ascii_isdigit(*digits) && strcmp(digits + strspn(digits, G_CSET_DIGITS), unit) == 0)
        *timing = '\0';
}

/* With --timing, Bats ends a description with " in 12ms". pg_regress has a column of times. */
static void cut_timing(char *name)
{
    cut_number(name, " in ", "ms");
    cut_number(name, "  ", " ms");
    g_strchomp(name);
}

static struct point parse_point(const char *text, int64_t ordinal)
{
    struct point point = {*text == 'n' ? TEST_FAILED : TEST_PASSED};
    const char *at = after_verdict(text);
    at += strspn(at, " \t");
    size_t digits = strspn(at, "0123456789");
    at += g_ascii_isspace(at[digits]) ? digits : 0;
    at += strspn(at, " \t");
    /* pg_regress marks a test of a parallel group with a plus. */
    at += (at[0] == '-' || at[0] == '+') && g_ascii_isspace(at[1]);
    GString *name = g_string_new(NULL);
    for (; *at; at++) {
        if (*at == '#' && g_ascii_isspace(at[-1])) {
            bool todo = is_directive(at + 1, "todo");
            bool skipped = is_directive(at + 1, "skip") || (todo && point.outcome == TEST_FAILED);
            point.outcome = skipped ? TEST_SKIPPED : point.outcome;
            if (skipped || todo || is_directive(at + 1, "time="))
                break;
        }
        at += at[0] == '\\' && (at[1] == '#' || at[1] == '\\');
        g_string_append_c(name, *at);
    }
    cut_timing(g_strstrip(name->str));
    if (!*name->str)
        g_string_printf(name, "test %" G_GINT64_FORMAT, ordinal);
    point.name = g_string_free(name, FALSE);
    return point;
}

static void release_comments(struct tap_reader *reader)
{
    stray_feed(&reader->stray, clip_text(&reader->comments), clip_size(&reader->comments));
    clip_clear(&reader->comments);
}

static void close_point(struct tap_reader *reader)
{
    const char *text = clip_text(&reader->evidence);
    /* Node says when a group failed for a reason of its own, such as a hook. */
    bool has_own_cause = strstr(text, "failureType: ") && !strstr(text, "failureType: 'subtestsFailed'");
    /* Under tape a point is one assertion, and only an earlier comment tells which test it is in. */
    char *headed = reader->heading && strstr(text, "---\n    operator: ")
                       ? g_strconcat(reader->heading, text, NULL)
                       : NULL;
    if (reader->failed_test && (!reader->failed_by_subtest || has_own_cause))
        collector_scan(reader->collector, reader->failed_test, headed ? headed : text, true);
    g_free(headed);
    g_clear_pointer(&reader->heading, g_free);
    g_clear_pointer(&reader->failed_test, g_free);
    clip_clear(&reader->evidence);
    reader->after_point = false;
}

static void read_point(struct tap_reader *reader, const char *line, int indent)
{
    close_point(reader);
    reader->after_point = true;
    reader->points += indent == 0;
    struct point point = parse_point(line + indent, reader->points);
    (indent == 0 ? collector_count : collector_list)(reader->collector, point.name, point.outcome);
    reader->failed_by_subtest = reader->failed_subtest_indent > indent;
    if (point.outcome == TEST_FAILED || reader->failed_by_subtest)
        reader->failed_subtest_indent = point.outcome == TEST_FAILED ? indent : 0;
    if (point.outcome == TEST_FAILED) {
        reader->failed_test = g_steal_pointer(&point.name);
        reader->heading = clip_size(&reader->comments) ? NULL : g_strdup(reader->comment);
        if (!reader->failed_by_subtest)
            clip_take(&reader->evidence, &reader->comments);
        clip_append(&reader->evidence, line, strlen(line));
    }
    release_comments(reader);
    if (point.outcome == TEST_FAILED)
        scanner_note_failure(reader->stray.scanner);
    g_free(point.name);
}

/* Returns whether the line is part of a point's block. */
static bool follow_block(struct tap_reader *reader, const char *text, int indent)
{
    if (reader->block_indent == NO_BLOCK) {
        if (reader->after_point && indent > 0 && g_str_has_prefix(text, "---"))
            reader->block_indent = indent;
        return reader->block_indent != NO_BLOCK;
    }
    bool inside = *text == '\n' || indent >= reader->block_indent;
    if (!inside || (indent == reader->block_indent && g_str_has_prefix(text, "..."))) {
        reader->block_indent = NO_BLOCK;
        reader->after_point = false;
    }
    return inside;
}

static void tap_feed_line(void *data, const char *line, size_t size)
{
    struct tap_reader *reader = data;
    int indent = (int)strspn(line, " \t");
    const char *text = line + indent;
    if (g_str_has_prefix(line, "# ")) {
        g_free(reader->comment);
        reader->comment = g_strdup(line);
    }
    if (follow_block(reader, text, indent)) {
        if (reader->failed_test)
            clip_append(&reader->evidence, line, size);
    } else if (after_verdict(text) && (indent == 0 || g_ascii_isdigit(after_verdict(text)[1]))) {
        read_point(reader, line, indent);
    } else if (g_str_has_prefix(text, "1..") && g_ascii_isdigit(text[3])) {
        close_point(reader);
        reader->planned += indent == 0 ? (int64_t)MIN(g_ascii_strtoull(text + 3, NULL, 10), G_MAXINT32) : 0;
    } else if (g_str_has_prefix(text, "# Subtest") || g_str_has_prefix(line, "TAP version ")) {
        close_point(reader);
    } else if (reader->failed_test && !reader->failed_by_subtest &&
               (indent > 0 || *text == '#' || *text == '\n')) {
        clip_append(&reader->evidence, line, size);
    } else if (*text == '#' && clip_size(&reader->comments) < CLIP_END_BYTES) {
        clip_append(&reader->comments, line, size);
    } else {
        close_point(reader);
        release_comments(reader);
        stray_feed(&reader->stray, line, size);
        reader->bailed_out |= g_str_has_prefix(text, "Bail out!");
    }
}

static void *tap_open(struct collector *collector)
{
    struct tap_reader *reader = g_new(struct tap_reader, 1);
    *reader = (struct tap_reader){.collector = collector, .block_indent = NO_BLOCK};
    stray_init(&reader->stray, collector);
    return reader;
}

static void tap_finish(void *data)
{
    struct tap_reader *reader = data;
    close_point(reader);
    release_comments(reader);
    if (reader->points < reader->planned)
        unexplained_add(reader->collector->report.unexplained, "",
                        "%" PRId64 " tests were planned, and %" PRId64 " ran", reader->planned,
                        reader->points);
    else if (!reader->planned && reader->collector->report.failed)
        unexplained_add(reader->collector->report.unexplained, "",
                        "it has no plan, so the run did not get to its end");
    stray_finish(&reader->stray, reader->bailed_out || reader->points < reader->planned);
}

static void tap_close(void *data)
{
    struct tap_reader *reader = data;
    stray_clear(&reader->stray);
    clip_clear(&reader->comments);
    clip_clear(&reader->evidence);
    g_free(reader->comment);
    g_free(reader->heading);
    g_free(reader->failed_test);
    g_free(reader);
}

const struct format format_tap = {.recognises = tap_recognises,
                                  .open = tap_open,
                                  .feed_line = tap_feed_line,
                                  .finish = tap_finish,
                                  .close = tap_close};
