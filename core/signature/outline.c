#include "core/signature/outline.h"

#include <string.h>

#include "base/text_tree.h"
#include "core/signature/reduce.h"

enum {
    MAX_MARKED_LINE_BYTES = 600,
    MAX_MARGINS = 3,
    MAX_ALIASED = 200,
    MIN_SERIAL_DIGITS = 3,
    NEIGHBOUR_LINES = 20
};

struct reader {
    struct outline *outline;
    struct window *window;
    const struct scan_context *context;
    char **names;      /* by line */
    GPtrArray *failed; /* struct outline_test */
    GTree *by_name;    /* struct outline_test */
    unsigned packaged; /* how many of the failed tests came before the latest package's verdict */
    bool verdicts_last;
    bool excusing;    /* the latest list is not one of failures */
    bool in_failures; /* the latest summary heads a list of failed tests */
    bool some_failed; /* a summary says so */
    bool run_failed;
};

static const char *text_at(const struct reader *reader, int number)
{
    return window_line(reader->window, number)->text;
}

static size_t indentation_at(const struct reader *reader, int number)
{
    const char *text = text_at(reader, number);
    return skip_indentation(text) - text;
}

static size_t margin_at(const struct reader *reader, int number)
{
    struct window *window = reader->window;
    return number < reader->outline->count &&
                   pattern_matches(window->match, window->rules->vocabulary.margin, text_at(reader, number))
               ? window->match->end
               : 0;
}

/* False if there was none. */
static bool cut_margins(struct reader *reader)
{
    bool cut = false;
    size_t above = 0, own = margin_at(reader, 0);
    for (int i = 0; i < reader->outline->count; i++) {
        size_t below = margin_at(reader, i + 1);
        if (own && (above || below)) {
            window_cut(reader->window, i, own);
            cut = true;
        }
        above = own;
        own = below;
    }
    return cut;
}

/* What is left of a line's beginning without its name and verdict: their order, the words, and the first sign. */
static unsigned shape_of(const char *text, struct group name, struct group word)
{
    struct group first = word.start < name.start ? word : name,
                 second = word.start < name.start ? name : word;
    unsigned shape = (word.start < name.start) + 2 * (first.start && g_ascii_ispunct(*text) ? *text : 0);
    shape = shape * 2 + ((unsigned char)text[word.start] > 0x7f);
    for (size_t at = 0; at < second.start; at++)
        if ((at < first.start || at >= first.end) && g_ascii_isalpha(text[at]))
            shape = shape * 31 + text[at];
    /* A verdict on a sentence is not borne out by verdicts on identifiers. */
    return shape * 2 + (memchr(text + name.start, ' ', name.end - name.start) != NULL);
}

/* A nested name may go on down a staircase of lines, the last of which ends in a colon. */
static void extend_name(struct reader *reader, int number)
{
    enum { MAX_STEPS = 6 };
    GString *name = g_string_new(reader->names[number]);
    size_t step = reader->outline->lines[number].name_start + 2;
    for (int next = number + 1;
         next <= number + MAX_STEPS && next < reader->outline->count && indentation_at(reader, next) == step;
         next++, step += 2) {
        g_string_append_printf(name, " %s", text_at(reader, next) + step);
        if (name->str[name->len - 1] == ':') {
            g_free(reader->names[number]);
            reader->names[number] = g_strndup(name->str, name->len - 1);
            break;
        }
    }
    g_string_free(name, TRUE);
}

static bool is_rule_of_dashes(const struct reader *reader, int number)
{
    enum { MIN_DASHES = 40 };
    return number >= 0 && number < reader->outline->count &&
           strspn(text_at(reader, number), "-") >= MIN_DASHES;
}

static void mark_summary(struct reader *reader, struct outline_line *line)
{
    const struct match *match = reader->window->match;
    struct group group;
    reader->excusing = match_group(&group, match, "excused");
    line->mark = match_group(&group, match, "failed")                     ? LINE_SOME_FAILED
                 : reader->excusing || match_group(&group, match, "some") ? LINE_SOME_PASSED
                                                                          : LINE_ALL_PASSED;
    line->list = match_group(&group, match, "list") ? (int)(line - reader->outline->lines) + 1 : 0;
    reader->some_failed |= line->mark == LINE_SOME_FAILED;
}

