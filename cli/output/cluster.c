#include "cli/output/cluster.h"

#include <inttypes.h>
#include <string.h>

#include "base/record.h"
#include "cli/output/hunt.h"
#include "cli/output/print.h"
#include "cli/output/table.h"
#include "core/label.h"
#include "daemon/clusters/quarantines.h"
#include "daemon/hunts/wording.h"

enum { MAX_SHOWN_COUNTS = 5, MAX_SHOWN_HUNTS = 3, MAX_SHOWN_EVENTS = 8 };

/* What the terminal shows of the API's cluster. */
struct shown_cluster {
    const char *id, *project, *state, *signature, *test, *command;
    int64_t failures, nightly_failures, rerun_failures;
    bool infrastructure;
    struct shown_issue {
        const char *url, *state;
    } issue;
    struct shown_commit {
        const char *commit, *subject, *author;
    } culprit;
    struct shown_evidence {
        const char *excerpt, *url;
    } evidence;
    const json_t *ci_rate, *rates, *tests, *arches, *branches, *aliases, *signatures, *similar, *hunts,
        *events;
};

static const struct field issue_fields[] = FIELDS(struct shown_issue, url, state);
static const struct field commit_fields[] = FIELDS(struct shown_commit, commit, subject, author);
static const struct field evidence_fields[] = FIELDS(struct shown_evidence, excerpt, url);
static const struct field cluster_fields[] =
    FIELDS(struct shown_cluster, id, project, state, signature, test, command, failures, nightly_failures,
           rerun_failures, infrastructure, ci_rate, rates, tests, arches, branches, aliases, signatures,
           similar, hunts, events, NESTED(issue, issue_fields), NESTED(culprit, commit_fields),
           NESTED(evidence, evidence_fields));

static struct shown_cluster decode_cluster(const json_t *view)
{
    struct shown_cluster cluster = {"", "", "", "", "", .issue.url = "", .culprit = {NULL, "", ""}};
    record_decode(&cluster, cluster_fields, view);
    return cluster;
}

/* Free with g_free(). */
static char *cell(const json_t *row, const char *key, enum cell_kind kind)
{
    return table_cell(row, &(struct column){key, .kind = kind});
}

static void print_frequency(const struct shown_cluster *cluster, const json_t *view)
{
    char *first = cell(view, "first_seen", CELL_AGE), *last = cell(view, "last_seen", CELL_AGE);
    char *trend = cell(view, "trend", CELL_TREND), *rate = cell(view, "ci_rate", CELL_RATE);
    int64_t nightly = cluster->nightly_failures;
    char *nights = nightly ? g_strdup_printf("%" PRId64 " in nightly runs, ", nightly) : g_strdup("");
    print_field("Failures", "%" PRId64 " in CI, %s%" PRId64 " in reruns; first %s, last %s",
                cluster->failures - nightly, nights, cluster->rerun_failures, first, last);
    if (cluster->failures)
        print_field("30 days", "%s", trend);
    if (cluster->ci_rate)
        print_field("CI", "%s on %s in 30 days, in %s%s", rate,
                    json_get_text(cluster->ci_rate, "platform", "an unknown platform"), cluster->test,
                    json_array_size(cluster->tests) > 1 ? ", which it fails most often" : "");
    g_free(nights);
    g_free(rate);
    g_free(trend);
    g_free(last);
    g_free(first);
}

void print_cluster_summary(const json_t *view)
{
    struct shown_cluster cluster = decode_cluster(view);
    print_field("Cluster", "%s in %s, %s%s", cluster.id, cluster.project, cluster.state,
                cluster.infrastructure ? "; a fault of the infrastructure" : "");
    if (cluster.issue.state)
        print_field("Issue", "%s (%s)", cluster.issue.url, cluster.issue.state);
    char *owners = wording_list(json_object_get(view, "owners"));
    print_field("Owners", "%s", owners);
    g_free(owners);
    struct quarantine quarantine = quarantine_decode(json_object_get(view, "quarantine"));
    if (quarantine.id)
        print_field("Quarantine", "until %s, by %s: %s", quarantine.until, quarantine.by, quarantine.reason);
    if (cluster.culprit.commit)
        print_field("Culprit", *cluster.culprit.author ? "%.*s  %s (%s)" : "%.*s",
                    SHORT_LABEL(cluster.culprit.commit), cluster.culprit.subject, cluster.culprit.author);
    print_frequency(&cluster, view);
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

static void print_fix(const json_t *fix)
{
    if (!json_is_object(fix))
        return;
    GString *where = g_string_new(NULL);
    for (int has_fix = 1; has_fix >= 0; has_fix--) {
        const char *before = has_fix ? "; on " : "; not on ";
        JSON_EACH (row, json_object_get(fix, "branches"))
            if (json_get_bool(row, "has_fix") == has_fix) {
                g_string_append_printf(where, "%s%s", before, json_get_text(row, "branch", ""));
                before = ", ";
            }
    }
    print_field("Fix", "%.12s%s", json_get_text(fix, "commit", ""), where->str);
    g_string_free(where, TRUE);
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

static void print_evidence(const struct shown_evidence *evidence)
{
    if (!evidence->excerpt)
        return;
    print("\n");
    print_field("Evidence", "%s", evidence->excerpt);
    if (evidence->url)
        print_field("From", "%s", evidence->url);
}

void print_cluster(const json_t *view)
{
    struct shown_cluster cluster = decode_cluster(view);
    print_to(stdout, INK_BOLD, "%s\n\n", cluster.signature);
    print_cluster_summary(view);
    print_fix(json_object_get(view, "fix"));
    print_rates(cluster.rates);
    print_counts("Tests", cluster.tests, "name", "\n");
    print_counts("Arches", cluster.arches, "arch", ", ");
    print_counts("Branches", cluster.branches, "branch", ", ");
    char *aliases = wording_list(cluster.aliases);
    print_field("Aliases", "%s", aliases);
    g_free(aliases);
    if (json_array_size(cluster.signatures) > 1)
        print_relatives("Signatures", cluster.signatures, "key", "line");
    print_relatives("Similar", cluster.similar, "id", "signature");
    JSON_EACH (hunt, cluster.hunts) {
        if (hunt_index == MAX_SHOWN_HUNTS) {
            print("\n`heisen hunts --cluster %s` lists more.\n", cluster.id);
            break;
        }
        print("\n");
        print_hunt_heading(hunt);
        print_hunt_findings(hunt);
    }
    print_timeline(cluster.events);
    print_evidence(&cluster.evidence);
    print_command(cluster.command);
}
