#include "daemon/hunts/axes/timeline.h"

#include "daemon/hunts/axes/points.h"

/* Of each repository: a longer range is refused, and with no old end this is how far back a hunt can walk. */
enum { MAX_STEPS = 20000 };

struct step {
    char id[GIT_OID_HEXSZ + 1];
    int64_t time;
};

/* One repository's part. */
struct strand {
    const char *path; /* "" for the project's own */
    git_repository *repo;
    GArray *steps; /* of struct step, the newest first; the last is where the line starts */
};

static void clear_strand(void *data)
{
    g_array_unref(((struct strand *)data)->steps);
}

static struct step *step_at(const struct strand *strand, guint index)
{
    return &g_array_index(strand->steps, struct step, index);
}

static bool add_step(struct strand *strand, const git_oid *id)
{
    git_commit *commit;
    if (git_commit_lookup(&commit, strand->repo, id) < 0)
        return false;
    struct step step = {.time = git_commit_time(commit)};
    git_oid_tostr(step.id, sizeof step.id, id);
    g_array_append_val(strand->steps, step);
    git_commit_free(commit);
    return true;
}

/* Follows first parents from new down to old or, with no old, to the first commit from before that time. */
static int walk(struct strand *strand, const char *old, const char *new, int64_t since, struct error *err)
{
    git_revwalk *walker = NULL;
    git_oid id, old_id;
    if (git_revwalk_new(&walker, strand->repo) < 0 || git_revwalk_simplify_first_parent(walker) < 0 ||
        git_oid_fromstr(&id, new) < 0 || git_revwalk_push(walker, &id) < 0 ||
        (old && (git_oid_fromstr(&old_id, old) < 0 || git_revwalk_hide(walker, &old_id) < 0))) {
        git_revwalk_free(walker);
        return repo_error(err, "cannot read the history of %.12s", new);
    }
    while (strand->steps->len <= MAX_STEPS && git_revwalk_next(&id, walker) == 0 && add_step(strand, &id))
        if (!old && step_at(strand, strand->steps->len - 1)->time <= since)
            break;
    git_revwalk_free(walker);
    if (!old)
        return strand->steps->len ? 0 : repo_error(err, "cannot read %.12s", new);
    if (strand->steps->len > MAX_STEPS)
        return error_set(err, ERR_INPUT, "more than %d commits lead to %.12s; give a later good one",
                         MAX_STEPS, new);
    if (strand->steps->len == 0 && !g_str_equal(old, new))
        return error_set(err, ERR_INPUT, "%.12s must come after %.12s; are they swapped?", new, old);
    return add_step(strand, &old_id) ? 0 : repo_error(err, "cannot read %.12s", old);
}

static struct strand *add_strand(GArray *strands, const char *path, git_repository *repo)
{
    struct strand strand = {path, repo, g_array_new(FALSE, FALSE, sizeof(struct step))};
    g_array_append_val(strands, strand);
    return &g_array_index(strands, struct strand, strands->len - 1);
}

/* Replaces the revision under that path with its full id. With none, it takes the tip if asked to. */
static int pin(json_t *pins, git_repository *repo, const struct job_companion *companion, bool or_tip,
               struct error *err)
{
    const char *rev = json_get_text(pins, companion->path, NULL);
    char *id;
    if (!rev && !or_tip)
        return 0;
    if ((companion->branches ? repo_resolve_on(&id, repo, rev, companion->branches, err)
                             : repo_resolve(&id, repo, rev ? rev : "HEAD", err)) < 0)
        return -1;
    json_object_set_new(pins, companion->path, json_string(id));
    g_free(id);
    return 0;
}

static int add_companions(GArray *strands, GPtrArray *repos, const struct config *config,
                          const struct hunt *hunt, struct hunt_spec *spec, const atomic_bool *cancel,
                          struct error *err)
{
    const struct strand *own = &g_array_index(strands, struct strand, 0);
    int64_t since = step_at(own, own->steps->len - 1)->time;
    JSON_EACH (item, spec->source.companions) {
        struct job_companion companion = job_companion_decode(item);
        git_repository *repo;
        if ((hunt->origin == ORIGIN_LOCAL ? repo_open(&repo, companion.repository, err)
                                          : repo_fetch(&repo, config, companion.repository, cancel, err)) < 0)
            return error_wrap(err, "%s", companion.path);
        g_ptr_array_add(repos, repo);
        if (pin(spec->source.pins, repo, &companion, true, err) < 0 ||
            pin(spec->old_pins, repo, &companion, false, err) < 0)
            return error_wrap(err, "%s", companion.path);
        const char *new = json_get_text(spec->source.pins, companion.path, NULL);
        const char *old =
            hunt->goal == GOAL_REPRODUCE ? new : json_get_text(spec->old_pins, companion.path, NULL);
        if (walk(add_strand(strands, companion.path, repo), old, new, since, err) < 0)
            return error_wrap(err, "%s", companion.path);
    }
    return 0;
}

