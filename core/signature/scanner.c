/* The prefilter hands over the lines that hold a trigger. Each is stripped and offered to the triggered rules; a
 * rule that matches reads its block and reduces it to a finding. At the end the general reader
 * takes up what they left, and the findings are ranked. */
#include "core/signature/scanner.h"

#include <string.h>

#include "core/signature/audit.h"
#include "core/signature/general.h"
#include "core/signature/log_environment.h"
#include "core/signature/quota.h"
#include "core/signature/ranking.h"
#include "core/signature/redact.h"
#include "core/signature/reduce.h"
#include "core/signature/reread.h"

enum { CLUES_AHEAD_BYTES = 4 << 10, CLUES_HEAD_BYTES = 16 << 10, MAX_SIGNS = 20000, MAX_HARMLESS = 20000 };

/* The latest verdict whose block holds its test's output. */
struct heading {
    char *line, *test;
    int64_t start, end;
};

struct scanner {
    const struct rules *rules;
    struct scan_context context;
    struct match match;
    struct prefilter *prefilter;
    struct findings findings;
    struct audit *audit; /* or NULL */
    struct quota quota;
    struct log_environment environment;
    struct heading heading;
    struct unmarked unmarked;
    GArray *passages;
    GArray *signs, *harmless;      /* as general.h describes */
    unsigned sign_hits[2];         /* by whether they are weak */
    int64_t unwatched[2];          /* likewise: the position after which signs were no longer noted, or 0 */
    bool *spent;                   /* by rule */
    int64_t consumed[ROLE_LIMIT];  /* lines up to here belong to the role's latest finding */
    const char *shown[ROLE_LIMIT]; /* the title or name of the role's first rule to match */
    int64_t floor;          /* lines up to here belong to findings that began before the current line */
    GHashTable *weak_signs; /* the hashes of their lines */
    int64_t size;
    bool has_text;
    bool failed_elsewhere; /* which explains an exit status */
    char *head;            /* the start of the stream, until it has been searched for clues */
    size_t head_size;
};

static const struct rule *rule_at(const struct scanner *scanner, unsigned index)
{
    return &g_array_index(scanner->rules->list, struct rule, index);
}

/* The test in whose output that line is, and in *heading the line that says so. Free both with g_free(). */
static char *enclosing_test(char **heading, struct scanner *scanner, struct window *window, int number)
{
    const struct heading *verdict = &scanner->heading;
    const struct line *marker = block_find_test_marker(window, number, &scanner->unmarked);
    if (verdict->line && window_line(window, number)->position <= verdict->end &&
        (!marker || marker->position <= verdict->start)) {
        *heading = g_strdup(verdict->line);
        return g_strdup(verdict->test);
    }
    if (!marker)
        return NULL;
    *heading = redact_secrets(window_text(window, marker));
    bool named = pattern_matches(&scanner->match, scanner->rules->test_marker, skip_indentation(*heading));
    return named ? reduce_test_name(&scanner->match) : NULL;
}

static void set_heading(struct scanner *scanner, const struct block *block, const struct finding *verdict)
{
    size_t start = block_line(block, block->first)->start;
    g_free(scanner->heading.line);
    g_free(scanner->heading.test);
    scanner->heading =
        (struct heading){g_strndup(block->text->str + start, block_line_end(block, block->first) - start),
                         g_strdup(verdict->failure->test), verdict->start, verdict->end};
}

static void describe_environment(struct failure *failure, struct scanner *scanner, const struct hit *hit,
                                 int64_t end)
{
    struct log_environment *known = &scanner->environment;
    struct text_span around = hit->around;
    if (scanner->head && around.offset > 0)
        log_environment_search(known, &scanner->match, scanner->rules,
                               &(struct text_span){scanner->head, scanner->head_size});
    g_clear_pointer(&scanner->head, g_free);
    around.size = MIN(around.size, (size_t)(end - around.offset) + CLUES_AHEAD_BYTES);
    log_environment_search(known, &scanner->match, scanner->rules, &around);
    log_environment_describe(failure, known);
}

static struct finding make_finding(struct scanner *scanner, struct window *window, int number,
                                   const struct block *block, struct reduction *reduction)
{
    char *heading = NULL;
    if (!reduction->test && reduction->rule->role != ROLE_EXIT)
        reduction->test = enclosing_test(&heading, scanner, window, number);
    struct finding finding = finding_new(window, block, reduction, heading, scanner->context.test);
    finding.heading = finding.start <= scanner->heading.end ? scanner->heading.start : -1;
    describe_environment(finding.failure, scanner, window->hit, finding.end);
    if (finding.start >= scanner->size)
        finding.failure->first_line = finding.failure->last_line = 0;
    g_free(heading);
    return finding;
}