/* Takes the name, and what is said of it, from the latest match of the line's text. */
static void name_line(struct reader *reader, int number)
{
    struct match *match = reader->window->match;
    struct outline_line *line = &reader->outline->lines[number];
    size_t indentation = indentation_at(reader, number);
    struct group group;
    if (match_group(&group, match, "test")) {
        line->name_start = indentation + group.start;
        line->name_end = indentation + group.end;
    }
    line->said = match_group(&group, match, "said") ? indentation + group.start : 0;
    line->package = match_group(&group, match, "package");
    char *printed = reduce_test_name(match);
    g_free(reader->names[number]);
    reader->names[number] = g_strstrip(
        pattern_replace(match, reader->window->rules->vocabulary.name_noise, printed ? printed : "", ""));
    const char *name = reader->names[number];
    bool serial = strlen(name) >= MIN_SERIAL_DIGITS && !name[strspn(name, G_CSET_DIGITS)];
    if (!serial && !name[strspn(name, G_CSET_DIGITS ",.:;")])
        *line = (struct outline_line){0};
    g_free(printed);
}

static void mark_line(struct reader *reader, int number)
{
    static const struct {
        const char *group;
        enum line_mark mark;
        bool doubtful, numbered;
    } words[] = {{"started", LINE_STARTED},
                 {"passed", LINE_PASSED},
                 {"failed", LINE_FAILED},
                 {"doubtful", LINE_FAILED, .doubtful = true},
                 {"numbered", LINE_FAILED, .doubtful = true, .numbered = true}};
    const struct vocabulary *vocabulary = &reader->window->rules->vocabulary;
    struct match *match = reader->window->match;
    struct outline_line *line = &reader->outline->lines[number];
    size_t indentation = indentation_at(reader, number);
    const char *text = text_at(reader, number) + indentation;
    struct group name, word;
    if (!*text || strlen(text) > MAX_MARKED_LINE_BYTES)
        return;
    if (!pattern_matches(match, vocabulary->test_line, text) || !match_group(&name, match, "test")) {
        if (pattern_matches(match, vocabulary->summary, text))
            mark_summary(reader, line);
        /* A banner above a place names the test that is written there. */
        if (!line->mark && is_rule_of_dashes(reader, number - 1) && is_rule_of_dashes(reader, number + 1) &&
            number + 2 < reader->outline->count &&
            pattern_matches(match, vocabulary->place, text_at(reader, number + 2))) {
            *line = (struct outline_line){LINE_STARTED, NULL, indentation, indentation + strlen(text)};
            reader->names[number] = g_strdup(text);
        }
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(words) && !line->mark; i++)
        if (match_group(&word, match, words[i].group))
            *line = (struct outline_line){.mark = words[i].mark,
                                          .shape = shape_of(text, name, word) + 4 * words[i].numbered,
                                          .doubtful = words[i].doubtful,
                                          .numbered = words[i].numbered,
                                          .prose = word.start == name.end + 1 && text[name.end] == ' ' &&
                                                   memchr(text + name.start, ' ', name.end - name.start)};
    if (line->numbered && reader->excusing)
        *line = (struct outline_line){LINE_PASSED, .numbered = true};
    name_line(reader, number);
    if (line->numbered)
        extend_name(reader, number);
}

static void test_free(void *data)
{
    g_free(((struct outline_test *)data)->name);
    g_free(((struct outline_test *)data)->package);
    g_free(data);
}

/* Whether the words of the shorter name end the longer, whatever stands between them. */
static bool is_same_name(const char *a, const char *b)
{
    size_t i = strlen(a), j = strlen(b), matched = 0;
    for (;; i--, j--, matched++) {
        size_t word_i = i, word_j = j;
        while (i && !g_ascii_isalnum(a[i - 1]))
            i--;
        while (j && !g_ascii_isalnum(b[j - 1]))
            j--;
        if (!i || !j)
            return matched && (!i || i < word_i) && (!j || j < word_j);
        if (a[i - 1] != b[j - 1])
            return false;
    }
}

/* A report or a summary may give a failed test a longer or shorter name than its verdict did. */
static struct outline_test *find_alias(const struct reader *reader, int number)
{
    const struct outline_line *lines = reader->outline->lines;
    unsigned end = MIN(reader->failed->len, reader->packaged + MAX_ALIASED);
    for (unsigned i = reader->packaged; lines[number].mark == LINE_FAILED && i < end; i++) {
        struct outline_test *test = reader->failed->pdata[i];
        if (lines[test->heading].shape / 2 != lines[number].shape / 2 &&
            is_same_name(test->name, reader->names[number]))
            return test;
    }
    return NULL;
}

