#include "core/signature/general.h"

#include <string.h>

#include "core/signature/outline.h"
#include "core/signature/redact.h"

enum { MAX_BLOCKS = 4000 };

/* What holds for the whole log */
struct log {
    struct findings *findings;        /* those of the rules */
    GArray *found;                    /* struct finding */
    int64_t last_passed, last_failed; /* positions of summaries, or -1 */
    int64_t last_verdict;             /* of a failed test, or -1 */
    unsigned blocks_left;
    bool cut_short;
};

/* The reader of one passage */
struct reader {
    struct log *log;
    const struct scan_context *context;
    struct hit hit;
    struct window window;
    struct outline outline;
    bool *taken;   /* by line: a rule has read it, or said that it is harmless */
    bool *evident; /* by test's id: its own lines say why it failed */
};

static bool is_evidence(const struct finding *finding)
{
    return finding->role >= ROLE_INFRASTRUCTURE && finding->role <= ROLE_ERROR;
}

/* Whether a rule knows the harness that printed this, and so its verdicts. */
static bool is_in_known_harness(const struct findings *findings, int64_t position)
{
    const struct finding here = {.start = position, .end = position};
    EACH_FINDING (finding, findings)
        if (!finding->general && findings_are_near(finding, &here) &&
            (finding->role == ROLE_CHECK || (finding->role == ROLE_VERDICT && !finding->outer)))
            return true;
    return false;
}

/* Whether the position is in the finding, or in what a process prints as it dies of it. */
static bool accounts_for(const struct finding *finding, int64_t position)
{
    if (!is_evidence(finding))
        return position == finding->start;
    return (finding->start <= position && position <= finding->end) ||
           (finding->failure->fatal && finding_leads_to(finding, position));
}

static bool has_evidence(const struct findings *findings, const struct finding *verdict)
{
    EACH_FINDING (finding, findings)
        if (is_evidence(finding) &&
            (verdict_concerns(verdict, finding) ||
             (verdict->outer && !finding->test.leaf && accounts_for(finding, verdict->start))))
            return true;
    return false;
}

bool general_sign_is_open(const struct findings *findings, struct sign sign)
{
    EACH_FINDING (finding, findings)
        if (accounts_for(finding, sign.position) && (sign.weak || sign.position <= finding->end))
            return false;
    return !is_in_known_harness(findings, sign.position);
}

/* Whether the finding is an error that was the last thing printed before the run failed. */
static bool ended_run(const struct findings *findings, const struct finding *error)
{
    enum { LAST_WORDS_BYTES = 256 };
    const struct finding *next = error + 1,
                         *end = (struct finding *)findings->list->data + findings->list->len;
    return error->role == ROLE_ERROR && next != end && next->role >= ROLE_HANG &&
           next->start <= error->end + LAST_WORDS_BYTES;
}

bool general_is_needed(const struct findings *findings, const GArray *signs)
{
    bool certain = false;
    EACH_FINDING (finding, findings) {
        if (finding->role == ROLE_VERDICT && !has_evidence(findings, finding))
            return true;
        certain |= finding->role == ROLE_VERDICT || ended_run(findings, finding) ||
                   (finding->role >= ROLE_CAUSE && finding->role <= ROLE_CHECK);
    }
    for (unsigned i = 0; i < signs->len; i++)
        if (general_sign_is_open(findings, g_array_index(signs, struct sign, i)))
            return true;
    return !certain && (findings->list->len || findings->last_passed <= findings->last_failed);
}

static int64_t position_at(struct reader *reader, int number)
{
    return window_line(&reader->window, number)->position;
}

