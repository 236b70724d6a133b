#include "daemon/hunts/axes/commits.h"

#include <string.h>

#include "core/profile/pause.h"
#include "daemon/clusters/test_ids.h"
#include "daemon/hunts/axes/lines.h"
#include "daemon/hunts/axes/reverts.h"
#include "daemon/hunts/axes/test_source.h"

/* Commits that change a failure's files are only somewhat likelier culprits, so little effort goes into finding them. */
enum { MAX_FILES = 3, MAX_NAMESAKES = 2, MAX_COMMITS = 20000 };

struct path_lookup {
    char *wanted;      /* with a leading slash */
    size_t best_match; /* path components that agree, from the end */
    GPtrArray *paths;
};

static size_t common_components(const char *a, const char *b)
{
    size_t count = 0;
    for (size_t i = strlen(a), j = strlen(b); i > 0 && j > 0 && a[i - 1] == b[j - 1]; i--, j--)
        count += a[i - 1] == '/';
    return count;
}

static int consider_entry(const char *folder, const git_tree_entry *entry, void *data)
{
    for (struct path_lookup *lookup = data; lookup->wanted; lookup++) {
        if (git_tree_entry_type(entry) != GIT_OBJECT_BLOB ||
            strcmp(strrchr(lookup->wanted, '/') + 1, git_tree_entry_name(entry)) != 0)
            continue;
        char *path = g_strconcat("/", folder, git_tree_entry_name(entry), NULL);
        size_t match = common_components(path, lookup->wanted);
        if (match > lookup->best_match)
            g_ptr_array_set_size(lookup->paths, 0);
        if (match >= lookup->best_match)
            g_ptr_array_add(lookup->paths, g_strdup(path + 1));
        lookup->best_match = MAX(lookup->best_match, match);
        g_free(path);
    }
    return 0;
}

static GPtrArray *find_paths(const git_tree *tree, const json_t *files)
{
    struct path_lookup lookups[MAX_FILES + 1] = {0};
    for (size_t i = 0; i < MIN(json_array_size(files), MAX_FILES); i++) {
        char *wanted = g_strconcat("/", json_string_value(json_array_get(files, i)), NULL);
        lookups[i] =
            (struct path_lookup){g_strdelimit(wanted, "\\", '/'), 0, g_ptr_array_new_with_free_func(g_free)};
    }
    if (tree && lookups[0].wanted)
        git_tree_walk(tree, GIT_TREEWALK_PRE, consider_entry, lookups);

    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (struct path_lookup *lookup = lookups; lookup->wanted; lookup++) {
        if (lookup->paths->len <= MAX_NAMESAKES)
            g_ptr_array_extend_and_steal(paths, lookup->paths);
        else
            g_ptr_array_unref(lookup->paths);
        g_free(lookup->wanted);
    }
    return paths;
}

/* Differs between two trees when any of the paths does. */
static uint64_t fingerprint(const git_tree *tree, const GPtrArray *paths)
{
    uint64_t sum = 0;
    for (guint i = 0; tree && i < paths->len; i++) {
        git_tree_entry *entry;
        uint64_t start;
        if (git_tree_entry_bypath(&entry, tree, paths->pdata[i]) < 0)
            continue;
        memcpy(&start, git_tree_entry_id(entry)->id, sizeof start);
        sum += start * (2 * i + 1);
        git_tree_entry_free(entry);
    }
    return sum;
}

/* Marks the commits that change one of files, which are paths as a log on some other machine spelled them. */
static void mark_suspects(struct history *history, git_repository *repo, const json_t *files)
{
    git_tree *newest = repo_tree(repo, history->ids[history->count - 1]);
    GPtrArray *paths = find_paths(newest, files);
    git_tree_free(newest);

    int32_t first = paths->len ? MAX(0, history->count - MAX_COMMITS) : history->count;
    uint64_t *fingerprints = g_new0(uint64_t, history->count);
    for (int32_t i = first; i < history->count; i++) {
        git_tree *tree = repo_tree(repo, history->ids[i]);
        fingerprints[i] = fingerprint(tree, paths);
        git_tree_free(tree);
        /* A merge that takes the files from one side changes nothing itself. */
        struct plan_commit *commit = &history->commits[i];
        commit->suspect = commit->parent_count > 0;
        for (int32_t n = 0; n < commit->parent_count; n++)
            commit->suspect &=
                commit->parents[n] >= first && fingerprints[commit->parents[n]] != fingerprints[i];
    }
    g_free(fingerprints);
    g_ptr_array_unref(paths);
}

