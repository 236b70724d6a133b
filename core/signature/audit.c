/* Reads the text with the audit's own rules, whose triggers are too common to search every upload for. */
#include "core/signature/audit.h"

#include <string.h>

#include "core/signature/marks.h"
#include "core/signature/reduce.h"
#include "core/signature/unexplained.h"

enum { MAX_MARKS = 50000, MAX_QUOTED_CHARS = 300, MAX_COUNT = 1000000 };

/* A run that has not reached its summary yet. */
struct open_run {
    const struct rule *rule;
    unsigned mark;
};

struct audit {
    const struct rules *rules;
    struct match match;
    struct prefilter *prefilter;
    GArray *marks;     /* struct mark */
    GArray *noted;     /* struct mark, from the caller, who is ahead of the prefilter */
    GArray *open_runs; /* struct open_run */
    int64_t size;
    int64_t consumed; /* lines up to here belong to the latest mark */
    bool overflowed;
};

static void mark_clear(void *mark)
{
    g_free(((struct mark *)mark)->text);
}

static struct mark *mark_at(const struct audit *audit, unsigned index)
{
    return &g_array_index(audit->marks, struct mark, index);
}

/* Takes over the mark's text. */
static bool add_mark(struct audit *audit, GArray *marks, struct mark mark)
{
    bool fits = marks->len < MAX_MARKS;
    if (fits)
        g_array_append_val(marks, mark);
    else
        mark_clear(&mark);
    audit->overflowed |= !fits;
    return fits;
}

static int64_t number_in(const struct match *match, const char *name)
{
    struct group group;
    return match_group(&group, match, name)
               ? (int64_t)MIN(g_ascii_strtoull(match->text + group.start, NULL, 10), MAX_COUNT)
               : 0;
}

static int64_t sum_counts(struct match *match, struct pattern *counts, const char *text)
{
    int64_t sum = 0;
    for (size_t from = 0, size = strlen(text);
         from <= size && pattern_search(match, counts, text, size, from); from = match_resume(match))
        sum += number_in(match, "count");
    return sum;
}

/* The audit's match holds the groups of the rule's start. False if the block is not what the rule requires. */
static bool read_mark(struct mark *out, struct audit *audit, struct window *window, int number,
                      const struct rule *rule)
{
    int64_t level = number_in(&audit->match, "level");
    if (!reduce_meets_requirements(window, number, rule, -1))
        return false;
    struct block block;
    block_read(&block, window, number, rule, -1);
    const char *text = skip_indentation(block.text->str + block_line(&block, block.first)->start);
    char *line = g_strndup(text, strcspn(text, "\n"));
    *out = (struct mark){
        .position = block_line(&block, block.first)->position,
        .end = block_line(&block, rule->counts ? block.lines->len - 1 : block.first)->position,
        .rule = rule,
        .text = g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), MAX_QUOTED_CHARS)),
        .count = rule->counts ? sum_counts(&audit->match, rule->counts, text) : 1,
        .level = level,
    };
    g_free(line);
    block_clear(&block);
    return true;
}

/* Its index among the open runs, or -1. */
static int find_open_run(const struct audit *audit, const struct rule *rule)
{
    int index = (int)audit->open_runs->len - 1;
    while (index >= 0 &&
           strcmp(g_array_index(audit->open_runs, struct open_run, index).rule->kind, rule->kind) != 0)
        index--;
    return index;
}

static void close_run(struct audit *audit, int index, int64_t position, bool unfinished)
{
    struct mark *run = mark_at(audit, g_array_index(audit->open_runs, struct open_run, index).mark);
    run->end = position;
    run->unfinished = unfinished;
    g_array_remove_index(audit->open_runs, index);
}

/* Passing tests can log anything, even counts. Forgetting that now keeps a long run within the bound on marks. */
static void forget_noise(struct audit *audit, const struct open_run *run)
{
    unsigned kept = run->mark + 1;
    for (unsigned i = kept; i < audit->marks->len; i++) {
        struct mark *mark = mark_at(audit, i);
        if (mark->kind == MARK_ALARM || (mark->kind == MARK_COUNT && mark->rule->weak && !run->rule->outer))
            mark_clear(mark);
        else
            *mark_at(audit, kept++) = *mark;
    }
    g_array_set_size(audit->marks, kept);
}