static struct outline_test *find_test(struct reader *reader, int number)
{
    const char *name = reader->names[number];
    struct outline_test *test = g_tree_lookup(reader->by_name, name);
    if (test && !test->package)
        return test;
    test = find_alias(reader, number);
    if (!test) {
        test = g_new(struct outline_test, 1);
        *test = (struct outline_test){g_strdup(name), .id = reader->outline->tests->len + 1, .first = number};
        g_ptr_array_add(reader->outline->tests, test);
    } else if (strlen(name) > strlen(test->name)) {
        g_free(test->name);
        test->name = g_strdup(name);
        test->heading = number;
    }
    g_tree_insert(reader->by_name, g_strdup(name), test);
    return test;
}

/* Programs write sentences that end in "failed" or "ok" too, but seldom several in a row. */
static bool is_among_its_like(const struct outline *outline, int number)
{
    const struct outline_line *own = &outline->lines[number];
    for (int i = MAX(number - NEIGHBOUR_LINES, 0); i < MIN(number + NEIGHBOUR_LINES, outline->count); i++)
        if (outline->lines[i].mark < LINE_FAILED && outline->lines[i].prose &&
            outline->lines[i].shape == own->shape)
            return true;
    return false;
}

/* Plain words such as "failed" are a verdict if the log speaks of other tests alike, or the name is a test's. */
static bool is_borne_out(struct reader *reader, int number)
{
    const struct outline_line *line = &reader->outline->lines[number];
    const char *name = reader->names[number], *given = reader->context->test;
    const struct vocabulary *vocabulary = &reader->window->rules->vocabulary;
    if ((given && strcmp(given, name) == 0) || (line->numbered && reader->in_failures))
        return true;
    if (!line->numbered)
        return line->backed || g_tree_lookup(reader->by_name, name) ||
               pattern_matches(reader->window->match, vocabulary->test_name, name);
    enum { COMPLAINT_LINES = 6 };
    for (int next = number + 1; next <= number + COMPLAINT_LINES && next < reader->outline->count; next++)
        if (reader->outline->lines[next].mark && !reader->outline->lines[next].doubtful)
            break;
        else if (pattern_matches(reader->window->match, vocabulary->complaint, text_at(reader, next)))
            return true;
    const struct outline_test *test = g_tree_lookup(reader->by_name, name);
    /* Programs number their own errors too, with a stack under each. */
    bool reported = !g_ascii_isdigit(*skip_indentation(text_at(reader, number))) &&
                    number + 1 < reader->outline->count &&
                    indentation_at(reader, number + 1) > indentation_at(reader, number);
    return (test && test->outcome == LINE_FAILED) || find_alias(reader, number) ||
           (reader->some_failed &&
            (reported || pattern_matches(reader->window->match, vocabulary->test_name, name)));
}

/* The next package may have tests of the same names. */
static void end_package(struct reader *reader, const char *name)
{
    for (; reader->packaged < reader->failed->len; reader->packaged++) {
        struct outline_test *test = reader->failed->pdata[reader->packaged];
        if (pattern_matches(reader->window->match, reader->window->rules->vocabulary.test_name, test->name))
            test->package = g_strdup(name);
    }
}

static void give_test(struct reader *reader, int number)
{
    struct outline_line *line = &reader->outline->lines[number];
    struct outline_test *test = line->test = find_test(reader, number);
    /* Tests in two groups may share a description, so a pass undoes no failure. */
    if (test->outcome != LINE_FAILED) {
        test->outcome = line->mark;
        test->heading = number;
        if (line->mark == LINE_FAILED)
            g_ptr_array_add(reader->failed, test);
    }
    if (line->package)
        end_package(reader, test->name);
}

/* A report that comes after all the verdicts may be headed by just its test's name, and where the test is written. */
static void find_report(struct reader *reader, int number)
{
    const char *text = skip_indentation(text_at(reader, number)), *arrow = strstr(text, " => ");
    char *name = arrow ? g_strndup(text, arrow - text) : NULL;
    struct outline_test *test = g_tree_lookup(reader->by_name, name ? name : text);
    if (test && test->outcome == LINE_FAILED && !test->package) {
        size_t start = indentation_at(reader, number);
        reader->outline->lines[number] =
            (struct outline_line){LINE_STARTED, test, start, start + strlen(name ? name : text)};
    }
    g_free(name);
}

