#include "daemon/triage/text.h"

#include <inttypes.h>
#include <string.h>

#include "core/issue/body.h"
#include "core/issue/markdown.h"
#include "daemon/hunts/wording.h"
#include "daemon/hunts/wording_pauses.h"

enum {
    MAX_TITLE_TEST_CHARS = 60,
    MAX_RATES = 12,
    MAX_SUSPECTS = 5,
    MAX_WORKAROUNDS = 5,
    MAX_POLLUTERS = 8,
    SHORT_COMMIT_DIGITS = 12
};

/* Keeps the end of a long name, which says the most. Free with g_free(). */
static char *short_test_name(const char *test)
{
    char *name = g_strndup(test, strcspn(test + 1, "([") + 1);
    const char *start = name;
    for (const char *next; g_utf8_strlen(start, -1) > MAX_TITLE_TEST_CHARS &&
                           (next = strpbrk(start, "./\\:")) && strpbrk(next + 1, "./\\:");)
        start = next + strspn(next, "./\\:");
    char *cut = g_utf8_substring(start, 0, MIN(g_utf8_strlen(start, -1), MAX_TITLE_TEST_CHARS));
    g_free(name);
    return g_strchomp(cut);
}

static const struct failure_count *largest_count(const struct facts *facts, enum count_kind kind)
{
    ARRAY_EACH (const struct failure_count, count, facts->counts)
        if (count->kind == kind)
            return count;
    return NULL;
}

char *text_title(const struct facts *facts)
{
    const char *signature = facts->example.signature;
    const struct failure_count *tests = largest_count(facts, COUNT_TEST);
    const char *test = tests && tests->names == 1 && tests->name ? tests->name : "";
    char *name = *test ? short_test_name(test) : g_strdup("");
    char *whole =
        *name && !strstr(signature, name) ? g_strconcat(name, ": ", signature, NULL) : g_strdup(signature);
    char *title = markdown_title(whole);
    g_free(whole);
    g_free(name);
    return title;
}

static void append_and_free(GString *out, char *text)
{
    g_string_append(out, text);
    g_free(text);
}

/* Appends nothing if text is NULL or empty. */
static void append_span(GString *out, const char *before, const char *text)
{
    if (text && *text)
        markdown_span(g_string_append(out, before), text);
}

static void append_commit(GString *out, const char *before, const char *commit)
{
    if (commit && strspn(commit, "0123456789abcdef") >= SHORT_COMMIT_DIGITS)
        g_string_append_printf(out, "%s%.*s", before, SHORT_COMMIT_DIGITS, commit);
    else
        append_span(out, before, commit);
}

static void append_settings(GString *out, const char *before, const json_t *settings)
{
    char *text = wording_list(settings);
    append_span(out, before, text);
    g_free(text);
}

/* " in JOB at COMMIT on PLATFORM with SETTINGS", as far as they are known. */
static void append_context(GString *out, const struct run_context *run)
{
    if (run->job || run->url)
        markdown_link(g_string_append(out, " in "), run->job ? run->job : "CI", run->url);
    append_commit(out, " at ", run->commit);
    append_span(out, " on ", run->platform);
    if (run->emulated)
        g_string_append(out, " (emulated)");
    append_settings(out, " with ", run->stress);
}

static void append_hunt_context(GString *out, const struct hunt_view *view)
{
    append_context(out,
                   &(struct run_context){.platform = view->hunt.platform, view->stress, view->hunt.emulated});
}

void text_opening(GString *out, const struct facts *facts, struct breakage breakage)
{
    const struct typical_failure *example = &facts->example;
    append_and_free(out, body_marker(facts->id));
    append_span(out, "\n\n", example->signature);
    if (breakage.clusters)
        g_string_append_printf(out,
                               "\n\n**Nearly everything failed in one run:** %" PRId64 " of %" PRId64
                               " tests, in %" PRId64
                               " different ways. This was the commonest, and this issue stands for them all.",
                               breakage.failed, breakage.tests, breakage.clusters);
    append_span(out, "\n\nThe test ", example->test);
    g_string_append(out, example->test ? " failed" : "\n\nIt failed");
    append_context(out, &example->context);
    markdown_block(g_string_append(out, ":\n\n"), "text", example->excerpt);
}

