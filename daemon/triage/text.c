#include "daemon/triage/text.h"

#include <inttypes.h>
#include <string.h>

#include "core/issue/body.h"
#include "core/issue/markdown.h"
#include "daemon/hunts/wording.h"

enum {
    MAX_TITLE_TEST_CHARS = 60,
    MAX_RATES = 12,
    MAX_SUSPECTS = 5,
    MAX_WORKAROUNDS = 5,
    SHORT_COMMIT_DIGITS = 12
};

/* The end of a test's name says most. Free with g_free(). */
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

static const json_t *largest_count(const json_t *facts, const char *kind)
{
    JSON_EACH (count, json_object_get(facts, "counts"))
        if (strcmp(json_get_text(count, "kind", ""), kind) == 0)
            return count;
    return NULL;
}

char *text_title(const json_t *facts)
{
    const char *signature = json_get_text(json_object_get(facts, "example"), "signature", "");
    const json_t *tests = largest_count(facts, "test");
    const char *test = json_get_int(tests, "rivals", 0) == 1 ? json_get_text(tests, "name", "") : "";
    char *name = *test ? short_test_name(test) : g_strdup("");
    char *whole =
        *name && !strstr(signature, name) ? g_strconcat(name, ": ", signature, NULL) : g_strdup(signature);
    char *title = markdown_title(whole);
    g_free(whole);
    g_free(name);
    return title;
}

/* Takes text. */
static void append_own(GString *out, char *text)
{
    g_string_append(out, text);
    g_free(text);
}

/* Nothing if text is NULL or empty. */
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
static void append_circumstances(GString *out, const json_t *failure)
{
    const char *url = json_get_text(failure, "url", NULL),
               *job = json_get_text(failure, "job", url ? "CI" : NULL);
    if (job)
        markdown_link(g_string_append(out, " in "), job, url);
    append_commit(out, " at ", json_get_text(failure, "commit", NULL));
    append_span(out, " on ", json_get_text(failure, "platform", NULL));
    if (json_get_bool(failure, "emulated"))
        g_string_append(out, " (emulated)");
    append_settings(out, " with ", json_object_get(failure, "stress"));
}

void text_opening(GString *out, const json_t *facts, const json_t *breakage)
{
    const json_t *example = json_object_get(facts, "example");
    append_own(out, body_marker(json_get_text(facts, "id", "")));
    append_span(out, "\n\n", json_get_text(example, "signature", ""));
    if (breakage)
        g_string_append_printf(out,
                               "\n\n**Nearly everything failed in one run:** %" PRId64 " of %" PRId64
                               " tests, in %" PRId64
                               " different ways. This was the commonest, and this issue stands for them all.",
                               json_get_int(breakage, "failed", 0), json_get_int(breakage, "tests", 0),
                               json_get_int(breakage, "clusters", 0));
    const char *test = json_get_text(example, "test", NULL);
    append_span(out, "\n\nThe test ", test);
    g_string_append(out, test ? " failed" : "\n\nIt failed");
    append_circumstances(out, example);
    markdown_block(g_string_append(out, ":\n\n"), "text", json_get_text(example, "excerpt", ""));
}

static void append_verdict(GString *out, const json_t *hunt)
{
    struct hunt_view view = hunt_view_decode(hunt);
    char *verdict = wording_verdict(&view);
    *verdict = g_ascii_toupper(*verdict);
    g_string_append_printf(out, "%s.\n", verdict);
    g_free(verdict);
}

static void append_blame(GString *out, const json_t *hunt)
{
    append_verdict(out, hunt);
    const char *verdict = json_get_text(hunt, "verdict", "");
    if (strcmp(verdict, "no-change") == 0)
        return;
    JSON_EACH (suspect, json_object_get(hunt, "suspects"))
        if (suspect_index < (strcmp(verdict, "range") == 0 ? MAX_SUSPECTS : 1)) {
            append_commit(out, "\n- ", json_get_text(suspect, "commit", ""));
            append_span(out, " ", json_get_text(suspect, "subject", NULL));
            append_span(out, " by ", json_get_text(suspect, "author", NULL));
        }
    g_string_append(out, "\n- The rate is estimated at ");
    append_own(out, wording_percent(json_get_real(hunt, "rate_before", 0)));
    g_string_append(out, " before and ");
    append_own(out, wording_percent(json_get_real(hunt, "rate_after", 0)));
    g_string_append_printf(out, " after, from %" PRId64 " runs in a search of %" PRId64 " commits",
                           json_get_int(hunt, "runs", 0), json_get_int(hunt, "searched", 0));
    append_span(out, " on ", json_get_text(hunt, "platform", NULL));
    g_string_append(out, ".\n");
}

