#include "daemon/hunts/axes/inside.h"

#include "daemon/common/git/submodule.h"
#include "daemon/hunts/axes/points.h"

enum { MAX_LEGS = 16 };

static const struct field leg_fields[] =
    FIELDS(struct leg, path, old, new, commit, OPTIONAL(pins), is_submodule);

struct leg leg_decode(const json_t *object)
{
    struct leg leg = {""};
    record_decode(&leg, leg_fields, object);
    return leg;
}

static void add_legs(json_t *legs, struct leg leg, const struct job_setup ends[2])
{
    for (int end = 1; end >= 0 && json_array_size(legs) < MAX_LEGS; end--) {
        leg.commit = ends[end].commit;
        leg.pins = (json_t *)ends[end].pins;
        json_array_append_new(legs, record_encode(&leg, leg_fields));
    }
}

static bool is_merge(git_repository *repo, const char *id)
{
    git_object *commit = NULL;
    bool is = git_revparse_single(&commit, repo, id) == 0 && git_commit_parentcount((git_commit *)commit) > 1;
    git_object_free(commit);
    return is;
}

/* On a timeline, a single step that merges nothing has nothing inside it. */
static void add_repositories(json_t *legs, const struct axis *axis, uint64_t older, uint64_t newer,
                             const struct job_setup ends[2])
{
    if (newer - older == 1 && !is_merge(points_axis_at(axis, newer)->repo, axis->labels[newer]))
        return;
    if (!g_str_equal(ends[0].commit, ends[1].commit))
        add_legs(legs, (struct leg){"", ends[0].commit, ends[1].commit}, ends);
    const char *path;
    json_t *pin;
    json_object_foreach ((json_t *)ends[1].pins, path, pin)
        if (!json_equal(pin, json_object_get(ends[0].pins, path)))
            add_legs(legs,
                     (struct leg){path, json_get_text(ends[0].pins, path, NULL), json_string_value(pin)},
                     ends);
}

json_t *inside_list_legs(const struct axis *axis, uint64_t older, uint64_t newer)
{
    const struct plan_variant plain = {.knob = PLAN_NONE};
    const struct job_setup ends[2] = {axis_setup(axis, older, &plain), axis_setup(axis, newer, &plain)};
    const struct point *first = points_axis_at(axis, 0);
    git_repository *repo = first ? first->repo : commit_axis_repository(axis);
    json_t *legs = json_array();
    if (!repo)
        return legs;
    GArray *moves = submodules_moved(repo, ends[0].commit, ends[1].commit);
    ARRAY_EACH (const struct submodule_move, move, moves)
        add_legs(legs, (struct leg){move->path, move->old, move->new, .is_submodule = true}, ends);
    g_array_unref(moves);
    if (first)
        add_repositories(legs, axis, older, newer, ends);
    return legs;
}

static int open_moving(git_repository **out, git_repository *own, const struct leg *leg,
                       const struct config *config, const struct hunt *hunt, const struct hunt_spec *spec,
                       const atomic_bool *cancel, struct error *err)
{
    if (leg->is_submodule)
        return submodule_open(out, own, spec->source.repository, leg->commit, leg->path, leg->new, config,
                              cancel, err);
    const char *repository = job_companion_find(&spec->source, leg->path).repository;
    return hunt->origin == ORIGIN_LOCAL ? repo_open(out, repository, err)
                                        : repo_fetch(out, config, repository, cancel, err);
}

static struct point point_of(const struct leg *leg, git_repository *own, git_repository *moving,
                             const char *id)
{
    struct point point = {g_strdup(*leg->path ? leg->commit : id),
                          leg->pins ? json_copy(leg->pins) : json_object(), leg->path, moving};
    /* Where the commit has this pin already, the point is the outer search's own, and so are its runs. */
    if (*leg->path && !(leg->is_submodule && submodule_is_at(own, leg->commit, leg->path, id)))
        json_object_set_new(point.pins, leg->path, json_string(id));
    return point;
}

int inside_open(struct axis **out, const struct leg *leg, struct app *app, const struct config *config,
                const struct hunt *hunt, struct hunt_spec *spec, const atomic_bool *cancel, struct error *err)
{
    git_repository *own, *moving = NULL;
    if (commit_axis_pin(&own, app, config, hunt, spec, cancel, err) < 0)
        return -1;
    GPtrArray *repos = g_ptr_array_new_with_free_func((GDestroyNotify)repo_close);
    g_ptr_array_add(repos, own);
    int rc = *leg->path ? open_moving(&moving, own, leg, config, hunt, spec, cancel, err) : 0;
    g_ptr_array_add(repos, moving);
    moving = moving ? moving : own;
    json_t *old = json_pack("[s]", leg->old);
    struct history history = {0};
    if (rc == 0)
        rc = history_load(&history, moving, old, hunt->goal == GOAL_FIX, leg->new, err);
    json_decref(old);
    if (rc < 0) {
        history_clear(&history);
        g_ptr_array_unref(repos);
        return -1;
    }
    GArray *points = points_new();
    for (int32_t i = 0; i < history.count; i++) {
        struct point point = point_of(leg, own, moving, history.ids[i]);
        g_array_append_val(points, point);
    }
    *out = points_axis_new(history, points, repos);
    return 0;
}