/* How many of the hunted test's results in CI are read, to tell the planner where to start. */
enum { MAX_CI_RESULTS = 20000, MAX_ANCESTRY_QUESTIONS = 32 };

struct commit_axis {
    struct axis axis;
    git_repository *repo; /* NULL for a working tree */
    struct history history;
};

static void apply_commit(const struct axis *axis, uint64_t point, struct job_setup *setup)
{
    setup->commit = ((const struct commit_axis *)axis)->history.ids[point];
}

static bool locate_commit(uint64_t *point, const struct axis *axis, const struct job_setup *setup)
{
    int32_t index = history_index(&((const struct commit_axis *)axis)->history, setup->commit);
    *point = (uint64_t)index;
    return index != PLAN_NONE && !json_object_size(setup->pins);
}

static json_t *describe_commit(const struct axis *axis, uint64_t point)
{
    return repo_describe(((const struct commit_axis *)axis)->repo, axis->labels[point]);
}

static enum test_change change_of_test(const struct axis *axis, const char *test)
{
    git_repository *repo = ((const struct commit_axis *)axis)->repo;
    return repo ? test_source_change(repo, axis->labels[0], axis->labels[axis->last], test) : TEST_KEPT;
}

/* A function or a system call keeps its name. */
static bool carry_place(char **out, const struct axis *axis, uint64_t point, const char *place,
                        const char *commit)
{
    size_t length;
    int number = pause_place_line(&length, place);
    if (!number) {
        *out = g_strdup(place);
        return true;
    }
    struct source_line line = {g_strndup(place, length), number}, there;
    enum line_fate fate =
        line_follow(&there, ((const struct commit_axis *)axis)->repo, commit, axis->labels[point], &line);
    *out = there.file ? g_strdup_printf("%s:%d", there.file, there.number) : NULL;
    if (*out && !pause_is_place(*out))
        g_clear_pointer(out, g_free);
    g_free(there.file);
    g_free(line.file);
    return *out && fate == LINE_FOUND;
}

static void add_changes(json_t *places, const struct axis *axis, uint64_t point, uint64_t other)
{
    lines_add_changed(places, ((const struct commit_axis *)axis)->repo, axis->labels[point],
                      axis->labels[other]);
}

static void free_axis(struct axis *axis)
{
    struct commit_axis *commits = (struct commit_axis *)axis;
    history_clear(&commits->history);
    repo_close(commits->repo);
    g_free(commits);
}

static const struct axis_ops commit_ops = {apply_commit,   locate_commit, describe_commit, free_axis,
                                           change_of_test, carry_place,   add_changes};

git_repository *commit_axis_repository(const struct axis *axis)
{
    return axis->ops == &commit_ops ? ((const struct commit_axis *)axis)->repo : NULL;
}

const struct history *commit_axis_history(const struct axis *axis)
{
    return commit_axis_repository(axis) ? &((const struct commit_axis *)axis)->history : NULL;
}

/* A night's hunts, and one that resumes, have no need to fetch. NULL if the clone lacks the new end. */
static git_repository *open_without_fetching(const struct config *config, const struct hunt_spec *spec)
{
    git_repository *repo = spec->pinned ? repo_open_clone(config, spec->source.repository) : NULL;
    char *id = NULL;
    struct error ignored;
    if (repo && repo_resolve(&id, repo, spec->new ? spec->new : "", &ignored) < 0)
        g_clear_pointer(&repo, repo_close);
    g_free(id);
    return repo;
}

