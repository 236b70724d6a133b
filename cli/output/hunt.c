#include "cli/output/hunt.h"

#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "cli/output/print.h"
#include "core/plural.h"
#include "daemon/hunts/wording.h"

enum { MAX_SHOWN_SUSPECTS = 5 };

static void print_suspects(const json_t *hunt)
{
    const char *verdict = json_get_text(hunt, "verdict", "inconclusive");
    bool named = strcmp(verdict, "culprit") == 0;
    if (!named && strcmp(verdict, "range") != 0 && strcmp(verdict, "inconclusive") != 0)
        return;
    const json_t *suspects = json_object_get(hunt, "suspects");
    for (size_t i = 0; i < MIN(json_array_size(suspects), named ? 1 : MAX_SHOWN_SUSPECTS); i++) {
        const json_t *suspect = json_array_get(suspects, i);
        char *share = wording_percent(json_get_real(suspect, "probability", 0));
        if (named)
            print_field("Commit", "%s\n%s (%s)", json_get_text(suspect, "commit", ""),
                        json_get_text(suspect, "subject", ""), json_get_text(suspect, "author", ""));
        else
            print_field(i ? "" : "Suspects", "%5s  %.12s  %s", share, json_get_text(suspect, "commit", ""),
                        json_get_text(suspect, "subject", ""));
        g_free(share);
    }
}

static void print_settings(const char *label, const char *name, const json_t *settings)
{
    char *text = wording_list(settings);
    if (*text)
        print_field(label, "%s%s%s", name ? name : "", name ? ": " : "", text);
    g_free(text);
}

void print_hunt_heading(const json_t *hunt)
{
    print_field("Hunt", "%" PRId64 " (%s) on %s", json_get_int(hunt, "id", 0),
                json_get_text(hunt, "goal", ""), json_get_text(hunt, "platform", ""));
}

void print_hunt_findings(const json_t *hunt)
{
    struct hunt_view view = hunt_view_decode(hunt);
    char *verdict = wording_verdict(&view);
    print_field("Verdict", "%s", verdict);
    g_free(verdict);
    if (json_get_text(hunt, "verdict", NULL) && json_get_text(hunt, "note", NULL))
        print_field("", "%s", json_get_text(hunt, "note", ""));
    print_suspects(hunt);
    if (json_get_bool(hunt, "reproduced"))
        print_settings("Stress", json_get_text(hunt, "scenario", NULL), json_object_get(hunt, "stress"));
    JSON_EACH (workaround, json_object_get(hunt, "workarounds"))
        print_settings(workaround_index ? "" : "Avoided by", NULL, workaround);
    if (json_get_bool(hunt, "only_in_parallel"))
        print_field("Caution",
                    "it failed only beside other runs: they may share a port or a folder (see HEISEN_SLOT)");
    JSON_EACH (file, json_object_get(hunt, "files"))
        print_field(file_index ? "" : "Files", "%s (heisen fetch %" PRId64 ")",
                    json_get_text(file, "name", ""), json_get_int(file, "id", 0));
}

void print_rates(const json_t *rates)
{
    JSON_EACH (rate, rates) {
        struct measured_rate measured = measured_rate_decode(rate);
        char *text = wording_rate(&measured);
        char *settings = wording_list(json_object_get(rate, "stress"));
        const char *commit = json_get_text(rate, "commit", NULL);
        print_field(rate_index ? "" : "Reruns", "%s on %s%s%s%.12s, with %s", text,
                    json_get_text(rate, "platform", ""), json_get_bool(rate, "emulated") ? " (emulated)" : "",
                    commit ? " at " : "", commit ? commit : "", *settings ? settings : "no stress");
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

static void print_cost(const json_t *hunt)
{
    double seconds = json_get_real(hunt, "seconds", 0);
    int64_t runs = json_get_int(hunt, "runs", 0), builds = json_get_int(hunt, "builds", 0);
    char *time = duration_format(seconds);
    char *built = g_strdup_printf(" and %" PRId64 " build%s", builds, plural(builds));
    print_field("Cost", "%" PRId64 " run%s%s in %s of machine time", runs, plural(runs), builds ? built : "",
                time);
    if (seconds >= json_get_real(hunt, "budget_seconds", 0))
        print_field("", "the budget is spent; --budget gives a larger one");
    g_free(built);
    g_free(time);
}

static void print_other_failures(const json_t *hunt, bool still_fails, const char *label)
{
    JSON_EACH (other, json_object_get(hunt, "other_failures"))
        if (json_get_bool(other, "still_fails") == still_fails) {
            print_field(label, "%" PRId64 " x %s  %s", json_get_int(other, "failures", 0),
                        json_get_text(other, "cluster", ""), json_get_text(other, "signature", ""));
            label = "";
        }
}

void print_hunt(const json_t *hunt)
{
    if (json_get_text(hunt, "cluster", NULL))
        print_field("Failure", "%s  %s", json_get_text(hunt, "cluster", ""),
                    json_get_text(hunt, "signature", ""));
    print_hunt_findings(hunt);
    if (json_array_size(json_object_get(hunt, "rates")) > 1 || json_get_text(hunt, "culprit", NULL))
        print_rates(json_object_get(hunt, "rates"));
    print_other_failures(hunt, true, "Fails as");
    print_other_failures(hunt, false, "Also seen");
    print_cost(hunt);
    print_command(json_get_text(hunt, "command", NULL));
}