static void name_tests(struct reader *reader)
{
    struct outline *outline = reader->outline;
    GHashTable *shapes = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < outline->count; i++)
        if (outline->lines[i].mark == LINE_STARTED || outline->lines[i].mark == LINE_PASSED)
            g_hash_table_add(shapes, GUINT_TO_POINTER(outline->lines[i].shape));
    for (int i = 0; i < outline->count; i++) {
        struct outline_line *line = &outline->lines[i];
        if (!line->mark && reader->failed->len) {
            find_report(reader, i);
            continue;
        }
        if (line->mark > LINE_FAILED)
            reader->in_failures = line->list && strcasestr(text_at(reader, i), "test");
        if (!line->mark || line->mark > LINE_FAILED)
            continue;
        g_assert(reader->names[i]);
        line->backed = line->prose ? is_among_its_like(outline, i)
                                   : g_hash_table_contains(shapes, GUINT_TO_POINTER(line->shape));
        if (line->doubtful && !is_borne_out(reader, i)) {
            *line = (struct outline_line){0};
            if (pattern_matches(reader->window->match, reader->window->rules->vocabulary.summary,
                                skip_indentation(text_at(reader, i))))
                mark_summary(reader, line);
            continue;
        }
        give_test(reader, i);
    }
    g_hash_table_unref(shapes);
}

/* A list ends at the first line that is no entry, unless that is indented under one or only underlines the heading. */
static void read_list(struct reader *reader, int heading)
{
    struct outline_line *lines = reader->outline->lines;
    for (int i = heading + 1, entry = -1; i < reader->outline->count && !lines[i].list; i++) {
        const char *text = skip_indentation(text_at(reader, i));
        if (entry < 0 ? !text[strspn(text, "-=")]
                      : *text && !g_ascii_isdigit(*text) &&
                            indentation_at(reader, i) > indentation_at(reader, entry))
            continue;
        struct group doubt;
        if (!pattern_matches(reader->window->match, reader->window->rules->vocabulary.listed, text) ||
            (match_group(&doubt, reader->window->match, "doubtful") &&
             indentation_at(reader, i) <= indentation_at(reader, heading)))
            return;
        lines[i] = (struct outline_line){LINE_FAILED, .list = heading + 1};
        name_line(reader, i);
        if (lines[i].mark)
            give_test(reader, i);
        entry = i;
    }
}

static void read_lists(struct reader *reader)
{
    for (int i = 0; i < reader->outline->count; i++)
        if (reader->outline->lines[i].list == i + 1)
            read_list(reader, i);
}

/* The pass right above or below the line, or that which the latest odd line was compared with; or -1. */
static int pass_beside(const struct outline *outline, int number, int latest)
{
    for (int i = number - 1; i <= number + 1; i += 2)
        if (i >= 0 && i < outline->count && outline->lines[i].mark == LINE_PASSED && outline->lines[i].test)
            return i;
    return latest >= 0 && number <= latest + NEIGHBOUR_LINES ? outline->lines[latest].list - 1 : -1;
}

/* A bit for each kind of sign that stands between the name and the verdict of a pass, in the latest match; or -1. */
static int separators_of(const struct match *match)
{
    struct group name, word;
    if (!match_group(&name, match, "test") || !match_group(&word, match, "passed"))
        return -1;
    int bits = 0;
    for (size_t at = MIN(name.end, word.end); at < MAX(name.start, word.start); at++) {
        static const char signs[] = ":.[(-|";
        const char *sign = strchr(signs, match->text[at]);
        bits |= sign ? 1 << (sign - signs) : 0;
    }
    return bits;
}