static int open_repository(git_repository **out, const struct config *config, const struct hunt *hunt,
                           const struct hunt_spec *spec, const atomic_bool *cancel, struct error *err)
{
    const char *repository = spec->source.repository;
    if (hunt->origin == ORIGIN_LOCAL)
        return repository ? repo_open(out, repository, err) : 0;
    *out = open_without_fetching(config, spec);
    return *out ? 0
                : repo_fetch_commit(out, config, repository, spec->pull_request ? spec->new : NULL, cancel,
                                    err);
}

/* Replaces *rev with its full id, which the spec owns. */
static int resolve_end(const char **rev, git_repository *repo, struct hunt_spec *spec, struct error *err)
{
    const json_t *branches = spec->source.branches;
    char *id;
    if ((branches ? repo_resolve_on(&id, repo, *rev, branches, err) : repo_resolve(&id, repo, *rev, err)) < 0)
        return -1;
    *rev = hunt_spec_copy(spec, id);
    g_free(id);
    return 0;
}

/* Stores the ends as full ids, so that a branch that moves cannot change what a resumed hunt is about. */
static int pin_ends(git_repository *repo, struct store *store, int64_t hunt_id, struct hunt_spec *spec,
                    struct error *err)
{
    const char *rev = spec->new;
    int rc = resolve_end(&spec->new, repo, spec, err);
    for (size_t i = 0; rc == 0 && i < json_array_size(spec->old); i++) {
        rev = json_string_value(json_array_get(spec->old, i));
        rc = resolve_end(&rev, repo, spec, err);
        if (rc == 0)
            json_array_set_new(spec->old, i, json_string(rev));
    }
    struct db *db = store_write(store);
    if (rc == 0) {
        spec->pinned = true;
        json_t *stored = hunt_spec_encode(spec);
        hunt_set_spec(db, hunt_id, stored);
        json_decref(stored);
    } else {
        hunt_note_missing(db, hunt_id, err->code == ERR_NOT_FOUND ? rev : NULL);
    }
    return store_end(store, db, 0, err) < 0 ? -1 : rc;
}

int commit_axis_pin(git_repository **out, struct app *app, const struct config *config,
                    const struct hunt *hunt, struct hunt_spec *spec, const atomic_bool *cancel,
                    struct error *err)
{
    *out = NULL;
    if (open_repository(out, config, hunt, spec, cancel, err) < 0)
        return -1;
    if (!*out || pin_ends(*out, app->store, hunt->id, spec, err) == 0)
        return 0;
    g_clear_pointer(out, repo_close);
    return -1;
}

/* Hits from before the passes that were read would make old commits look bad, so they are left out. */
static void add_ci_counts(struct history *history, struct db *db, const struct hunt *hunt,
                          const char *test_name)
{
    struct db_result *counts = db_query(
        db,
        "WITH results AS MATERIALIZED (SELECT report_id, passed, created_at FROM test_results"
        "  WHERE test_id = ?1 ORDER BY created_at DESC LIMIT ?4)"
        " SELECT r.commit_id, sum(hit), sum(passed) FROM ("
        " SELECT report_id, 0 AS hit, passed FROM results UNION ALL"
        " SELECT * FROM (SELECT DISTINCT f.report_id, 1, 0 FROM signatures s"
        "  JOIN failures f ON f.signature_id = s.id WHERE s.cluster_id = ?2 AND f.report_id IS NOT NULL"
        "  AND f.created_at >= (SELECT iif(count(*) = ?4, min(created_at), 0) FROM results)"
        "  AND (?3 || '-') GLOB coalesce(f.platform, ?3) || '-*' ORDER BY f.created_at DESC LIMIT ?4))"
        " JOIN reports r ON r.id = report_id WHERE NOT r.pull_request AND r.commit_id IS NOT NULL"
        " AND (?3 || '-') GLOB coalesce(r.platform, ?3) || '-*' GROUP BY 1",
        test_id_find(db, hunt->project_id, test_name), hunt->cluster_id, hunt->platform, MAX_CI_RESULTS);
    const char *commit;
    for (int hits, passes; db_next(counts, &commit, &hits, &passes);) {
        int32_t index = history_index(history, commit);
        if (index == PLAN_NONE)
            continue;
        history->commits[index].ci_hits = hits;
        history->commits[index].ci_passes = passes;
    }
    db_result_free(counts);
}