/* The first line that is not before the position. */
static int line_at(struct reader *reader, int64_t position)
{
    int low = 0, high = reader->outline.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (position_at(reader, middle) < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* -1 if the finding starts in another passage. */
static int line_of(struct reader *reader, const struct finding *finding)
{
    int number = line_at(reader, finding->start);
    return number < reader->outline.count && position_at(reader, number) == finding->start ? number : -1;
}

static void take_lines(struct reader *reader, int64_t start, int64_t end)
{
    for (int i = line_at(reader, start); i < reader->outline.count && position_at(reader, i) <= end; i++) {
        reader->taken[i] = true;
        if (reader->outline.lines[i].test)
            reader->evident[reader->outline.lines[i].test->id] = true;
    }
}

/* Whether the rule starts at the line. A test's name is no evidence, whatever words it has. */
static bool starts_at(struct reader *reader, int number, const struct rule *rule)
{
    const struct outline_line *line = &reader->outline.lines[number];
    struct window *window = &reader->window;
    char *rest = g_strdup(window_line(window, number)->text);
    memset(rest + line->name_start, '_', line->name_end - line->name_start);
    bool likely = pattern_matches(window->match, rule->start, skip_indentation(rest));
    g_free(rest);
    return likely && block_starts_at(window, number, rule);
}

/* A failed check that no test owns is that of the failed verdict which comes next. */
static const struct outline_test *test_of(const struct reader *reader, int number, const struct rule *rule)
{
    const struct outline_line *line = &reader->outline.lines[number],
                              *end = reader->outline.lines + reader->outline.count;
    if (line->test || rule->role != ROLE_CHECK)
        return line->test;
    while (line != end && !line->mark)
        line++;
    return line != end && line->mark == LINE_FAILED ? line->test : NULL;
}

/* An excerpt may show only the first or last words of the name that the caller gives. */
static const char *full_name(const struct reader *reader, const struct outline_test *test)
{
    const char *given = reader->context->test;
    size_t size = strlen(test->name), whole = given ? strlen(given) : 0;
    bool part = whole > size && ((g_str_has_prefix(given, test->name) && given[size] == ' ') ||
                                 (g_str_has_suffix(given, test->name) && given[whole - size - 1] == ' '));
    return part ? given : test->name;
}

/* Secrets are removed. Free with g_free(). */
static char *shown(const struct reader *reader, const char *text)
{
    return redact_with_known(text, reader->window.rules->known_secrets);
}

/* The lines that an excerpt needs besides the block to name its test again, or NULL. Free with g_free(). */
static char *heading_of(struct reader *reader, const struct outline_test *test, int number)
{
    if (!test)
        return NULL;
    GString *heading = g_string_new(NULL);
    int list = reader->outline.lines[test->heading].list;
    if (list)
        g_string_append(heading, window_line(&reader->window, list - 1)->text);
    if (test->heading != number)
        g_string_append_printf(heading, "%s%s", list ? "\n" : "",
                               window_line(&reader->window, test->heading)->text);
    char *text = heading->len ? shown(reader, heading->str) : NULL;
    g_string_free(heading, TRUE);
    return text;
}

/* What a verdict itself says of the trouble is the best title. */
static void take_words(struct reduction *reduction, struct reader *reader, int number)
{
    size_t said = reader->outline.lines[number].said;
    if (!said || reduction->rule->role != ROLE_VERDICT)
        return;
    const char *text = window_line(&reader->window, number)->text;
    char *safe = shown(reader, text);
    if (strncmp(safe, text, said) == 0) {
        char *message = normalise_message(reader->window.match, reader->window.rules, safe + said);
        /* The verdict may stand in a row of signs. */
        char *banner = strstr(message, " ####");
        if (banner && !banner[strspn(banner, " #")])
            *banner = '\0';
        if (*message)
            json_object_set_new(reduction->values, "message", json_text(message));
        g_free(message);
    }
    g_free(safe);
}

/* Reads the block at the line, as part of the test that owns the line. */
static bool read_finding(struct finding *out, struct reader *reader, int number, const struct rule *rule)
{
    struct window *window = &reader->window;
    const struct outline_test *test = test_of(reader, number, rule);
    struct block block;
    struct reduction reduction;
    if (!reader->log->blocks_left) {
        reader->log->cut_short = true;
        return false;
    }
    reader->log->blocks_left--;
    block_read(&block, window, number, rule, -1);
    bool read = reduce_block(&reduction, window->match, window->rules, rule, &block);
    if (read) {
        if (test) {
            g_free(reduction.test);
            reduction.test = shown(reader, full_name(reader, test));
        }
        take_words(&reduction, reader, number);
        /* A helper of the tests fails for whichever of them is wrong. */
        const char *place = json_string_value(json_array_get(reduction.files, 0));
        reduction.unnamed |= rule->role == ROLE_ERROR &&
                             (!json_object_get(reduction.values, "frames") ||
                              (place && pattern_matches(window->match, window->rules->test_code, place)));
        char *heading = heading_of(reader, test, number);
        block.delimited &= test || !rule->general;
        *out = finding_new(window, &block, &reduction, heading, reader->context->test);
        out->general = rule->general;
        if (test && test->package && strcmp(test->package, test->name) != 0)
            out->failure->package = shown(reader, test->package);
        /* An assertion without a place may be any program's chatter, and says less than a rule's finding. */
        bool placeless =
            rule->general && rule->role == ROLE_CAUSE && !json_object_get(reduction.values, "file");
        out->role = placeless ? ROLE_CRASH : rule->role;
        out->confirmed = reduction.fatal || (test && test->outcome == LINE_FAILED);
        if (rule->general)
            out->end = out->own_end = block_line(&block, block_last(&block, false))->position;
        g_free(heading);
        reduction_clear(&reduction);
    }
    block_clear(&block);
    return read;
}

/* Rules know only some harnesses' ways to name a test. A run that ended by a signal or a timeout did so in the test
 * that had started, and an error that says too little to be told from others is known by the test that it failed. */
static void name_findings(struct reader *reader)
{
    EACH_FINDING (finding, reader->log->findings) {
        bool ending = finding->role == ROLE_HANG || finding->role == ROLE_SIGNAL;
        if (!(ending || (finding->role == ROLE_ERROR && finding->failure->weak)) || finding->test.leaf ||
            reader->context->test)
            continue;
        int number = line_of(reader, finding);
        if (number < 0)
            continue;
        const struct outline_test *test = reader->outline.lines[number].test;
        struct finding named;
        if (test && (ending ? test->outcome != LINE_PASSED : test->outcome == LINE_FAILED) &&
            block_starts_at(&reader->window, number, finding->rule) &&
            read_finding(&named, reader, number, finding->rule)) {
            named.next_outcome = finding->next_outcome;
            if (!named.failure->package)
                named.failure->package = g_steal_pointer(&finding->failure->package);
            finding_clear(finding);
            *finding = named;
        }
    }
}

static bool was_survived(const struct reader *reader, int64_t position)
{
    return reader->log->last_passed > MAX(position, reader->log->last_verdict) &&
           reader->log->last_failed < position;
}

/* Whether the error only repeats that tests have failed: it is right under their summary, and not in their code. */
static bool wraps_verdicts(struct reader *reader, const struct finding *error, int number)
{
    enum { GAP_LINES = 5 };
    const struct outline_line *lines = reader->outline.lines;
    int64_t last_verdict = reader->log->last_verdict;
    if (error->role != ROLE_ERROR || lines[number].test || error->test.leaf || last_verdict < 0)
        return false;
    JSON_EACH (file, error->failure->files)
        if (pattern_matches(reader->window.match, reader->window.rules->test_code, json_string_value(file)))
            return false;
    for (int i = MAX(number - GAP_LINES, 0); i < number; i++)
        if (lines[i].mark == LINE_SOME_FAILED && position_at(reader, i) > last_verdict)
            return true;
    return false;
}

/* An error that a rule has read is noise too, if its test passed or the whole run did. */
static void excuse_errors(struct reader *reader)
{
    EACH_FINDING (finding, reader->log->findings) {
        int number = line_of(reader, finding);
        if (number < 0 || (finding->role != ROLE_ERROR && finding->role != ROLE_INFRASTRUCTURE))
            continue;
        const struct outline_test *test = reader->outline.lines[number].test;
        if ((test && test->outcome == LINE_PASSED) || was_survived(reader, finding->start))
            finding->next_outcome = ROLE_PASSED;
        finding->excused = wraps_verdicts(reader, finding, number);
    }
}

/* What the first verdict or summary after the line says. */
static enum rule_role next_outcome(const struct reader *reader, int number)
{
    while (++number < reader->outline.count) {
        enum line_mark mark = reader->outline.lines[number].mark;
        if (mark > LINE_STARTED)
            return mark == LINE_FAILED || mark == LINE_SOME_FAILED ? ROLE_FAILED : ROLE_PASSED;
    }
    return ROLE_FAILED;
}

static bool may_be_evidence(const struct reader *reader, int number, const struct rule *rule)
{
    const struct outline_test *test = reader->outline.lines[number].test;
    if (!rule->general || rule->fallback || rule->role < ROLE_CAUSE || rule->role > ROLE_SIGNAL)
        return false;
    /* Programs speak of timeouts and signals all the time. */
    return rule->role < ROLE_HANG || (test && test->outcome == LINE_FAILED) ||
           (reader->context->known_failed && reader->context->test);
}

/* Whether tests go on to pass after a line that none owns, in a log that says elsewhere which ones failed. */
static bool is_among_passes(const struct reader *reader, int number)
{
    enum { PASSES = 3 };
    int passes = 0;
    if (reader->outline.lines[number].test || reader->log->last_verdict < 0)
        return false;
    while (passes < PASSES && ++number < reader->outline.count &&
           reader->outline.lines[number].mark < LINE_FAILED)
        passes += reader->outline.lines[number].mark == LINE_PASSED;
    return passes == PASSES || (passes && number == reader->outline.count);
}

/* Whether the line is still unread, and sounds like trouble that nothing excuses. */
static bool is_suspect(struct reader *reader, int number)
{
    const struct outline_line *line = &reader->outline.lines[number];
    return !reader->taken[number] && line->mark <= LINE_FAILED &&
           !(line->test && line->test->outcome == LINE_PASSED) &&
           !was_survived(reader, position_at(reader, number)) &&
           pattern_matches(reader->window.match, reader->window.rules->vocabulary.complaint,
                           window_line(&reader->window, number)->text);
}

static void read_evidence(struct reader *reader, int number)
{
    const struct rules *rules = reader->window.rules;
    if (!is_suspect(reader, number))
        return;
    for (unsigned i = 0; i < rules->list->len; i++) {
        const struct rule *rule = &g_array_index(rules->list, struct rule, i);
        struct finding finding;
        if (!may_be_evidence(reader, number, rule) || !starts_at(reader, number, rule) ||
            !read_finding(&finding, reader, number, rule))
            continue;
        finding.next_outcome = next_outcome(reader, number);
        /* What follows may still be better evidence, such as the assertion behind a signal. */
        if (finding.role == ROLE_CAUSE || finding.role == ROLE_ERROR)
            take_lines(reader, finding.start, finding.end);
        take_lines(reader, finding.start, finding.start);
        finding.excused = wraps_verdicts(reader, &finding, number) ||
                          (finding.role != ROLE_CAUSE && is_among_passes(reader, number));
        g_array_append_val(reader->log->found, finding);
        return;
    }
}

static const struct rule *general_rule(const struct rules *rules, enum rule_role role)
{
    for (unsigned i = 0; i < rules->list->len; i++) {
        const struct rule *rule = &g_array_index(rules->list, struct rule, i);
        if (rule->general && !rule->fallback && rule->role == role)
            return rule;
    }
    return NULL;
}

struct candidate {
    struct finding finding;
    const struct outline_line *line;
};

/* A test may have several verdicts. Takes the one with the test's own report: the first that gives a place. */
static void read_verdicts(struct candidate *by_test, struct reader *reader)
{
    const struct rule *rule = general_rule(reader->window.rules, ROLE_VERDICT);
    reader->window.margin_size = 0;
    for (int i = 0; rule && i < reader->outline.count; i++) {
        const struct outline_line *line = &reader->outline.lines[i];
        struct finding finding;
        if (line->mark != LINE_FAILED || line->test->outcome != LINE_FAILED ||
            was_survived(reader, position_at(reader, i)) ||
            is_in_known_harness(reader->log->findings, position_at(reader, i)))
            continue;
        struct candidate *best = &by_test[line->test->id];
        if ((best->line && json_array_size(best->finding.failure->files)) ||
            !read_finding(&finding, reader, i, rule))
            continue;
        bool placed = json_array_size(finding.failure->files);
        if (best->line && !placed) {
            finding_clear(&finding);
            continue;
        }
        finding_clear(&best->finding);
        finding.end = finding.start;
        *best = (struct candidate){finding, line};
        reader->evident[line->test->id] |= placed;
    }
}

/* A rule may know a verdict and not the report that goes with it, whose words belong in the title. */
static void describe_verdicts(struct reader *reader)
{
    struct window *window = &reader->window;
    const struct rule *rule = general_rule(window->rules, ROLE_VERDICT);
    window->margin_size = 0;
    EACH_FINDING (finding, reader->log->findings) {
        int number = rule && finding->role == ROLE_VERDICT ? line_of(reader, finding) : -1;
        if (number < 0 || reader->outline.lines[number].mark != LINE_FAILED ||
            !g_str_has_suffix(finding->failure->line, " failed") ||
            has_evidence(reader->log->findings, finding))
            continue;
        struct block block;
        struct reduction reduction;
        block_read(&block, window, number, rule, -1);
        if (reduce_block(&reduction, window->match, window->rules, rule, &block)) {
            take_words(&reduction, reader, number);
            reduce_extend_title(finding->failure, json_get_text(reduction.values, "message", NULL));
            reduction_clear(&reduction);
        }
        block_clear(&block);
    }
}

static bool has_verdict_at(const struct reader *reader, int64_t position)
{
    EACH_FINDING (finding, reader->log->findings)
        if (finding->role == ROLE_VERDICT && finding->start == position)
            return true;
    return false;
}

/* Groups, programs and packages get verdicts too, in shapes of their own and with nothing to say. So a test without
 * evidence counts only if its verdict is shaped like those of the tests with the best claim. */
static void add_verdicts(struct reader *reader)
{
    unsigned count = reader->outline.tests->len + 1;
    struct candidate *by_test = g_new0(struct candidate, count);
    read_verdicts(by_test, reader);
    GHashTable *shapes = g_hash_table_new(NULL, NULL);
    const struct outline_line *first = NULL;
    for (int i = 0; i < reader->outline.count; i++) {
        const struct outline_line *line = &reader->outline.lines[i];
        if (line->mark != LINE_FAILED || !by_test[line->test->id].line)
            continue;
        if (reader->evident[line->test->id])
            g_hash_table_add(shapes, GUINT_TO_POINTER(line->shape / 2));
        if (!first || line->backed > first->backed)
            first = line;
    }
    if (first && !g_hash_table_size(shapes))
        g_hash_table_add(shapes, GUINT_TO_POINTER(first->shape / 2));
    for (unsigned id = 0; id < count; id++) {
        struct candidate *verdict = &by_test[id];
        if (verdict->line && g_hash_table_contains(shapes, GUINT_TO_POINTER(verdict->line->shape / 2)) &&
            !has_verdict_at(reader, verdict->finding.start))
            g_array_append_val(reader->log->found, verdict->finding);
        else
            finding_clear(&verdict->finding);
    }
    g_hash_table_unref(shapes);
    g_free(by_test);
}

/* The first line that each fallback rule reads stands for the failure. */
static void add_fallbacks(struct reader *reader)
{
    const GArray *rules = reader->window.rules->list;
    bool *used = g_new0(bool, rules->len);
    for (int number = 0; number < reader->outline.count; number++) {
        bool suspect = is_suspect(reader, number);
        for (unsigned i = 0; suspect && i < rules->len; i++) {
            const struct rule *rule = &g_array_index(rules, struct rule, i);
            struct finding finding;
            if (!rule->fallback || used[i] || !starts_at(reader, number, rule) ||
                next_outcome(reader, number) != ROLE_FAILED || !read_finding(&finding, reader, number, rule))
                continue;
            used[i] = true;
            g_array_append_val(reader->log->found, finding);
        }
    }
    g_free(used);
}

/* A summary that counts failures shows that there is one, even if nothing says which. */
static void add_count(struct reader *reader)
{
    const struct rule *rule = general_rule(reader->window.rules, ROLE_EXIT);
    for (int i = 0;
         rule && i < reader->outline.count && !reader->log->found->len && !reader->log->findings->list->len;
         i++) {
        struct finding finding;
        if (reader->outline.lines[i].mark != LINE_SOME_FAILED ||
            position_at(reader, i) < reader->log->last_passed)
            continue;
        for (int line = 0; line <= i; line++)
            window_set_owner(&reader->window, line, 0);
        if (starts_at(reader, i, rule) && read_finding(&finding, reader, i, rule))
            g_array_append_val(reader->log->found, finding);
        return;
    }
}

static void note_what_is_known(struct reader *reader, const GArray *harmless)
{
    EACH_FINDING (finding, reader->log->findings)
        if (is_evidence(finding) || finding->role == ROLE_HANG)
            take_lines(reader, finding->start, finding->end);
        else if (finding->role == ROLE_SIGNAL)
            take_lines(reader, finding->start, finding->start);
    for (unsigned i = 0; i + 1 < harmless->len; i += 2)
        take_lines(reader, g_array_index(harmless, int64_t, i), g_array_index(harmless, int64_t, i + 1));
    for (int i = 0; i < reader->outline.count; i++) {
        const struct outline_line *line = &reader->outline.lines[i];
        if (line->mark == LINE_FAILED)
            reader->log->last_verdict = position_at(reader, i);
        else if (line->mark == LINE_SOME_FAILED)
            reader->log->last_failed = MAX(reader->log->last_failed, position_at(reader, i));
        else if (line->mark == LINE_ALL_PASSED ||
                 (line->mark == LINE_SOME_PASSED && reader->log->last_verdict < 0))
            reader->log->last_passed = MAX(reader->log->last_passed, position_at(reader, i));
    }
}

static void reader_init(struct reader *reader, struct match *match, const struct rules *rules,
                        const struct passage *passage, enum outline_reach reach)
{
    const GString *text = passage->text;
    const char *feed = memchr(text->str, '\n', MIN(text->len, PREFILTER_MAX_LINE_BYTES));
    reader->hit =
        (struct hit){.around = {text->str, text->len, passage->offset},
                     .end = feed ? (size_t)(feed - text->str) : MIN(text->len, PREFILTER_MAX_LINE_BYTES),
                     .number = passage->number};
    window_init(&reader->window, match, rules, &reader->hit);
    const struct findings *findings = reader->log->findings;
    outline_read(&reader->outline, &reader->window, reader->context, reach,
                 reader->context->known_failed || findings->last_failed > findings->last_passed);
    reader->taken = g_new0(bool, reader->outline.count);
    reader->evident = g_new0(bool, reader->outline.tests->len + 1);
}

static void reader_clear(struct reader *reader)
{
    g_free(reader->evident);
    g_free(reader->taken);
    outline_clear(&reader->outline);
    window_clear(&reader->window);
}

/* Every passage is outlined before any is judged, since a summary speaks for all that comes before it. */
bool general_read(struct findings *findings, struct match *match, const struct rules *rules,
                  const struct scan_context *context, const GArray *passages, const GArray *harmless)
{
    struct log log = {.findings = findings,
                      .found = g_array_new(FALSE, FALSE, sizeof(struct finding)),
                      .last_passed = findings->last_passed,
                      .last_failed = findings->last_failed,
                      .last_verdict = -1,
                      .blocks_left = MAX_BLOCKS};
    bool named = false, explained = false;
    EACH_FINDING (finding, findings) {
        named |= finding->role == ROLE_VERDICT || (finding->test.leaf && finding->role != ROLE_EXIT);
        explained |= finding->role != ROLE_EXIT;
    }
    struct reader *readers = g_new(struct reader, passages->len), *end = readers + passages->len;
    for (struct reader *reader = readers; reader != end; reader++) {
        *reader = (struct reader){&log, context};
        reader_init(reader, match, rules, &g_array_index(passages, struct passage, reader - readers),
                    named || log.last_verdict >= 0 ? REACH_VERDICTS
                    : explained                    ? REACH_LISTS
                                                   : REACH_LOOSE);
        note_what_is_known(reader, harmless);
    }
    for (struct reader *reader = readers; reader != end; reader++) {
        name_findings(reader);
        excuse_errors(reader);
        for (int i = 0; i < reader->outline.count && log.blocks_left; i++)
            read_evidence(reader, i);
    }
    log.cut_short |= !log.blocks_left;
    log.blocks_left = MAX_BLOCKS;
    for (struct reader *reader = readers; reader != end; reader++) {
        describe_verdicts(reader);
        add_verdicts(reader);
    }
    for (unsigned i = passages->len; i > 0; i--) {
        if (!explained && !log.found->len)
            add_fallbacks(&readers[i - 1]);
        add_count(&readers[i - 1]);
        reader_clear(&readers[i - 1]);
    }
    g_free(readers);
    findings_merge(findings, log.found);
    findings->survived_to = log.last_passed > MAX(log.last_failed, log.last_verdict) ? log.last_passed : -1;
    return !log.cut_short;
}