/* Marks the line as failed if it becomes a pass like the other once its odd word is swapped for that one's verdict. */
static void compare_with_pass(struct reader *reader, int number, int pass, size_t odd_start, size_t odd_end)
{
    struct match *match = reader->window->match;
    struct pattern *test_line = reader->window->rules->vocabulary.test_line;
    struct outline_line *line = &reader->outline->lines[number];
    const char *text = skip_indentation(text_at(reader, number)),
               *model = skip_indentation(text_at(reader, pass));
    struct group verdict, name, word;
    if (!pattern_matches(match, test_line, model) || !match_group(&verdict, match, "passed"))
        return;
    int separators = separators_of(match);
    char *swapped = g_strdup_printf("%.*s%.*s%s", (int)odd_start, text, (int)(verdict.end - verdict.start),
                                    model + verdict.start, text + odd_end);
    if (pattern_matches(match, test_line, swapped) && match_group(&word, match, "passed") &&
        word.start == odd_start && match_group(&name, match, "test") && separators_of(match) == separators &&
        shape_of(swapped, name, word) / 2 == reader->outline->lines[pass].shape / 2) {
        *line = (struct outline_line){LINE_FAILED, .list = pass + 1};
        name_line(reader, number);
        if (!strchr(reader->names[number], ' ') != !strchr(reader->names[pass], ' '))
            *line = (struct outline_line){0};
        /* These were places in the swapped text. */
        line->name_start = line->name_end = line->said = 0;
    }
    g_free(swapped);
}

/* A harness may have any word for failure. It stands where the lines around it say that a test passed. */
static void read_odd_lines(struct reader *reader)
{
    struct match *match = reader->window->match;
    struct outline_line *lines = reader->outline->lines;
    for (int i = 0, latest = -1; i < reader->outline->count; i++) {
        const char *text = skip_indentation(text_at(reader, i));
        size_t size = strlen(text);
        int pass =
            lines[i].mark || size > MAX_MARKED_LINE_BYTES ? -1 : pass_beside(reader->outline, i, latest);
        for (size_t from = 0;
             pass >= 0 && !lines[i].mark && from < size &&
             pattern_search(match, reader->window->rules->vocabulary.odd_word, text, size, from);) {
            from = match->end;
            compare_with_pass(reader, i, pass, match->start, match->end);
            if (lines[i].mark)
                give_test(reader, latest = i);
        }
    }
}

/* A verdict that has no name is on the test that has just started. A test's own output is about no other test. */
static void read_loosely(struct reader *reader, enum outline_reach reach)
{
    const struct vocabulary *vocabulary = &reader->window->rules->vocabulary;
    struct match *match = reader->window->match;
    const char *given = reader->context->test;
    struct outline_test *running = NULL;
    for (int i = 0; i < reader->outline->count; i++) {
        struct outline_line *line = &reader->outline->lines[i];
        const char *text = skip_indentation(text_at(reader, i));
        struct group name, word;
        if (line->test) {
            running = line->mark == LINE_STARTED ? line->test : NULL;
        } else if (strlen(text) > MAX_MARKED_LINE_BYTES ||
                   !pattern_matches(match, vocabulary->loose_line, text) ||
                   (!reader->run_failed && match_group(&word, match, "doubtful"))) {
            continue;
        } else if (match_group(&name, match, "test")) {
            if (reach < REACH_LOOSE)
                continue;
            *line = (struct outline_line){LINE_FAILED};
            name_line(reader, i);
            if (line->mark && given && strcmp(given, reader->names[i]) != 0)
                *line = (struct outline_line){0};
            if (line->mark)
                give_test(reader, i);
            running = NULL;
        } else if (running && strcasestr(text_at(reader, running->heading), "test")) {
            *line = (struct outline_line){LINE_FAILED, running};
            running->outcome = LINE_FAILED;
            g_ptr_array_add(reader->failed, g_steal_pointer(&running));
        }
    }
}

/* Harnesses that run tests in parallel put the test's name before each of its lines. */
static struct outline_test *test_in_margin(const struct reader *reader, int number)
{
    const char *text = skip_indentation(text_at(reader, number));
    text += *text == '[';
    size_t size = strcspn(text, " ]");
    if (size < 2 || (text[size] != ']' && text[size - 1] != ':' && strncmp(text + size, " |", 2) != 0))
        return NULL;
    char *name = g_strndup(text, size - (text[size - 1] == ':'));
    struct outline_test *test = g_tree_lookup(reader->by_name, name);
    g_free(name);
    return test;
}

/* Whether the harness gives each verdict after the test's output, with no line to say that the test began. */
static bool verdicts_come_last(const struct reader *reader)
{
    const struct outline *outline = reader->outline;
    int first = -1, last = -1;
    for (int i = 0; i < outline->count; i++) {
        const struct outline_line *line = &outline->lines[i];
        if (line->mark == LINE_FAILED && (line->numbered || line->list))
            return false;
        if (line->mark == LINE_FAILED && line->test->first == i) {
            first = first < 0 ? i : first;
            last = i;
        }
    }
    if (first <= 0 || outline->lines[first - 1].mark)
        return false;
    while (++last < outline->count && !*text_at(reader, last))
        continue;
    return last == outline->count || outline->lines[last].mark;
}