/* Where the strands stand, labelled by the one that moved last. */
static struct point point_of(const GArray *strands, const struct strand *moved)
{
    struct point point = {.pins = json_object(), .path = moved->path, .repo = moved->repo};
    ARRAY_EACH (const struct strand, strand, strands) {
        const char *id = step_at(strand, strand->steps->len - 1)->id;
        if (*strand->path)
            json_object_set_new(point.pins, strand->path, json_string(id));
        else
            point.commit = g_strdup(id);
    }
    return point;
}

/* Moves the strand whose next commit is the oldest. NULL if all are at their ends. */
static const struct strand *advance(GArray *strands)
{
    struct strand *next = NULL;
    ARRAY_EACH (struct strand, strand, strands)
        if (strand->steps->len > 1 && (!next || step_at(strand, strand->steps->len - 2)->time <
                                                    step_at(next, next->steps->len - 2)->time))
            next = strand;
    if (next)
        g_array_set_size(next->steps, next->steps->len - 1);
    return next;
}

static struct axis *weave(GArray *strands, GPtrArray *repos, bool only_ends, bool has_old_end)
{
    GArray *points = points_new();
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    for (const struct strand *moved = &g_array_index(strands, struct strand, 0); moved;
         moved = advance(strands)) {
        if (only_ends && points->len == 2) {
            g_array_set_size(points, 1);
            g_ptr_array_set_size(labels, 1);
        }
        struct point point = point_of(strands, moved);
        g_array_append_val(points, point);
        g_ptr_array_add(labels, g_strdup(step_at(moved, moved->steps->len - 1)->id));
    }
    struct history history;
    history_of_line(&history, (const char *const *)labels->pdata, (int32_t)labels->len, has_old_end);
    g_ptr_array_unref(labels);
    return points_axis_new(history, points, g_ptr_array_ref(repos));
}

static int store_pins(struct store *store, int64_t hunt_id, const struct hunt_spec *spec, struct error *err)
{
    struct db *db = store_write(store);
    json_t *stored = hunt_spec_encode(spec);
    hunt_set_spec(db, hunt_id, stored);
    json_decref(stored);
    return store_end(store, db, 0, err);
}

int timeline_open(struct axis **out, struct app *app, const struct config *config, const struct hunt *hunt,
                  struct hunt_spec *spec, const atomic_bool *cancel, struct error *err)
{
    git_repository *repo;
    if (commit_axis_pin(&repo, app, config, hunt, spec, cancel, err) < 0)
        return -1;
    GPtrArray *repos = g_ptr_array_new_with_free_func((GDestroyNotify)repo_close);
    g_ptr_array_add(repos, repo);
    GArray *strands = g_array_new(FALSE, FALSE, sizeof(struct strand));
    g_array_set_clear_func(strands, clear_strand);
    if (!spec->source.pins)
        spec->source.pins = hunt_spec_keep(spec, json_object());
    bool compares = hunt->goal != GOAL_REPRODUCE;
    const char *old = compares ? json_string_value(json_array_get(spec->old, 0)) : spec->new;
    int rc = walk(add_strand(strands, "", repo), old, spec->new, INT64_MIN, err) < 0 ||
                     add_companions(strands, repos, config, hunt, spec, cancel, err) < 0
                 ? -1
                 : store_pins(app->store, hunt->id, spec, err);
    struct axis *axis = rc == 0 ? weave(strands, repos, hunt->goal == GOAL_VERIFY, compares && old) : NULL;
    if (axis && compares && old && axis->last == 0) {
        axis->ops->free(axis);
        rc = error_set(err, ERR_INPUT, "there is nothing to compare: both ends have the same commits");
    }
    *out = axis;
    g_array_unref(strands);
    g_ptr_array_unref(repos);
    return rc;
}
