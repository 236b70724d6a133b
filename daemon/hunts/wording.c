#include "daemon/hunts/wording.h"

#include <inttypes.h>
#include <math.h>

#include "core/label.h"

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

char *wording_added_stress(const char *profiles)
{
    return g_strconcat("without stress it is too rare for the budget, so heisen added --stress ", profiles,
                       NULL);
}

char *wording_rate(const struct measured_rate *rate)
{
    int64_t runs = rate->hits + rate->passes;
    char *value = wording_percent(rate->rate), *low = wording_percent(rate->low),
         *high = wording_percent(rate->high);
    char *text = rate->hits ? g_strdup_printf("%s (%" PRId64 " of %" PRId64 "; %s to %s)", value, rate->hits,
                                              runs, low, high)
                            : g_strdup_printf("0 of %" PRId64 ", so below %s", runs, high);
    g_free(high);
    g_free(low);
    g_free(value);
    return text;
}

static char *word_unfinished(const struct hunt *hunt)
{
    if (hunt->state == HUNT_FAILED)
        return g_strdup_printf("failed: %s", hunt->note);
    if (hunt->state == HUNT_CANCELLED)
        return g_strdup("cancelled");
    if (hunt->note)
        return g_strdup_printf("%s: %s", hunt->runs ? "waiting" : "not attempted", hunt->note);
    return g_strdup_printf("running: %s", hunt->phase ? hunt->phase : "starting");
}

static bool fails_in_another_form(const struct hunt_view *view)
{
    return other_failure_decode(json_array_get(view->other_failures, 0)).still_fails;
}

/* A commit or a value, or a stretch of them. Free with g_free(). */
static char *word_points(const json_t *labels, const char *path)
{
    size_t count = json_array_size(labels);
    const char *first = count ? json_string_value(json_array_get(labels, 0)) : "",
               *last = count ? json_string_value(json_array_get(labels, count - 1)) : "";
    GString *text = g_string_new(NULL);
    if (count > 1)
        g_string_printf(text, "one of %zu %s from %.*s to ", count, strchr(first, '=') ? "values" : "commits",
                        SHORT_LABEL(first));
    g_string_append_printf(text, "%.*s%s%s", SHORT_LABEL(last), path ? " in " : "", path ? path : "");
    return g_string_free(text, FALSE);
}

static char *word_blame(const struct hunt_view *view, const char *confidence)
{
    const char *how = view->hunt.goal == GOAL_FIX         ? "fixed by"
                      : view->since_added && view->steady ? "failing since the test was added in"
                      : view->since_added                 ? "flaky since the test was added in"
                      : view->exposed                     ? "exposed by"
                                                          : "caused by";
    const char *but = view->hunt.only_in_parallel   ? ", but only beside heisen's other runs"
                      : fails_in_another_form(view) ? ", but the test still fails in another form"
                                                    : "";
    bool has_inner = hunt_view_has_inner_answer(view);
    char *points = word_points(view->commits, has_inner ? NULL : view->within.path);
    char *inner = has_inner ? word_points(view->within.commits, view->within.path) : NULL;
    char *text = g_strdup_printf("%s %s%s%s, with %s confidence%s%s", how, points,
                                 inner ? ", which brings in " : "", inner ? inner : "", confidence, but,
                                 view->hunt.verdict == VERDICT_CULPRIT ? ""
                                 : view->variable                      ? "; untestable values hide which"
                                                                       : "; untestable commits hide which");
    g_free(inner);
    g_free(points);
    return text;
}

static char *word_measurement(const struct hunt_view *view)
{
    const struct measured_rate *best = &view->best;
    if (hunt_fails_at_old_end(view->hunt.goal))
        return g_strdup_printf("not reproduced in %" PRId64 " runs at the bad commit, so no fix can be told",
                               best->runs);
    if (best->others && !best->hits && !best->passes)
        return g_strdup("not reproduced: every run failed in some other way");
    char *rate = wording_rate(best), *high = wording_percent(best->high);
    char *text = view->hunt.verdict == VERDICT_REPRODUCED
                     ? g_strdup_printf("reproduced in %s", rate)
                     : g_strdup_printf("not reproduced in %" PRId64 " runs, so below %s",
                                       best->hits + best->passes, high);
    g_free(high);
    g_free(rate);
    return text;
}