static void read_finding(struct scanner *scanner, struct window *window, int number, unsigned index)
{
    const struct rule *rule = rule_at(scanner, index);
    struct block block;
    struct reduction reduction;
    block_read(&block, window, number, rule, scanner->floor);
    if (reduce_block(&reduction, &scanner->match, scanner->rules, rule, &block)) {
        struct finding finding = make_finding(scanner, window, number, &block, &reduction);
        if (rule->role == ROLE_VERDICT && block.delimited)
            set_heading(scanner, &block, &finding);
        scanner->consumed[rule->role] = rule->role == ROLE_VERDICT ? finding.start : finding.end;
        quota_offer(&scanner->quota, index, finding);
        reduction_clear(&reduction);
    }
    scanner->spent[index] = !quota_charge(&scanner->quota, index, block.lines->len);
    block_clear(&block);
}

static void skip_harmless(struct scanner *scanner, struct window *window, int number, const struct rule *rule)
{
    struct block block;
    block_read(&block, window, number, rule, scanner->floor);
    /* The line that says what the caller knows is never part of it. */
    int64_t end = MIN(block_line(&block, block_last(&block, block.delimited))->position, scanner->size);
    for (enum rule_role role = ROLE_HARMLESS; role <= ROLE_EXIT; role++)
        scanner->consumed[role] = MAX(scanner->consumed[role], end);
    if (scanner->harmless->len < MAX_HARMLESS)
        g_array_append_vals(scanner->harmless, (int64_t[]){block_line(&block, block.first)->position, end},
                            2);
    if (scanner->audit)
        audit_note_harmless(scanner->audit, block_line(&block, block.first)->position, end);
    block_clear(&block);
}

static void note_outcome(struct scanner *scanner, unsigned index, int64_t position)
{
    const struct rule *rule = rule_at(scanner, index);
    if (!scanner->shown[rule->role])
        scanner->shown[rule->role] = rule->title ? rule->title : rule->name;
    if (rule->role >= ROLE_FAILED)
        findings_note_outcome(&scanner->findings, rule->role, position);
    else
        scanner->spent[index] = rule->role != ROLE_NO_TESTS;
    /* A line gives one outcome: "ok (cached)" is not also a pass. */
    for (enum rule_role role = ROLE_FAILED; role <= ROLE_STEP_ENDED; role++)
        scanner->consumed[role] = position;
}

/* Whether a line that differs at most in its numbers has been a weak sign before. */
static bool is_repeated(struct scanner *scanner, const char *text)
{
    unsigned hash = 0;
    for (; *text; text++)
        hash = g_ascii_isdigit(*text) ? hash : hash * 31 + (guchar)*text;
    return !g_hash_table_add(scanner->weak_signs, GUINT_TO_POINTER(hash));
}

static void note_sign(struct scanner *scanner, struct window *window, const struct line *line, unsigned index)
{
    const struct rule *rule = rule_at(scanner, index);
    bool room = ++scanner->sign_hits[rule->weak] < MAX_SIGNS;
    if (pattern_matches(&scanner->match, rule->start, skip_indentation(line->text))) {
        g_array_append_vals(scanner->signs, &(struct sign){line->position, rule->weak}, 1);
        /* A strong sign is worth a warning even if its lines cannot be kept. Chatter must not use up the room. */
        if (!rule->weak || !is_repeated(scanner, line->text))
            room &= passages_keep(scanner->passages, window->hit, rule->weak) || !rule->weak;
    }
    scanner->spent[index] = !room;
    if (!room)
        scanner->unwatched[rule->weak] = line->position;
}

static void offer_line(struct scanner *scanner, struct window *window, int number)
{
    const struct line *line = window_line(window, number);
    for (enum rule_role role = 0; role < ROLE_EXIT; role++)
        scanner->floor = MAX(scanner->floor, scanner->consumed[role]);
    for (unsigned i = 0; i < window->hit->rules->len; i++) {
        unsigned index = g_array_index(window->hit->rules, unsigned, i);
        const struct rule *rule = rule_at(scanner, index);
        if (rule->role == ROLE_SIGN)
            note_sign(scanner, window, line, index);
        else if (rule->role == ROLE_SETTING)
            log_environment_read_settings(&scanner->environment, &scanner->match, rule,
                                          skip_indentation(line->text));
        else if (scanner->spent[index] || line->position <= scanner->consumed[rule->role] ||
                 !block_starts_at(window, number, rule))
            continue;
        else if (rule->role == ROLE_PACKAGE)
            findings_note_package(&scanner->findings, rule, match_text(&scanner->match, "package"));
        else if (rule->role == ROLE_HARMLESS)
            skip_harmless(scanner, window, number, rule);
        else if (rule->role == ROLE_STEP_ENDED)
            findings_note_step_end(&scanner->findings);
        else if (rule->role <= ROLE_EXIT)
            read_finding(scanner, window, number, index);
        else if (reduce_meets_requirements(window, number, rule, scanner->floor))
            note_outcome(scanner, index, line->position);
    }
}