static void append_verdict(GString *out, const struct hunt_view *view)
{
    size_t start = out->len;
    g_string_append_printf(out, "%s.\n", view->summary);
    out->str[start] = g_ascii_toupper(out->str[start]);
}

static void append_suspects(GString *out, const json_t *suspects, const json_t *commits)
{
    JSON_EACH (item, suspects)
        if (item_index < (json_array_size(commits) > 1 ? MAX_SUSPECTS : 1)) {
            struct hunt_suspect suspect = hunt_suspect_decode(item);
            append_commit(out, "\n- ", suspect.commit);
            append_span(out, " in ", suspect.path);
            append_span(out, " ", suspect.subject);
            append_span(out, " by ", suspect.author);
        }
}

static void append_blame(GString *out, const struct hunt_view *view)
{
    append_verdict(out, view);
    if (view->hunt.verdict == VERDICT_NO_CHANGE) {
        if (view->hunt.note)
            markdown_block(g_string_append_c(out, '\n'), "text", view->hunt.note);
        return;
    }
    if (!view->variable)
        append_suspects(out, view->suspects, view->commits);
    if (hunt_view_has_inner_answer(view))
        append_suspects(out, view->within.suspects, view->within.commits);
    json_t *proof = wording_proof(view);
    JSON_EACH (line, proof)
        g_string_append_printf(out, "\n- %s: %s.", line_index ? "Note" : "Proof", json_string_value(line));
    json_decref(proof);
    g_string_append(out, "\n- The rate is estimated at ");
    append_and_free(out, wording_percent(view->rate_before));
    g_string_append(out, " before and ");
    append_and_free(out, wording_percent(view->rate_after));
    g_string_append_printf(out, " after, from %" PRId64 " runs in a search of %" PRId64 " %s",
                           view->hunt.runs, view->searched, view->variable ? "values" : "commits");
    append_span(out, " on ", view->hunt.platform);
    char *stress = view->proof.commit ? wording_proof_stress(&view->proof) : NULL;
    append_span(out, ", with ", stress);
    g_free(stress);
    g_string_append(out, ".\n");
    if (view->hunt.note)
        markdown_block(g_string_append_c(out, '\n'), "text", view->hunt.note);
}

static void append_rates(GString *out, const json_t *rates)
{
    JSON_EACH (item, rates)
        if (item_index < MAX_RATES) {
            struct measured_rate rate = measured_rate_decode(item);
            append_and_free(g_string_append(out, "- "), wording_rate(&rate));
            append_context(
                out, &(struct run_context){.commit = rate.commit, rate.platform, rate.stress, rate.emulated});
            g_string_append(out, rate.neighbours ? ", among other tests\n" : "\n");
        }
}

static void append_order(GString *out, const struct hunt_view *view)
{
    size_t count = json_array_size(view->polluters);
    if (count == 0 && json_get_bool(view->variant, "neighbours"))
        g_string_append(out, "\nIt fails among other tests, and seldom or never alone.\n");
    if (count == 0)
        return;
    g_string_append(out, "\nIt depends on the order of the tests, and fails after");
    JSON_EACH (name, view->polluters)
        if (name_index < MAX_POLLUTERS)
            append_span(out, name_index ? ", then " : " ", json_string_value(name));
    if (count > MAX_POLLUTERS)
        g_string_append_printf(out, ", and %zu more", count - MAX_POLLUTERS);
    g_string_append(out, ".\n");
}

static void append_pauses(GString *out, const struct hunt_view *view)
{
    if (!view->pauses)
        return;
    append_and_free(g_string_append(out, "\nIt "), wording_on_demand(view, markdown_span));
    char *lines = wording_source_lines(view->pauses);
    g_string_append(out, *lines ? ":\n\n" : ".\n");
    if (*lines)
        markdown_block(out, "text", lines);
    g_free(lines);
}

