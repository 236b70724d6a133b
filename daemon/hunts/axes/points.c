#include "daemon/hunts/axes/points.h"

#include "daemon/hunts/axes/test_source.h"

struct points_axis {
    struct axis axis;
    struct history history;
    GArray *points;
    GPtrArray *repos;
    GHashTable *numbers; /* from key_of() to the point's number + 1 */
};

static const struct point *point_at(const struct axis *axis, uint64_t point)
{
    return &g_array_index(((const struct points_axis *)axis)->points, struct point, point);
}

static char *key_of(const char *commit, const json_t *pins)
{
    json_t *both = json_pack("[s?,O?]", commit, json_object_size(pins) ? pins : NULL);
    char *key = json_canonical(both);
    json_decref(both);
    return key;
}

static void apply_point(const struct axis *axis, uint64_t point, struct job_setup *setup)
{
    setup->commit = point_at(axis, point)->commit;
    setup->pins = point_at(axis, point)->pins;
}

static bool locate_point(uint64_t *point, const struct axis *axis, const struct job_setup *setup)
{
    char *key = key_of(setup->commit, setup->pins);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(((const struct points_axis *)axis)->numbers, key));
    g_free(key);
    *point = number - 1;
    return number > 0;
}

static json_t *describe_point(const struct axis *axis, uint64_t number)
{
    const struct point *point = point_at(axis, number);
    json_t *description = point->repo ? repo_describe(point->repo, axis->labels[number])
                                      : json_pack("{s:s}", "commit", axis->labels[number]);
    if (point->path && *point->path)
        json_object_set_new(description, "path", json_text(point->path));
    return description;
}

/* Point 0 is the project's own in a search along several repositories. */
static enum test_change change_of_test(const struct axis *axis, const char *test)
{
    const struct point *first = point_at(axis, 0);
    return g_strcmp0(first->path, "") == 0
               ? test_source_change(first->repo, first->commit, point_at(axis, axis->last)->commit, test)
               : TEST_KEPT;
}

static void free_axis(struct axis *axis)
{
    struct points_axis *own = (struct points_axis *)axis;
    history_clear(&own->history);
    g_array_unref(own->points);
    g_clear_pointer(&own->repos, g_ptr_array_unref);
    g_hash_table_unref(own->numbers);
    g_free(own);
}

static const struct axis_ops points_ops = {apply_point, locate_point, describe_point, free_axis,
                                           change_of_test};

static void clear_point(void *data)
{
    struct point *point = data;
    g_free(point->commit);
    json_decref(point->pins);
}

GArray *points_new(void)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(struct point));
    g_array_set_clear_func(points, clear_point);
    return points;
}

struct axis *points_axis_new(struct history history, GArray *points, GPtrArray *repos)
{
    struct points_axis *own = g_new(struct points_axis, 1);
    *own = (struct points_axis){{&points_ops, (uint64_t)history.count - 1, history.commits, history.ids},
                                history,
                                points,
                                repos,
                                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (size_t i = 0; i < points->len; i++) {
        const struct point *point = point_at(&own->axis, i);
        g_hash_table_insert(own->numbers, key_of(point->commit, point->pins), GSIZE_TO_POINTER(i + 1));
    }
    return &own->axis;
}

const struct point *points_axis_at(const struct axis *axis, uint64_t point)
{
    return axis->ops == &points_ops ? point_at(axis, point) : NULL;
}

struct axis *points_axis_of_values(const char *commit, const json_t *pins, const char *variable,
                                   const json_t *values)
{
    GArray *points = points_new();
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    JSON_EACH (value, values) {
        struct point point = {g_strdup(commit), pins ? json_copy((json_t *)pins) : json_object()};
        json_object_set(point.pins, variable, value);
        g_array_append_val(points, point);
        g_ptr_array_add(labels, g_strdup_printf("%s=%s", variable, json_string_value(value)));
    }
    struct history history;
    history_of_line(&history, (const char *const *)labels->pdata, (int32_t)labels->len, true);
    g_ptr_array_unref(labels);
    return points_axis_new(history, points, NULL);
}