/* Whose is a line between two marks, each of which may be missing? */
static struct outline_test *owner_between(const struct reader *reader, int before, int after, int number)
{
    static const struct outline_line none = {0};
    const struct outline *outline = reader->outline;
    const struct outline_line *above = before >= 0 ? &outline->lines[before] : &none,
                              *below = after < outline->count ? &outline->lines[after] : &none;
    if (above->mark == LINE_STARTED) {
        /* With several tests running, the line need not be that of the latest to start. */
        bool contested = above->test->outcome == LINE_PASSED && below->mark == LINE_FAILED && before > 0 &&
                         outline->lines[before - 1].mark == LINE_STARTED;
        return contested ? NULL : above->test;
    }
    bool indented =
        above->test && outline->lines[number - 1].test == above->test &&
        (!*text_at(reader, number) || indentation_at(reader, number) > indentation_at(reader, before));
    if (above->mark == LINE_PASSED && (indented || above->numbered))
        return above->test;
    if (reader->verdicts_last && (below->mark == LINE_FAILED || below->mark == LINE_PASSED))
        return below->test;
    return above->mark == LINE_FAILED ? above->test : NULL;
}

static void give_owners(struct reader *reader)
{
    struct outline *outline = reader->outline;
    for (int i = 0, before = -1, after = 0; i < outline->count; i++) {
        struct outline_line *line = &outline->lines[i];
        while (after < outline->count && (after < i || !outline->lines[after].mark))
            after++;
        if (line->mark)
            before = i;
        else if (!(line->test = test_in_margin(reader, i)))
            line->test = owner_between(reader, before, after, i);
        window_set_owner(reader->window, i, line->test ? line->test->id : outline->tests->len + 2 + before);
    }
}

/* A failed group stands right above or below its members' verdicts, which are indented further. */
static void find_groups(struct reader *reader)
{
    struct outline_line *lines = reader->outline->lines;
    for (int i = 0, before = -1; i < reader->outline->count; i++) {
        if (lines[i].mark != LINE_FAILED) {
            before = lines[i].mark > LINE_FAILED ? -1 : before;
            continue;
        }
        size_t above = before < 0 ? 0 : indentation_at(reader, before), own = indentation_at(reader, i);
        bool alike = before >= 0 && lines[before].shape / 2 == lines[i].shape / 2;
        if (before >= 0 && lines[i].test != lines[before].test && !lines[before].numbered && !lines[i].list) {
            if (above < own && (alike || lines[i].test->first == i))
                lines[before].test->outcome = LINE_STARTED;
            else if (above > own && alike)
                lines[i].test->outcome = LINE_STARTED;
        }
        before = i;
    }
}

void outline_read(struct outline *outline, struct window *window, const struct scan_context *context,
                  enum outline_reach reach, bool failed)
{
    int count = 0;
    while (window_line(window, count))
        count++;
    *outline = (struct outline){g_new0(struct outline_line, count), count,
                                g_ptr_array_new_with_free_func(test_free)};
    struct reader reader = {
        outline, window, context, g_new0(char *, count + 1), g_ptr_array_new(), text_tree_new(g_free, NULL)};
    for (int depth = 0; depth < MAX_MARGINS && cut_margins(&reader); depth++)
        continue;
    for (int i = 0; i < count; i++)
        mark_line(&reader, i);
    name_tests(&reader);
    reader.run_failed = failed || reader.some_failed;
    if (reach >= REACH_LISTS && reader.run_failed && !reader.failed->len)
        read_odd_lines(&reader);
    if (reach >= REACH_LISTS && !reader.failed->len)
        read_lists(&reader);
    if (reach >= REACH_LISTS && !reader.failed->len)
        read_loosely(&reader, reach);
    find_groups(&reader);
    reader.verdicts_last = verdicts_come_last(&reader);
    give_owners(&reader);
    for (int i = 0; i < count; i++)
        g_free(reader.names[i]);
    g_free(reader.names);
    g_tree_unref(reader.by_name);
    g_ptr_array_unref(reader.failed);
}

void outline_clear(struct outline *outline)
{
    g_ptr_array_unref(outline->tests);
    g_free(outline->lines);
}