static void append_recipe(GString *out, const struct hunt_view *view)
{
    markdown_block(out, "sh", view->command);
    append_pauses(out, view);
    append_order(out, view);
    JSON_EACH (workaround, view->workarounds)
        if (workaround_index < MAX_WORKAROUNDS) {
            append_settings(out, "\nIt does not fail with ", workaround);
            g_string_append(out, ".\n");
        }
    if (view->hunt.only_in_parallel)
        g_string_append(out, "\nIt failed only beside other runs, which may share a port or a folder.\n");
}

/* A line whose only name is unknown says nothing, and is left out. */
static void append_counts(GString *out, const struct facts *facts, enum count_kind kind, const char *label,
                          const char *unknown)
{
    const struct failure_count *largest = largest_count(facts, kind);
    if (!largest || (largest->names == 1 && !largest->name))
        return;
    int64_t left = largest->names;
    g_string_append_printf(out, "- **%s:**", label);
    ARRAY_EACH (const struct failure_count, count, facts->counts) {
        if (count->kind != kind)
            continue;
        g_string_append(out, count == largest ? " " : ", ");
        if (count->name)
            markdown_span(out, count->name);
        else
            g_string_append(out, unknown);
        g_string_append_printf(out, " (%" PRId64 ")", count->failures);
        left--;
    }
    if (left > 0)
        g_string_append_printf(out, ", and %" PRId64 " more", left);
    g_string_append_c(out, '\n');
}

static void append_failures(GString *out, const struct facts *facts)
{
    g_string_append_printf(out, "### Failures\n\n%" PRId64 " %s", facts->failures,
                           facts->failures == 1 ? "failure" : "failures");
    if (g_strcmp0(facts->first_day, facts->last_day) != 0)
        g_string_append_printf(out, " from %s to %s", facts->first_day, facts->last_day);
    else if (facts->last_day)
        g_string_append_printf(out, " on %s", facts->last_day);
    g_string_append(out, ".\n\n");
    append_counts(out, facts, COUNT_TEST, "Test", "unnamed");
    append_counts(out, facts, COUNT_BRANCH, "Branch", "unknown");
    append_counts(out, facts, COUNT_ARCH, "Arch", "unknown");
    append_counts(out, facts, COUNT_SCENARIO, "Scenario", "no stress");
    if (facts->latest->len)
        g_string_append(out, "- **Latest:**\n");
    ARRAY_EACH (const struct recent_failure, failure, facts->latest) {
        g_string_append_printf(out, "  - %s", failure->day);
        append_context(out, &failure->context);
        g_string_append_c(out, '\n');
    }
}

static void append_footer(GString *out, const struct facts *facts)
{
    g_string_append(out, "\n<sub>heisen keeps this part up to date. More: ");
    if (facts->page) {
        markdown_link(g_string_append(out, "the page of "), facts->id, facts->page);
        g_string_append(out, ", or ");
    }
    g_string_append_printf(out, "`heisen show %s`</sub>\n", facts->id);
}

char *text_section(const struct facts *facts)
{
    GString *out = g_string_new(NULL);
    const struct hunt_view *blamer = &facts->blamer, *reproducer = &facts->reproducer;
    if (blamer->hunt.id) {
        append_blame(g_string_append(out, "### Culprit\n\n"), blamer);
        g_string_append_c(out, '\n');
    }
    if (json_array_size(facts->rates)) {
        append_rates(g_string_append(out, "### Rates in reruns\n\n"), facts->rates);
        g_string_append_c(out, '\n');
    }
    if (reproducer->hunt.id) {
        append_span(g_string_append(out, "### To reproduce it"), " on ", reproducer->hunt.platform);
        append_recipe(g_string_append(out, "\n\n"), reproducer);
        g_string_append_c(out, '\n');
    }
    append_failures(out, facts);
    append_footer(out, facts);
    return g_string_free(out, FALSE);
}