static void append_rates(GString *out, const json_t *rates)
{
    JSON_EACH (rate, rates)
        if (rate_index < MAX_RATES) {
            append_own(g_string_append(out, "- "), wording_rate(rate));
            append_circumstances(out, rate);
            g_string_append_c(out, '\n');
        }
}

static void append_recipe(GString *out, const json_t *hunt)
{
    markdown_block(out, "sh", json_get_text(hunt, "command", ""));
    JSON_EACH (workaround, json_object_get(hunt, "workarounds"))
        if (workaround_index < MAX_WORKAROUNDS) {
            append_settings(out, "\nIt does not fail with ", workaround);
            g_string_append(out, ".\n");
        }
    if (json_get_bool(hunt, "only_in_parallel"))
        g_string_append(out, "\nIt failed only beside other runs, which may share a port or a folder.\n");
}

/* A row whose only name is unknown says nothing, and is left out. */
static void append_counts(GString *out, const json_t *facts, const char *kind, const char *label,
                          const char *unknown)
{
    const json_t *largest = largest_count(facts, kind);
    int64_t left = json_get_int(largest, "rivals", 0);
    if (left <= 1 && !json_get_text(largest, "name", NULL))
        return;
    g_string_append_printf(out, "- **%s:**", label);
    JSON_EACH (count, json_object_get(facts, "counts")) {
        if (strcmp(json_get_text(count, "kind", ""), kind) != 0)
            continue;
        g_string_append(out, count == largest ? " " : ", ");
        if (json_get_text(count, "name", NULL))
            markdown_span(out, json_get_text(count, "name", NULL));
        else
            g_string_append(out, unknown);
        g_string_append_printf(out, " (%" PRId64 ")", json_get_int(count, "failures", 0));
        left--;
    }
    if (left > 0)
        g_string_append_printf(out, ", and %" PRId64 " more", left);
    g_string_append_c(out, '\n');
}

static void append_failures(GString *out, const json_t *facts)
{
    const json_t *total = json_object_get(facts, "total");
    int64_t failures = json_get_int(total, "failures", 0);
    const char *first = json_get_text(total, "first_seen", ""), *last = json_get_text(total, "last_seen", "");
    g_string_append_printf(out, "### Failures\n\n%" PRId64 " %s", failures,
                           failures == 1 ? "failure" : "failures");
    if (strcmp(first, last) != 0)
        g_string_append_printf(out, " from %s to %s", first, last);
    else if (*last)
        g_string_append_printf(out, " on %s", last);
    g_string_append(out, ".\n\n");
    append_counts(out, facts, "test", "Test", "unnamed");
    append_counts(out, facts, "branch", "Branch", "unknown");
    append_counts(out, facts, "arch", "Arch", "unknown");
    append_counts(out, facts, "scenario", "Scenario", "no stress");
    JSON_EACH (failure, json_object_get(facts, "latest")) {
        g_string_append_printf(out, "%s  - %s", failure_index ? "" : "- **Latest:**\n",
                               json_get_text(failure, "day", ""));
        append_circumstances(out, failure);
        g_string_append_c(out, '\n');
    }
}

static void append_footer(GString *out, const json_t *facts)
{
    const char *id = json_get_text(facts, "id", ""), *page = json_get_text(facts, "page", NULL);
    g_string_append(out, "\n<sub>heisen keeps this part up to date. More: ");
    if (page) {
        markdown_link(g_string_append(out, "the page of "), id, page);
        g_string_append(out, ", or ");
    }
    g_string_append_printf(out, "`heisen show %s`</sub>\n", id);
}

