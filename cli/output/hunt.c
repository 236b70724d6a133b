#include "cli/output/hunt.h"

#include <inttypes.h>

#include "base/duration.h"
#include "cli/output/print.h"
#include "core/label.h"
#include "core/plural.h"
#include "daemon/hunts/wording.h"
#include "daemon/hunts/wording_pauses.h"

enum { MAX_SHOWN_SUSPECTS = 5 };

static void print_commits(const json_t *suspects, bool named)
{
    for (size_t i = 0; i < MIN(json_array_size(suspects), named ? 1 : MAX_SHOWN_SUSPECTS); i++) {
        struct hunt_suspect suspect = hunt_suspect_decode(json_array_get(suspects, i));
        char *share = wording_percent(suspect.probability);
        const char *in = suspect.path;
        if (named)
            print_field("Commit", "%s%s%s\n%s (%s)", suspect.commit, in ? " in " : "", in ? in : "",
                        suspect.subject, suspect.author);
        else
            print_field(i ? "" : "Suspects", "%5s  %.*s%s%s  %s", share, SHORT_LABEL(suspect.commit),
                        in ? " in " : "", in ? in : "", suspect.subject);
        g_free(share);
    }
}

static void print_suspects(const struct hunt_view *view)
{
    enum plan_verdict verdict = view->hunt.verdict;
    bool named = verdict == VERDICT_CULPRIT;
    if (named ? !view->variable
              : verdict == VERDICT_RANGE || verdict == VERDICT_INCONCLUSIVE || verdict == VERDICT_NONE)
        print_commits(view->suspects, named);
    if (hunt_view_has_inner_answer(view))
        print_commits(view->within.suspects, json_array_size(view->within.commits) == 1);
}

static void print_settings(const char *label, const char *name, const json_t *settings)
{
    char *text = wording_list(settings);
    if (*text)
        print_field(label, "%s%s%s", name ? name : "", name ? ": " : "", text);
    g_free(text);
}

static void print_pauses(const struct hunt_view *view)
{
    if (!view->pauses)
        return;
    char *sentence = wording_on_demand(view, NULL), *lines = wording_source_lines(view->pauses);
    print_field("Race", "%s", sentence);
    if (*lines)
        print_field("Lines", "%s", lines);
    g_free(lines);
    g_free(sentence);
}

static void print_proof(const struct hunt_view *view)
{
    json_t *lines = wording_proof(view);
    JSON_EACH (line, lines)
        print_field(line_index ? "" : "Proof", "%s", json_string_value(line));
    json_decref(lines);
    if (!view->proof.commit || json_equal(view->proof.stress, view->stress))
        return;
    char *stress = wording_proof_stress(&view->proof);
    print_field("", "those runs had %s", stress);
    g_free(stress);
}

void print_hunt_heading(const json_t *shown)
{
    struct hunt hunt = hunt_view_decode(shown).hunt;
    print_field("Hunt", "%" PRId64 " (%s) on %s", hunt.id, hunt_goal_names[hunt.goal], hunt.platform);
}

void print_hunt_findings(const json_t *shown)
{
    struct hunt_view view = hunt_view_decode(shown);
    char *verdict = wording_verdict(&view);
    print_field("Verdict", "%s", verdict);
    g_free(verdict);
    if (view.hunt.verdict != VERDICT_NONE && view.hunt.note)
        print_field("", "%s", view.hunt.note);
    print_suspects(&view);
    print_proof(&view);
    print_pauses(&view);
    if (view.reproduced)
        print_settings("Stress", view.scenario, view.stress);
    JSON_EACH (polluter, view.polluters)
        print_field(polluter_index ? "" : "After", "%s", json_string_value(polluter));
    JSON_EACH (workaround, view.workarounds)
        print_settings(workaround_index ? "" : "Avoided by", NULL, workaround);
    if (view.hunt.only_in_parallel)
        print_field("Caution",
                    "it failed only beside other runs: they may share a port or a folder (see HEISEN_SLOT)");
    JSON_EACH (file, view.files)
        print_field(file_index ? "" : "Files", "%s (heisen fetch %" PRId64 ")",
                    json_get_text(file, "name", ""), json_get_int(file, "id", 0));
}

void print_rates(const json_t *rates)
{
    JSON_EACH (item, rates) {
        struct measured_rate rate = measured_rate_decode(item);
        char *text = wording_rate(&rate), *settings = wording_list(rate.stress);
        print_field(item_index ? "" : "Reruns", "%s on %s%s%s%.12s, with %s%s", text, rate.platform,
                    rate.emulated ? " (emulated)" : "", rate.commit ? " at " : "",
                    rate.commit ? rate.commit : "", *settings ? settings : "no stress",
                    rate.neighbours ? ", among other tests" : "");
        g_free(settings);
        g_free(text);
    }
}

void print_command(const char *command)
{
    if (!command)
        return;
    print_to(stdout, INK_DIM, "\nTo reproduce it:\n");
    print("  %s\n", command);
}

static void print_cost(const struct hunt *hunt)
{
    char *time = duration_format(hunt->seconds);
    char *built = g_strdup_printf(" and %" PRId64 " build%s", hunt->builds, plural(hunt->builds));
    print_field("Cost", "%" PRId64 " run%s%s in %s of machine time", hunt->runs, plural(hunt->runs),
                hunt->builds ? built : "", time);
    if (hunt->seconds >= hunt->budget_seconds)
        print_field("", "the budget is spent; --budget gives a larger one");
    g_free(built);
    g_free(time);
}

static void print_other_failures(const json_t *others, bool still_fails, const char *label)
{
    JSON_EACH (item, others) {
        struct other_failure other = other_failure_decode(item);
        if (other.still_fails == still_fails) {
            print_field(label, "%" PRId64 " x %s  %s", other.failures, other.cluster, other.signature);
            label = "";
        }
    }
}

void print_hunt(const json_t *shown)
{
    struct hunt_view view = hunt_view_decode(shown);
    if (view.hunt.cluster_id)
        print_field("Failure", "%s  %s", view.hunt.cluster_id, view.signature ? view.signature : "");
    print_hunt_findings(shown);
    if (json_array_size(view.rates) > 1 || view.hunt.culprit)
        print_rates(view.rates);
    print_other_failures(view.other_failures, true, "Fails as");
    print_other_failures(view.other_failures, false, "Also seen");
    print_cost(&view.hunt);
    print_command(view.command);
}
