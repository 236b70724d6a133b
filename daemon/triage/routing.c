#include "daemon/triage/routing.h"

#include <string.h>

#include "base/log.h"
#include "core/issue/codeowners.h"
#include "daemon/triage/text.h"

enum { MAX_OWNERS = 10, MAX_TRIES = 3 };

const struct field routing_fields[] = FIELDS(struct routing, labels, assignees, owners, OPTIONAL(file));

static bool matches_any(const char *pattern, const json_t *texts)
{
    JSON_EACH (text, texts)
        if (pattern_allows(pattern, json_string_value(text)))
            return true;
    return !pattern;
}

static json_t *paths_of(const struct checkout *checkout, const struct typical_failure *example)
{
    return checkout_paths(
        checkout, &(struct source_place){example->files, example->excerpt, example->test, example->package});
}

static bool file_matches(const char *pattern, const struct checkout *checkout,
                         const struct typical_failure *example)
{
    if (matches_any(pattern, example->files))
        return true;
    json_t *named = paths_of(NULL, example), *found = paths_of(checkout, example);
    bool matches = matches_any(pattern, named) || matches_any(pattern, found);
    json_decref(found);
    json_decref(named);
    return matches;
}

bool routing_rule_matches(const struct triage_match *match, const struct checkout *checkout,
                          const struct typical_failure *example, const json_t *more_stress)
{
    return pattern_allows(match->signature, example->signature) &&
           pattern_allows(match->test, example->test) && pattern_allows(match->job, example->context.job) &&
           pattern_allows(match->platform, example->context.platform) &&
           (matches_any(match->stress, example->context.stress) || matches_any(match->stress, more_stress)) &&
           file_matches(match->file, checkout, example);
}

static void add_name(json_t *names, const char *name)
{
    if (!json_has_text(names, name))
        json_array_append_new(names, json_string(name));
}

static void add_names(json_t *names, const json_t *more)
{
    JSON_EACH (name, more)
        add_name(names, json_string_value(name));
}

static bool says_flaky(const char *label)
{
    return g_regex_match_simple("\\bflak[ey]", label, G_REGEX_CASELESS, 0);
}

/* A failure that only stress makes certain is still a flake in CI. */
static bool is_steady(const struct hunt_view *blamer)
{
    return blamer->steady && blamer->proof.stress && !json_array_size(blamer->proof.stress);
}

static void add_labels(json_t *labels, const json_t *more, const struct sync *sync, const struct facts *facts)
{
    JSON_EACH (item, more) {
        const char *label = json_string_value(item);
        add_name(labels,
                 is_steady(&facts->blamer) && says_flaky(label) ? sync->settings->steady_label : label);
    }
}

/* The first of the failure's files that has owners decides. */
static void add_owners(struct routing *routing, const struct checkout *checkout,
                       const struct typical_failure *example)
{
    json_t *paths = paths_of(checkout, example);
    JSON_EACH (path, paths) {
        json_t *owners = routing->file ? NULL : checkout_owners(checkout, json_string_value(path));
        JSON_EACH (owner, owners)
            if (owner_index < MAX_OWNERS)
                json_array_append(routing->owners, owner);
        if (json_array_size(owners))
            routing->file = json_incref(path);
        json_decref(owners);
    }
    json_decref(paths);
}

struct routing routing_choose(const struct sync *sync, const struct facts *facts)
{
    struct routing routing = {json_array(), json_array(), json_array()};
    add_labels(routing.labels, sync->settings->labels, sync, facts);
    add_names(routing.assignees, sync->settings->assignees);
    ARRAY_EACH (const struct triage_rule, rule, sync->settings->rules)
        if (routing_rule_matches(&rule->match, sync->checkout, &facts->example, facts->reproducer.stress)) {
            add_labels(routing.labels, rule->labels, sync, facts);
            add_names(routing.assignees, rule->assignees);
        }
    add_owners(&routing, sync->checkout, &facts->example);
    return routing;
}

void routing_clear(struct routing *routing)
{
    json_decref(routing->labels);
    json_decref(routing->assignees);
    json_decref(routing->owners);
    json_decref(routing->file);
}

static json_t *without(const json_t *names, const json_t *others)
{
    json_t *rest = json_array();
    JSON_EACH (name, names)
        if (!json_has_text(others, json_string_value(name)))
            json_array_append(rest, name);
    return rest;
}

/* A label or a person that the tracker refuses must not hold up the news. */
static int unless_refused(int rc, const struct error *err)
{
    if (rc < 0 && err->code != ERR_TRANSIENT)
        log_line(LOG_WARNING, "triage: going on without a label, an assignee or an author: %s", err->message);
    return rc < 0 && err->code == ERR_TRANSIENT ? -1 : 0;
}