static void clear_news(void *data)
{
    struct news *news = data;
    g_free(news->key);
    g_free(news->text);
}

/* Takes key and text. */
static void add_news(GArray *news, char *key, GString *text)
{
    g_array_append_vals(news, &(struct news){key, g_string_free(text, FALSE)}, 1);
}

GArray *text_news(const struct facts *facts)
{
    GArray *news = g_array_new(FALSE, FALSE, sizeof(struct news));
    g_array_set_clear_func(news, clear_news);
    const struct hunt_view *blamer = &facts->blamer, *reproducer = &facts->reproducer;
    const char *blamed = json_string_value(json_array_get(blamer->commits, 0));
    if (blamed && blamer->hunt.verdict != VERDICT_NO_CHANGE) {
        GString *text = g_string_new("**Culprit found.** ");
        append_blame(text, blamer);
        if (reproducer->hunt.id) {
            append_span(g_string_append(text, "\nTo reproduce it"), " on ", reproducer->hunt.platform);
            append_recipe(g_string_append(text, ":\n\n"), reproducer);
        }
        add_news(news, g_strdup_printf("%s-%s", hunt_verdict_names[blamer->hunt.verdict], blamed), text);
    }
    if (reproducer->hunt.id) {
        GString *text = g_string_new("**Reproduced**");
        if (reproducer->best.unbiased && reproducer->best.hits)
            append_and_free(g_string_append(text, " in "), wording_rate(&reproducer->best));
        append_hunt_context(text, reproducer);
        append_recipe(g_string_append(text, ":\n\n"), reproducer);
        add_news(news, g_strdup("reproduced"), text);
    }
    return news;
}

void text_owners(GString *out, const json_t *owners, const char *path)
{
    append_span(out, "\nBy CODEOWNERS, ", path);
    append_and_free(g_string_append(out, " belongs to "), wording_list(owners));
    g_string_append_c(out, '\n');
}

void text_author(GString *out, const char *login, const char *culprit)
{
    g_string_append_printf(out, "\n@%s, you are the author of", login);
    append_commit(out, " ", culprit);
    g_string_append(out, ", which reruns have shown to be the culprit.\n");
}

char *text_hunt_ended(const struct hunt_view *view)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "**Hunt %" PRId64 " has ended**", view->hunt.id);
    append_commit(text, " at ", view->new);
    append_hunt_context(text, view);
    append_verdict(g_string_append(text, ". "), view);
    if (view->hunt.note)
        markdown_block(g_string_append_c(text, '\n'), "text", view->hunt.note);
    return g_string_free(text, FALSE);
}

char *text_came_back(const struct run_context *failure, bool is_rerun, const char *fix_commit)
{
    GString *text = g_string_new("**It came back.** ");
    g_string_append(text, is_rerun ? "A rerun failed" : "It failed");
    append_context(text, failure);
    append_commit(text, ". That commit has what this issue was closed with (up to ", fix_commit);
    return g_string_free(g_string_append(text, ").\n"), FALSE);
}

char *text_verified(const struct hunt_view *view)
{
    GString *text = g_string_new("**Fix verified** by reruns");
    append_hunt_context(text, view);
    append_verdict(g_string_append(text, ". "), view);
    return g_string_free(text, FALSE);
}

char *text_not_verified(const struct hunt_view *view)
{
    GString *text = g_string_new("**Fix not verified** by reruns");
    append_hunt_context(text, view);
    append_verdict(g_string_append(text, ". "), view);
    if (view->hunt.note)
        markdown_block(g_string_append_c(text, '\n'), "text", view->hunt.note);
    JSON_EACH (item, view->other_failures) {
        struct other_failure other = other_failure_decode(item);
        if (other.still_fails) {
            append_span(text, "\n- ", other.signature);
            g_string_append_printf(text, " (%" PRId64 ")\n", other.failures);
        }
    }
    return g_string_free(
        g_string_append(text, "\nheisen does not count this as fixed until the test runs and passes.\n"),
        FALSE);
}