/* A failure from before the range is marked on the boundary that leads to it. Asking git is slow, so only the first
 * few are looked for there. */
static void mark_ci_failures(struct history *history, git_repository *repo, const json_t *failed,
                             const json_t *reverts)
{
    int asked = 0;
    JSON_EACH (item, failed) {
        const char *commit = json_string_value(item);
        int32_t index = history_index(history, commit);
        for (int32_t c = 0; index == PLAN_NONE && c < history->count && asked < MAX_ANCESTRY_QUESTIONS; c++) {
            asked += history->commits[c].boundary;
            if (history->commits[c].boundary && repo_contains(repo, history->ids[c], commit) &&
                !reverts_account_for(reverts, repo, commit))
                index = c;
        }
        if (index != PLAN_NONE)
            history->commits[index].failed_in_ci = true;
    }
}

static int add_priors(struct commit_axis *commits, struct store *store, const struct hunt *hunt,
                      const struct hunt_spec *spec, const json_t *reverts, struct error *err)
{
    struct db *db = store_read(store);
    add_ci_counts(&commits->history, db, hunt, spec->test_name);
    json_t *files = db_column(db,
                              "SELECT DISTINCT file.value FROM signatures s, json_each(s.files) file"
                              " WHERE s.cluster_id = ? ORDER BY file.key",
                              hunt->cluster_id);
    json_t *failed = db_column(
        db,
        "SELECT r.commit_id FROM (SELECT f.report_id, f.created_at FROM signatures s"
        "  JOIN failures f ON f.signature_id = s.id WHERE s.cluster_id = ? AND f.report_id IS NOT NULL"
        "  ORDER BY f.created_at LIMIT ?) f JOIN reports r ON r.id = f.report_id"
        " WHERE NOT r.pull_request AND r.commit_id IS NOT NULL GROUP BY 1 ORDER BY min(f.created_at)",
        hunt->cluster_id, MAX_CI_RESULTS);
    int rc = store_end(store, db, 0, err);
    mark_ci_failures(&commits->history, commits->repo, failed, reverts);
    json_decref(failed);
    mark_suspects(&commits->history, commits->repo, files);
    json_decref(files);
    return rc;
}

static int load_points(struct commit_axis *commits, struct store *store, const struct hunt *hunt,
                       const struct hunt_spec *spec, const json_t *reverts, struct error *err)
{
    if (hunt->goal == GOAL_CULPRIT || hunt->goal == GOAL_FIX)
        return reverts_load_history(&commits->history, commits->repo, reverts, spec->old,
                                    hunt->goal == GOAL_FIX, spec->new, err) < 0
                   ? -1
                   : add_priors(commits, store, hunt, spec, reverts, err);
    const char *failing = hunt->goal == GOAL_VERIFY ? hunt_spec_failing_end(spec, hunt->goal) : NULL;
    if (failing && strcmp(failing, spec->new) == 0)
        return error_set(err, ERR_INPUT, "%.12s is the commit at which it failed, so it cannot hold the fix",
                         spec->new);
    const char *ends[] = {failing, spec->new};
    history_of_line(&commits->history, failing ? ends : ends + 1, failing ? 2 : 1, failing);
    return 0;
}

int commit_axis_open(struct axis **out, struct app *app, const struct config *config, const struct hunt *hunt,
                     struct hunt_spec *spec, const json_t *reverts, const atomic_bool *cancel,
                     struct error *err)
{
    struct commit_axis *commits = g_new0(struct commit_axis, 1);
    if (commit_axis_pin(&commits->repo, app, config, hunt, spec, cancel, err) < 0 ||
        load_points(commits, app->store, hunt, spec, reverts, err) < 0) {
        free_axis(&commits->axis);
        return -1;
    }
    commits->axis = (struct axis){
        .ops = &commit_ops,
        .last = commits->history.count - 1,
        .points = commits->history.commits,
        .labels = commits->repo ? commits->history.ids : NULL,
        .cut_off =
            commits->repo && !json_array_size(spec->old) && git_repository_is_shallow(commits->repo) == 1,
    };
    *out = &commits->axis;
    return 0;
}