/* Only the labels that say whether it is flaky are ever taken off. now->labels becomes all that the issue was given. */
static int update_labels(struct routing *now, const struct routing *given, struct sync *sync,
                         const struct issue *row, struct error *err)
{
    const char *steady = sync->settings->steady_label;
    bool turned = json_has_text(now->labels, steady) != json_has_text(given->labels, steady);
    json_t *added = without(now->labels, given->labels), *stale = without(given->labels, now->labels);
    int rc = json_array_size(added)
                 ? unless_refused(tracker_add_labels(sync->tracker, row->number, added, err), err)
                 : 0;
    JSON_EACH (item, stale) {
        const char *label = json_string_value(item);
        if (!turned || !(says_flaky(label) || strcmp(label, steady) == 0))
            add_name(now->labels, label);
        else if (rc == 0)
            rc = unless_refused(tracker_remove_label(sync->tracker, row->number, label, err), err);
    }
    json_decref(stale);
    json_decref(added);
    return rc;
}

/* One at a time, so that an owner who has left costs no other the issue. A team can only be mentioned. */
static int update_assignees(struct routing *now, const struct routing *given, struct sync *sync,
                            const struct issue *row, struct error *err)
{
    JSON_EACH (owner, now->owners)
        if (codeowners_is_login(json_string_value(owner) + 1))
            add_name(now->assignees, json_string_value(owner) + 1);
    json_t *added = without(now->assignees, given->assignees);
    int rc = 0;
    JSON_EACH (login, added)
        if (rc == 0)
            rc = unless_refused(
                sync->tracker->ops->assign(sync->tracker, row->number, json_string_value(login), err), err);
    add_names(now->assignees, given->assignees);
    json_decref(added);
    return rc;
}

/* Only a proof is worth a person's time. The tracker knows whose account a commit's address is. */
static int tell_author(json_t *routed, GString *mentions, struct sync *sync, const struct hunt_view *blamer,
                       struct error *err)
{
    const char *commit = blamer->hunt.verdict == VERDICT_CULPRIT ? blamer->proof.commit : NULL;
    if (!commit || g_strcmp0(commit, json_get_text(routed, "culprit", NULL)) == 0)
        return 0;
    char *login = NULL;
    int rc = unless_refused(sync->tracker->ops->author(&login, sync->tracker, commit, err), err);
    if (login && codeowners_is_login(login))
        text_author(mentions, login, commit);
    json_object_set_new(routed, "culprit", json_string(commit));
    g_free(login);
    return rc;
}

static int route_again(json_t *routed, GString *mentions, struct sync *sync, const struct issue *row,
                       const struct facts *facts, struct error *err)
{
    /* An issue from before this was recorded has had the project's own labels and assignees. */
    struct routing given = {(json_t *)sync->settings->labels, (json_t *)sync->settings->assignees};
    record_decode(&given, routing_fields, routed);
    sync_read_checkout(sync);
    struct routing now = routing_choose(sync, facts);
    json_t *untold = without(now.owners, given.owners);
    int rc =
        update_labels(&now, &given, sync, row, err) < 0 ? -1 : update_assignees(&now, &given, sync, row, err);
    if (json_array_size(untold))
        text_owners(mentions, untold, json_string_value(now.file));
    /* Another failure may be quoted today, but those who were told stay its owners. */
    add_names(now.owners, given.owners);
    json_object_update_new(routed, record_encode(&now, routing_fields));
    json_decref(untold);
    routing_clear(&now);
    return rc;
}

/* A request that the tracker keeps failing on would hold up every round, so it is left for the next event. */
int routing_update(json_t **routed, GString *mentions, struct sync *sync, const struct issue *row,
                   const struct facts *facts, bool has_news, struct error *err)
{
    struct db_result *rows;
    json_t *stored = NULL;
    int rc = sync_query(&rows, sync, err, "SELECT routed FROM issues WHERE id = ?", row->id);
    db_next(rows, &stored);
    *routed = stored ? json_copy(stored) : has_news ? json_object() : NULL;
    int64_t tries = json_get_int(stored, "failed_tries", 0);
    json_object_del(*routed, "failed_tries");
    if (rc == 0 && *routed && tries < MAX_TRIES &&
        ((row->origin == ISSUE_FILED && route_again(*routed, mentions, sync, row, facts, err) < 0) ||
         tell_author(*routed, mentions, sync, &facts->blamer, err) < 0)) {
        json_t *counted = stored ? json_copy(stored) : json_object();
        json_object_set_new(counted, "failed_tries", json_integer(tries + 1));
        struct db *db = store_write(sync->store);
        issue_set_routed(db, row->id, counted);
        store_end(sync->store, db, 0, &(struct error){0});
        json_decref(counted);
        rc = -1;
    }
    db_result_free(rows);
    return rc;
}
