#include "daemon/hunts/wording.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/record.h"
#include "daemon/hunts/hunts.h"

char *wording_percent(double share)
{
    double percent = 100 * share;
    if (percent > 99 && percent < 100)
        return g_strdup_printf("%.1f%%", floor(percent * 10) / 10);
    return percent >= 10 ? g_strdup_printf("%.0f%%", percent) : g_strdup_printf("%.2g%%", percent);
}

char *wording_list(const json_t *strings)
{
    char **words = json_to_strv(strings);
    char *text = g_strjoinv(" ", words);
    g_strfreev(words);
    return text;
}

char *wording_rate(const json_t *rate)
{
    const json_t *interval = json_object_get(rate, "interval");
    int64_t hits = json_get_int(rate, "hits", 0), runs = hits + json_get_int(rate, "passes", 0);
    char *value = wording_percent(json_get_real(rate, "rate", 0));
    char *low = wording_percent(json_number_value(json_array_get(interval, 0)));
    char *high = wording_percent(json_number_value(json_array_get(interval, 1)));
    char *text =
        hits ? g_strdup_printf("%s (%" PRId64 " of %" PRId64 "; %s to %s)", value, hits, runs, low, high)
             : g_strdup_printf("0 of %" PRId64 ", so below %s", runs, high);
    g_free(high);
    g_free(low);
    g_free(value);
    return text;
}

static bool is(const json_t *hunt, const char *key, const char *value)
{
    return strcmp(json_get_text(hunt, key, ""), value) == 0;
}

static char *word_unfinished(const json_t *hunt)
{
    const char *note = json_get_text(hunt, "note", NULL);
    if (is(hunt, "state", "failed"))
        return g_strdup_printf("failed: %s", note);
    if (is(hunt, "state", "cancelled"))
        return g_strdup("cancelled");
    if (note)
        return g_strdup_printf("%s: %s", json_get_bool(hunt, "runs") ? "waiting" : "not attempted", note);
    return g_strdup_printf("running: %s", json_get_text(hunt, "phase", "starting"));
}

static bool fails_in_another_form(const json_t *hunt)
{
    return json_get_bool(json_array_get(json_object_get(hunt, "other_failures"), 0), "still_fails");
}

static char *word_blame(const json_t *hunt, const char *confidence)
{
    const json_t *commits = json_object_get(hunt, "commits");
    const char *how = is(hunt, "goal", "fix")              ? "fixed by"
                      : json_get_bool(hunt, "since_added") ? "flaky since the test was added in"
                      : json_get_bool(hunt, "exposed")     ? "exposed by"
                                                           : "caused by";
    const char *but = json_get_bool(hunt, "only_in_parallel") ? ", but only beside heisen's other runs"
                      : fails_in_another_form(hunt)           ? ", but the test still fails in another form"
                                                              : "";
    const char *first = json_string_value(json_array_get(commits, 0));
    if (is(hunt, "verdict", "culprit"))
        return g_strdup_printf("%s %.12s, with %s confidence%s", how, first, confidence, but);
    return g_strdup_printf(
        "%s one of %zu commits from %.12s to %.12s, with %s confidence%s; untestable commits hide which", how,
        json_array_size(commits), first,
        json_string_value(json_array_get(commits, json_array_size(commits) - 1)), confidence, but);
}

static char *word_measurement(const json_t *hunt)
{
    const json_t *best = json_object_get(hunt, "best");
    if (hunt_fails_at_old_end(enum_parse(hunt_goal_names, json_get_text(hunt, "goal", ""))))
        return g_strdup_printf("not reproduced in %" PRId64 " runs at the bad commit, so no fix can be told",
                               json_get_int(best, "runs", 0));
    if (json_get_bool(best, "others") && !json_get_bool(best, "hits") && !json_get_bool(best, "passes"))
        return g_strdup("not reproduced: every run failed in some other way");
    char *rate = wording_rate(best);
    char *high = wording_percent(json_number_value(json_array_get(json_object_get(best, "interval"), 1)));
    char *text = is(hunt, "verdict", "reproduced")
                     ? g_strdup_printf("reproduced in %s", rate)
                     : g_strdup_printf("not reproduced in %" PRId64 " runs, so below %s",
                                       json_get_int(best, "hits", 0) + json_get_int(best, "passes", 0), high);
    g_free(high);
    g_free(rate);
    return text;
}

static char *word_finished(const json_t *hunt, const char *confidence)
{
    if (is(hunt, "verdict", "not-fixed") && fails_in_another_form(hunt))
        return g_strdup_printf("not fixed at %.12s: the test fails there in another form",
                               json_get_text(hunt, "new", ""));
    if (is(hunt, "verdict", "culprit") || is(hunt, "verdict", "range"))
        return word_blame(hunt, confidence);
    if (is(hunt, "verdict", "reproduced") || is(hunt, "verdict", "not-reproduced"))
        return word_measurement(hunt);
    if (is(hunt, "verdict", "no-change"))
        return g_strdup_printf("no change: the rate did not %s in this range, with %s confidence",
                               is(hunt, "goal", "fix") ? "halve" : "double", confidence);
    if (is(hunt, "verdict", "fixed") || is(hunt, "verdict", "not-fixed"))
        return g_strdup_printf("%s at %.12s, with %s confidence",
                               is(hunt, "verdict", "fixed") ? "fixed" : "not fixed",
                               json_get_text(hunt, "new", ""), confidence);
    if (is(hunt, "verdict", "one-host"))
        return g_strdup_printf("only the host %s shows it, so no commit is blamed",
                               json_get_text(hunt, "only_host", ""));
    if (is(hunt, "verdict", "untestable"))
        return g_strdup("untestable: it does not build, or the test does not run");
    if (json_get_int(hunt, "remaining", 0) && json_get_int(hunt, "searched", 0) > 2)
        return g_strdup_printf("inconclusive: %" PRId64 " of %" PRId64 " commits remain",
                               json_get_int(hunt, "remaining", 0), json_get_int(hunt, "searched", 0));
    return g_strdup("inconclusive");
}

char *wording_verdict(const json_t *hunt)
{
    if (!is(hunt, "state", "finished"))
        return word_unfinished(hunt);
    char *confidence = wording_percent(MIN(json_get_real(hunt, "confidence", 0), 0.999));
    char *text = word_finished(hunt, confidence);
    g_free(confidence);
    return text;
}
