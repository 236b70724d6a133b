#include "cli/output/cluster.h"

#include <inttypes.h>
#include <string.h>

#include "cli/output/hunt.h"
#include "cli/output/print.h"
#include "cli/output/table.h"
#include "daemon/hunts/wording.h"

enum { MAX_SHOWN_COUNTS = 5, MAX_SHOWN_HUNTS = 3, MAX_SHOWN_EVENTS = 8 };

/* Free with g_free(). */
static char *cell(const json_t *row, const char *key, enum cell_kind kind)
{
    return table_cell(row, &(struct column){key, .kind = kind});
}

static void print_frequency(const json_t *cluster)
{
    char *first = cell(cluster, "first_seen", CELL_AGE), *last = cell(cluster, "last_seen", CELL_AGE);
    char *trend = cell(cluster, "trend", CELL_TREND), *rate = cell(cluster, "ci_rate", CELL_RATE);
    const json_t *ci = json_object_get(cluster, "ci_rate");
    int64_t nightly = json_get_int(cluster, "nightly_failures", 0);
    char *nights = nightly ? g_strdup_printf("%" PRId64 " in nightly runs, ", nightly) : g_strdup("");
    print_field("Failures", "%" PRId64 " in CI, %s%" PRId64 " in reruns; first %s, last %s",
                json_get_int(cluster, "failures", 0) - nightly, nights,
                json_get_int(cluster, "rerun_failures", 0), first, last);
    if (json_get_bool(cluster, "failures"))
        print_field("30 days", "%s", trend);
    if (json_is_object(ci))
        print_field("CI", "%s on %s in 30 days, in %s%s", rate,
                    json_get_text(ci, "platform", "an unknown platform"), json_get_text(cluster, "test", ""),
                    json_array_size(json_object_get(cluster, "tests")) > 1 ? ", which it fails most often"
                                                                           : "");
    g_free(nights);
    g_free(rate);
    g_free(trend);
    g_free(last);
    g_free(first);
}

void print_cluster_summary(const json_t *cluster)
{
    const json_t *issue = json_object_get(cluster, "issue"), *culprit = json_object_get(cluster, "culprit");
    print_field("Cluster", "%s in %s, %s%s", json_get_text(cluster, "id", ""),
                json_get_text(cluster, "project", ""), json_get_text(cluster, "state", ""),
                json_get_bool(cluster, "infrastructure") ? "; a fault of the infrastructure" : "");
    if (json_is_object(issue))
        print_field("Issue", "%s (%s)", json_get_text(issue, "url", ""), json_get_text(issue, "state", ""));
    if (json_is_object(culprit))
        print_field("Culprit", "%.12s  %s (%s)", json_get_text(culprit, "commit", ""),
                    json_get_text(culprit, "subject", ""), json_get_text(culprit, "author", ""));
    print_frequency(cluster);
}

static void print_counts(const char *label, const json_t *rows, const char *key, const char *separator)
{
    GString *text = g_string_new(NULL);
    size_t shown = 0;
    JSON_EACH (row, rows) {
        int64_t count = json_get_int(row, "failures", 0);
        if (shown++ == MAX_SHOWN_COUNTS) {
            g_string_append_printf(text, "%sand others", separator);
            break;
        }
        g_string_append_printf(text, "%s%s", text->len ? separator : "", json_get_text(row, key, ""));
        if (count)
            g_string_append_printf(text, " (%" PRId64 ")", count);
    }
    if (text->len)
        print_field(label, "%s", text->str);
    g_string_free(text, TRUE);
}

/* Lines of an id, a count and a signature. */
static void print_relatives(const char *label, const json_t *rows, const char *id_key, const char *line_key)
{
    JSON_EACH (row, rows)
        print_field(row_index ? "" : label, "%.10s  %s (%" PRId64 ")", json_get_text(row, id_key, ""),
                    json_get_text(row, line_key, ""), json_get_int(row, "failures", 0));
}

static void print_event(const char *label, const json_t *event)
{
    static const struct {
        const char *key, *before;
    } details[] = {{"from", " "},     {"into", " into "}, {"decision", ": decision "},
                   {"verdict", ": "}, {"note", ": "},     {"url", ": "}};
    const json_t *detail = json_object_get(event, "detail");
    char *kind = g_strdelimit(cell(event, "kind", CELL_TEXT), "-", ' '),
         *age = cell(event, "created_at", CELL_AGE);
    GString *text = g_string_new(kind);
    if (g_str_has_prefix(kind, "hunt "))
        g_string_printf(text, "hunt %" PRId64 "%s", json_get_int(detail, "hunt", 0), kind + strlen("hunt"));
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++) {
        const json_t *value = json_object_get(detail, details[i].key);
        if (json_is_string(value))
            g_string_append_printf(text, "%s%s", details[i].before, json_string_value(value));
        else if (json_is_integer(value))
            g_string_append_printf(text, "%s%" PRId64, details[i].before, (int64_t)json_integer_value(value));
    }
    if (json_get_bool(event, "undoable"))
        g_string_append_printf(text, " (heisen undo %" PRId64 ")", json_get_int(event, "id", 0));
    print_field(label, "%12s  %s", age, text->str);
    g_string_free(text, TRUE);
    g_free(age);
    g_free(kind);
}

static void print_timeline(const json_t *events)
{
    if (json_array_size(events))
        print("\n");
    JSON_EACH (event, events)
        if (event_index < MAX_SHOWN_EVENTS || json_get_bool(event, "undoable"))
            print_event(event_index ? "" : "Timeline", event);
}

static void print_evidence(const json_t *failure)
{
    if (!json_is_object(failure))
        return;
    print("\n");
    print_field("Evidence", "%s", json_get_text(failure, "excerpt", ""));
    if (json_get_text(failure, "url", NULL))
        print_field("From", "%s", json_get_text(failure, "url", ""));
}

void print_cluster(const json_t *cluster)
{
    const json_t *signatures = json_object_get(cluster, "signatures");
    print_to(stdout, INK_BOLD, "%s\n\n", json_get_text(cluster, "signature", ""));
    print_cluster_summary(cluster);
    print_rates(json_object_get(cluster, "rates"));
    print_counts("Tests", json_object_get(cluster, "tests"), "name", "\n");
    print_counts("Arches", json_object_get(cluster, "arches"), "arch", ", ");
    print_counts("Branches", json_object_get(cluster, "branches"), "branch", ", ");
    char *aliases = wording_list(json_object_get(cluster, "aliases"));
    print_field("Aliases", "%s", aliases);
    g_free(aliases);
    if (json_array_size(signatures) > 1)
        print_relatives("Signatures", signatures, "key", "line");
    print_relatives("Similar", json_object_get(cluster, "similar"), "id", "signature");
    JSON_EACH (hunt, json_object_get(cluster, "hunts")) {
        if (hunt_index == MAX_SHOWN_HUNTS) {
            print("\n`heisen hunts --cluster %s` lists more.\n", json_get_text(cluster, "id", ""));
            break;
        }
        print("\n");
        print_hunt_heading(hunt);
        print_hunt_findings(hunt);
    }
    print_timeline(json_object_get(cluster, "events"));
    print_evidence(json_object_get(cluster, "evidence"));
    print_command(json_get_text(cluster, "command", NULL));
}