static char *word_finished(const struct hunt_view *view, const char *confidence)
{
    const char *new = view->new ? view->new : "";
    switch (view->hunt.verdict) {
    case VERDICT_CULPRIT:
    case VERDICT_RANGE:
        return word_blame(view, confidence);
    case VERDICT_REPRODUCED:
    case VERDICT_NOT_REPRODUCED:
        return word_measurement(view);
    case VERDICT_NO_CHANGE:
        return g_strdup_printf("no change: the rate did not %s in this range, with %s confidence",
                               view->hunt.goal == GOAL_FIX ? "halve" : "double", confidence);
    case VERDICT_FIXED:
        return g_strdup_printf("fixed at %.12s, with %s confidence", new, confidence);
    case VERDICT_NOT_FIXED:
        return fails_in_another_form(view)
                   ? g_strdup_printf("not fixed at %.12s: the test fails there in another form", new)
                   : g_strdup_printf("not fixed at %.12s, with %s confidence", new, confidence);
    case VERDICT_ONE_HOST:
        return g_strdup_printf("only the host %s shows it, so no commit is blamed",
                               view->only_host ? view->only_host : "");
    case VERDICT_UNTESTABLE:
        return g_strdup("untestable: it does not build, or the test does not run");
    case VERDICT_NONE:
    case VERDICT_INCONCLUSIVE:
        break;
    }
    if (view->remaining && view->searched > 2)
        return g_strdup_printf("inconclusive: %" PRId64 " of %" PRId64 " %s remain", view->remaining,
                               view->searched, view->variable ? "values" : "commits");
    return g_strdup("inconclusive");
}

char *wording_verdict(const struct hunt_view *view)
{
    if (view->hunt.state != HUNT_FINISHED)
        return word_unfinished(&view->hunt);
    char *confidence = wording_percent(MIN(view->hunt.confidence, 0.999));
    char *text = word_finished(view, confidence);
    g_free(confidence);
    return text;
}

static void append_counts(GString *out, const struct hunt_proof *proof, const char *here, const char *before)
{
    g_string_append_printf(out, "%" PRId64 " of %" PRId64 " %s, ", proof->hits, proof->runs, here);
    if (proof->parent_runs == 0)
        g_string_append_printf(out, "and no such test %s, on clean builds", before);
    else
        g_string_append_printf(out, "%" PRId64 " of %" PRId64 " %s, on clean builds, interleaved",
                               proof->parent_hits, proof->parent_runs, before);
}

static void append_trial(GString *out, const struct hunt_proof *proof)
{
    const char *parents = proof->parents > 1 ? "at its parents" : "at its parent";
    append_counts(out, proof, "here", strchr(proof->commit, '=') ? "with the value before" : parents);
}

json_t *wording_proof(const struct hunt_view *view)
{
    json_t *lines = json_array();
    if (!view->proof.commit)
        return lines;
    GString *line = g_string_new(NULL);
    if (view->hunt.verdict == VERDICT_RANGE)
        append_counts(line, &view->proof, "at the last of them", "before the first");
    else
        append_trial(line, &view->proof);
    if (view->steady)
        g_string_append(line, "; it failed every time");
    json_array_append_new(lines, json_string(line->str));
    if (hunt_view_has_inner_answer(view) && view->within.proof.commit) {
        g_string_printf(line, "inside the submodule, at %.12s: ", view->within.proof.commit);
        append_trial(line, &view->within.proof);
        json_array_append_new(lines, json_string(line->str));
    }
    if (view->other_change.commit) {
        g_string_printf(line, "the rate also rose at %.*s: ", SHORT_LABEL(view->other_change.commit));
        append_trial(line, &view->other_change);
        json_array_append_new(lines, json_string(line->str));
    }
    if (view->contradicted_at)
        json_array_append_new(
            lines,
            json_sprintf(
                view->hunt.goal == GOAL_FIX
                    ? "but CI has seen it since, at %.12s, so the fix is not whole"
                    : "CI had seen it before, at %.12s or earlier, so this commit only made it likelier, or brought it back",
                view->contradicted_at));
    g_string_free(line, TRUE);
    return lines;
}

char *wording_proof_stress(const struct hunt_proof *proof)
{
    if (!proof->stress)
        return g_strdup_printf("%s and random seeds", proof->scenario);
    return json_array_size(proof->stress) ? wording_list(proof->stress) : g_strdup("no stress");
}