char *text_section(const json_t *facts)
{
    GString *out = g_string_new(NULL);
    const json_t *blamer = json_object_get(facts, "blamer"),
                 *reproducer = json_object_get(facts, "reproducer");
    if (blamer) {
        append_blame(g_string_append(out, "### Culprit\n\n"), blamer);
        g_string_append_c(out, '\n');
    }
    if (json_array_size(json_object_get(facts, "rates"))) {
        append_rates(g_string_append(out, "### Rates in reruns\n\n"), json_object_get(facts, "rates"));
        g_string_append_c(out, '\n');
    }
    if (reproducer) {
        append_span(g_string_append(out, "### To reproduce it"), " on ",
                    json_get_text(reproducer, "platform", NULL));
        append_recipe(g_string_append(out, "\n\n"), reproducer);
        g_string_append_c(out, '\n');
    }
    append_failures(out, facts);
    append_footer(out, facts);
    return g_string_free(out, FALSE);
}

/* Takes key and text. */
static void add_news(json_t *news, json_t *key, GString *text)
{
    json_array_append_new(news, json_pack("{s:o,s:s}", "key", key, "text", text->str));
    g_string_free(text, TRUE);
}

json_t *text_news(const json_t *facts)
{
    json_t *news = json_array();
    const json_t *blamer = json_object_get(facts, "blamer"),
                 *reproducer = json_object_get(facts, "reproducer");
    const char *blamed = json_string_value(json_array_get(json_object_get(blamer, "commits"), 0));
    if (blamed && strcmp(json_get_text(blamer, "verdict", ""), "no-change") != 0) {
        GString *text = g_string_new("**Culprit found.** ");
        append_blame(text, blamer);
        if (reproducer) {
            append_span(g_string_append(text, "\nTo reproduce it"), " on ",
                        json_get_text(reproducer, "platform", NULL));
            append_recipe(g_string_append(text, ":\n\n"), reproducer);
        }
        add_news(news, json_sprintf("%s-%s", json_get_text(blamer, "verdict", ""), blamed), text);
    }
    if (reproducer) {
        GString *text = g_string_new("**Reproduced**");
        const json_t *best = json_object_get(reproducer, "best");
        if (json_get_bool(best, "unbiased") && json_get_bool(best, "hits"))
            append_own(g_string_append(text, " in "), wording_rate(best));
        append_circumstances(text, reproducer);
        append_recipe(g_string_append(text, ":\n\n"), reproducer);
        add_news(news, json_string("reproduced"), text);
    }
    return news;
}

char *text_came_back(const json_t *failure, const char *fix_commit)
{
    GString *text = g_string_new("**It came back.** ");
    g_string_append(text, json_get_bool(failure, "rerun") ? "A rerun failed" : "It failed");
    append_circumstances(text, failure);
    append_commit(text, ". That commit has what this issue was closed with (up to ", fix_commit);
    return g_string_free(g_string_append(text, ").\n"), FALSE);
}

char *text_verified(const json_t *hunt)
{
    GString *text = g_string_new("**Fix verified** by reruns");
    append_circumstances(text, hunt);
    append_verdict(g_string_append(text, ". "), hunt);
    return g_string_free(text, FALSE);
}

char *text_not_verified(const json_t *hunt)
{
    GString *text = g_string_new("**Fix not verified** by reruns");
    append_circumstances(text, hunt);
    append_verdict(g_string_append(text, ". "), hunt);
    if (json_get_text(hunt, "note", NULL))
        markdown_block(g_string_append_c(text, '\n'), "text", json_get_text(hunt, "note", ""));
    JSON_EACH (other, json_object_get(hunt, "other_failures"))
        if (json_get_bool(other, "still_fails")) {
            append_span(text, "\n- ", json_get_text(other, "signature", ""));
            g_string_append_printf(text, " (%" PRId64 ")\n", json_get_int(other, "failures", 0));
        }
    return g_string_free(
        g_string_append(text, "\nheisen does not count this as fixed until the test runs and passes.\n"),
        FALSE);
}