static void end_run(struct audit *audit, struct mark mark)
{
    int index = find_open_run(audit, mark.rule);
    if (index < 0) {
        mark.kind = MARK_SUMMARY;
        add_mark(audit, audit->marks, mark);
        return;
    }
    while ((int)audit->open_runs->len > index + 1)
        close_run(audit, index + 1, mark.position, true);
    forget_noise(audit, &g_array_index(audit->open_runs, struct open_run, index));
    close_run(audit, index, mark.position, false);
    mark_clear(&mark);
}

static void start_run(struct audit *audit, struct mark mark)
{
    int index = find_open_run(audit, mark.rule);
    if (index >= 0)
        close_run(audit, index, mark.position, true);
    struct open_run run = {mark.rule, audit->marks->len};
    mark.kind = MARK_RUN;
    if (add_mark(audit, audit->marks, mark))
        g_array_append_val(audit->open_runs, run);
}

static void take_mark(struct audit *audit, struct mark mark)
{
    static const enum mark_kind kinds[ROLE_LIMIT] = {[ROLE_STOP] = MARK_STOP,
                                                     [ROLE_ABORT] = MARK_ABORT,
                                                     [ROLE_RECAP] = MARK_RECAP,
                                                     [ROLE_COUNT] = MARK_COUNT,
                                                     [ROLE_ALARM] = MARK_ALARM};
    enum rule_role role = mark.rule->role;
    if (role == ROLE_RUN_START) {
        start_run(audit, mark);
    } else if (role == ROLE_RUN_END) {
        end_run(audit, mark);
    } else if (role == ROLE_QUIET) {
        audit->consumed = mark.position;
        mark_clear(&mark);
    } else {
        audit->consumed = mark.end;
        mark.kind = kinds[role];
        add_mark(audit, audit->marks, mark);
    }
}

/* A line may start or end a run. Beyond that, the first rule that matches decides what it says. */
static void on_hit(void *data, const struct hit *hit)
{
    struct audit *audit = data;
    struct window window;
    window_init(&window, &audit->match, audit->rules, hit);
    for (int number = 0; number < window.own_lines; number++) {
        int64_t position = window_line(&window, number)->position;
        for (unsigned i = 0; i < hit->rules->len && position > audit->consumed; i++) {
            const struct rule *rule =
                &g_array_index(audit->rules->list, struct rule, g_array_index(hit->rules, unsigned, i));
            struct mark mark;
            if (!(rule->repeats && find_open_run(audit, rule) >= 0) &&
                block_starts_at(&window, number, rule) && read_mark(&mark, audit, &window, number, rule))
                take_mark(audit, mark);
        }
    }
    window_clear(&window);
}

struct audit *audit_new(const struct rules *rules)
{
    struct audit *audit = g_new(struct audit, 1);
    *audit = (struct audit){.rules = rules,
                            .prefilter =
                                prefilter_new(rules->audit_triggers,
                                              (struct prefilter_reader){.hit = on_hit, .data = audit}, false),
                            .marks = g_array_new(FALSE, FALSE, sizeof(struct mark)),
                            .noted = g_array_new(FALSE, FALSE, sizeof(struct mark)),
                            .open_runs = g_array_new(FALSE, FALSE, sizeof(struct open_run)),
                            .consumed = -1};
    match_init(&audit->match);
    return audit;
}

void audit_feed(struct audit *audit, const char *text, size_t size)
{
    audit->size += (int64_t)size;
    if (!audit->overflowed)
        prefilter_feed(audit->prefilter, text, size);
}

void audit_note_failure(struct audit *audit)
{
    add_mark(audit, audit->noted, (struct mark){MARK_FAILURE, audit->size});
}