static void on_hit(void *data, const struct hit *hit)
{
    struct scanner *scanner = data;
    struct window window;
    window_init(&window, &scanner->match, scanner->rules, hit);
    for (int number = 0; number < window.own_lines; number++)
        offer_line(scanner, &window, number);
    window_clear(&window);
}

static void on_head(void *data, const struct text_span *head)
{
    struct scanner *scanner = data;
    scanner->head_size = MIN(head->size, CLUES_HEAD_BYTES);
    scanner->head = g_memdup2(head->text, scanner->head_size);
}

struct scanner *scanner_new(const struct rules *rules, const struct scan_context *context)
{
    struct scanner *scanner = g_new0(struct scanner, 1);
    scanner->rules = rules;
    scanner->context = context ? *context : (struct scan_context){0};
    scanner->spent = g_new0(bool, rules->list->len);
    for (enum rule_role role = 0; role < ROLE_LIMIT; role++)
        scanner->consumed[role] = -1;
    scanner->floor = scanner->heading.end = -1;
    scanner->passages = passages_new();
    scanner->signs = g_array_new(FALSE, FALSE, sizeof(struct sign));
    scanner->weak_signs = g_hash_table_new(NULL, NULL);
    scanner->harmless = g_array_new(FALSE, FALSE, sizeof(int64_t));
    match_init(&scanner->match);
    findings_init(&scanner->findings);
    scanner->audit = scanner->context.audit ? audit_new(rules) : NULL;
    quota_init(&scanner->quota, rules, &scanner->findings);
    log_environment_init(&scanner->environment);
    scanner->prefilter =
        prefilter_new(rules->triggers, (struct prefilter_reader){on_head, on_hit, scanner->spent, scanner},
                      scanner->context.count_lines);
    return scanner;
}

void scanner_feed(struct scanner *scanner, const char *text, size_t size)
{
    for (size_t i = 0; i < size && !scanner->has_text; i++)
        scanner->has_text = g_ascii_isgraph(text[i]);
    scanner->size += (int64_t)size;
    prefilter_feed(scanner->prefilter, text, size);
    if (scanner->audit)
        audit_feed(scanner->audit, text, size);
}

void scanner_note_failure(struct scanner *scanner)
{
    scanner->failed_elsewhere = true;
    if (scanner->audit)
        audit_note_failure(scanner->audit);
}

/* What the caller knows becomes a last line. Rules then treat it like a shell's or a CI server's words, and
 * it is kept in the excerpt. */
static void feed_ending(struct scanner *scanner)
{
    const struct scan_context *context = &scanner->context;
    GString *ending = g_string_new("\n");
    if (context->known_failed && !scanner->has_text && !context->test && context->job)
        g_string_append_printf(ending, "no output from %s\n", context->job);
    if (context->timed_out)
        g_string_append(ending, "heisen: the run timed out\n");
    else if (context->signal)
        g_string_append_printf(ending, "heisen: the run was ended by signal %d\n", context->signal);
    else if (context->known_failed && context->exit_code)
        g_string_append_printf(ending, "heisen: the run failed with exit code %d\n", context->exit_code);
    else if (context->known_failed)
        g_string_append(ending, "heisen: the run failed\n");
    prefilter_feed(scanner->prefilter, ending->str, ending->len);
    g_string_free(ending, TRUE);
}

static const char *why_no_test_ran(const struct scanner *scanner)
{
    const char *const *shown = scanner->shown;
    if (shown[ROLE_FAILED])
        return NULL;
    if (shown[ROLE_NO_TESTS] && !shown[ROLE_PASSED])
        return shown[ROLE_NO_TESTS];
    return shown[ROLE_TEST_PASSED] ? NULL : shown[ROLE_TEST_SKIPPED];
}

/* False if there was too much in them. */
static bool read_passages(struct scanner *scanner)
{
    struct hit tail = prefilter_tail(scanner->prefilter);
    passages_keep_tail(scanner->passages, &tail);
    bool complete = general_read(&scanner->findings, &scanner->match, scanner->rules, &scanner->context,
                                 scanner->passages, scanner->harmless);
    for (unsigned i = 0; i < scanner->passages->len; i++) {
        const struct passage *passage = &g_array_index(scanner->passages, struct passage, i);
        struct hit hit = {.around = {passage->text->str, passage->text->len, passage->offset}};
        EACH_FINDING (finding, &scanner->findings)
            if (!finding->failure->stress && finding->start < passage->offset + (int64_t)passage->text->len)
                describe_environment(finding->failure, scanner, &hit, finding->end);
    }
    return complete;
}

/* Whether a failure may be in the part of the log that the general reader has not seen. */
static bool may_have_missed(const struct scanner *scanner)
{
    const struct findings *findings = &scanner->findings;
    int64_t last = scanner->size - 1, survived = findings->survived_to;
    if (passages_hold(scanner->passages, 0, last))
        return false;
    bool explained = false, failed = false;
    EACH_FINDING (finding, findings) {
        failed |= !finding->dropped;
        explained |= !finding->dropped && finding->role != ROLE_EXIT;
    }
    if (failed && !explained)
        return true;
    for (int weak = 0; weak <= !explained; weak++)
        if (scanner->unwatched[weak] && survived < scanner->unwatched[weak] &&
            !passages_hold(scanner->passages, scanner->unwatched[weak], last))
            return true;
    for (unsigned i = 0; i < scanner->signs->len; i++) {
        struct sign sign = g_array_index(scanner->signs, struct sign, i);
        if (!sign.weak && sign.position > survived &&
            !passages_hold(scanner->passages, sign.position, sign.position) &&
            general_sign_is_open(findings, sign))
            return true;
    }
    return false;
}

/* Ranking may give a failure the test of a verdict, which can be part of its signature. So it takes the signature that
 * its excerpt will give from now on. */
static void sign_with_late_tests(struct scanner *scanner)
{
    EACH_FINDING (finding, &scanner->findings) {
        struct failure *own = finding->failure;
        if (finding->dropped || own->any_test || !own->test || finding->test.leaf || scanner->context.test)
            continue;
        struct failure *named = reread_failure(
            scanner->rules,
            &(struct kept_failure){
                .key = own->key, .line = own->line, .test = own->test, .excerpt = own->excerpt});
        if (named && strcmp(named->rule, own->rule) == 0) {
            g_free(own->key);
            g_free(own->line);
            json_decref(own->fields);
            own->key = g_steal_pointer(&named->key);
            own->line = g_steal_pointer(&named->line);
            own->fields = g_steal_pointer(&named->fields);
            own->weak = named->weak;
        }
        failure_free(named);
    }
}

void scanner_finish(struct scan_result *out, struct scanner *scanner)
{
    feed_ending(scanner);
    prefilter_finish(scanner->prefilter);
    bool needed = scanner->unwatched[false] || general_is_needed(&scanner->findings, scanner->signs);
    out->partly_read = needed && !read_passages(scanner);
    const char *why = why_no_test_ran(scanner);
    out->failures = g_ptr_array_new_with_free_func(failure_free);
    rank_findings(&scanner->findings, &scanner->context, !why && !scanner->failed_elsewhere);
    sign_with_late_tests(scanner);
    out->partly_read |= needed && may_have_missed(scanner);
    out->unexplained = scanner->audit ? audit_finish(scanner->audit, &scanner->findings) : NULL;
    findings_take(out->failures, &scanner->findings, &scanner->context);
    for (unsigned i = 0; i < out->failures->len; i++)
        log_environment_complete(out->failures->pdata[i], &scanner->environment);
    out->no_test_ran = out->failures->len ? NULL : g_strdup(why);
    out->flooded = scanner->quota.flooded;
}

void scanner_free(struct scanner *scanner)
{
    if (!scanner)
        return;
    prefilter_free(scanner->prefilter);
    g_array_unref(scanner->passages);
    g_array_unref(scanner->signs);
    g_hash_table_unref(scanner->weak_signs);
    g_array_unref(scanner->harmless);
    audit_free(scanner->audit);
    log_environment_clear(&scanner->environment);
    quota_clear(&scanner->quota);
    findings_clear(&scanner->findings);
    match_clear(&scanner->match);
    g_free(scanner->heading.line);
    g_free(scanner->heading.test);
    g_free(scanner->head);
    g_free(scanner->spent);
    g_free(scanner);
}