void audit_note_harmless(struct audit *audit, int64_t start, int64_t end)
{
    add_mark(audit, audit->noted, (struct mark){MARK_SPAN, start, end});
}

/* A harness counts a test once for each report that it prints on it. */
static void mark_failure(struct audit *audit, const struct finding *kept, int64_t position)
{
    const struct failure *failure = kept->failure;
    char *name =
        failure->test ? g_strdup_printf("%" G_GINT64_FORMAT " %s", kept->heading, failure->test) : NULL;
    add_mark(audit, audit->marks,
             (struct mark){MARK_FAILURE, position, .text = name, .fatal = failure->fatal});
}

/* A server's log is printed after its tests have been counted, so its crash counts where the verdict is. */
static void mark_late_crashes(struct audit *audit, const struct findings *findings)
{
    EACH_FINDING (crash, findings)
        if (!crash->dropped && crash->failure->any_test && crash->failure->test && !crash->test.leaf)
            EACH_FINDING (verdict, findings)
                if (verdict < crash && verdict->role == ROLE_VERDICT &&
                    g_strcmp0(verdict->failure->test, crash->failure->test) == 0)
                    mark_failure(audit, crash, verdict->start);
}

/* Adds the last parts of the failed tests' names to the array. */
static void mark_findings(struct audit *audit, const struct findings *findings, GPtrArray *failed_tests)
{
    bool retried = findings->last_job_passed > findings->last_failed;
    GTree *kept = g_tree_new(failure_compare);
    EACH_FINDING (finding, findings) {
        const struct failure *failure = finding->failure;
        if (finding->role == ROLE_EXIT && finding->dropped)
            continue;
        add_mark(audit, audit->marks,
                 (struct mark){MARK_SPAN, finding->start + finding->ignored, finding->own_end});
        if (finding->ignored) {
            enum mark_kind kind =
                (failure->fatal || finding->role == ROLE_CHECK) && !retried ? MARK_CRASH : MARK_EXCEPTION;
            add_mark(audit, audit->marks,
                     (struct mark){kind, finding->start, .text = g_strdup(failure->line)});
            continue;
        }
        if (finding->test.leaf)
            g_ptr_array_add(failed_tests, finding->test.leaf);
        if (!finding->dropped)
            mark_failure(audit, finding, finding->start);
        else if (failure->fatal)
            add_mark(audit, audit->marks,
                     (struct mark){MARK_ECHO, finding->start, .text = g_strdup(failure->line)});
        if (!finding->dropped && failure->test)
            g_tree_insert(kept, finding->failure, (void *)finding);
    }
    /* A test that fails alike in two runs is listed once, but each run counts it. */
    EACH_FINDING (finding, findings) {
        const struct finding *twin = finding->dropped ? g_tree_lookup(kept, finding->failure) : NULL;
        if (twin)
            mark_failure(audit, twin, finding->start);
    }
    g_tree_unref(kept);
    mark_late_crashes(audit, findings);
}

GPtrArray *audit_finish(struct audit *audit, const struct findings *findings)
{
    prefilter_finish(audit->prefilter);
    while (audit->open_runs->len)
        close_run(audit, 0, INT64_MAX, true);
    g_array_append_vals(audit->marks, audit->noted->data, audit->noted->len);
    GPtrArray *failed_tests = g_ptr_array_new(), *unexplained;
    mark_findings(audit, findings, failed_tests);
    if (audit->overflowed) {
        unexplained = unexplained_list_new();
        unexplained_add(unexplained, "", "more than %d of its lines speak of failures", MAX_MARKS);
    } else {
        unexplained = marks_reckon(audit->marks, failed_tests);
    }
    g_ptr_array_unref(failed_tests);
    return unexplained;
}

void audit_free(struct audit *audit)
{
    if (!audit)
        return;
    prefilter_free(audit->prefilter);
    g_array_set_clear_func(audit->marks, mark_clear);
    g_array_unref(audit->marks);
    g_array_unref(audit->noted);
    g_array_unref(audit->open_runs);
    match_clear(&audit->match);
    g_free(audit);
}
