#include "worker/in_place.h"

enum { PAUSE_MS = 10 };

int in_place_acquire(bool *must_build, struct in_place *place, json_t *build, struct runner *runner,
                     struct error *err)
{
    for (;;) {
        g_mutex_lock(&place->mutex);
        bool is_there = place->is_settled && json_equal(place->build, build);
        int rc = is_there && place->failure ? error_set(err, ERR_CONFLICT, "%s", place->failure) : 0;
        *must_build = !is_there && place->users == 0;
        if (*must_build) {
            json_decref(place->build);
            place->build = json_deep_copy(build);
            place->is_settled = false;
        }
        place->users += rc == 0 && (is_there || *must_build);
        g_mutex_unlock(&place->mutex);
        if (is_there || *must_build)
            return rc;
        if (runner_pause(runner, PAUSE_MS, err) < 0)
            return -1;
    }
}

void in_place_settle(struct in_place *place, const char *failure)
{
    g_mutex_lock(&place->mutex);
    g_free(place->failure);
    place->failure = g_strdup(failure);
    place->is_settled = true;
    g_mutex_unlock(&place->mutex);
}

void in_place_release(struct in_place *place)
{
    g_mutex_lock(&place->mutex);
    place->users--;
    g_mutex_unlock(&place->mutex);
}

void in_place_list(struct in_place *place, json_t *builds)
{
    g_mutex_lock(&place->mutex);
    if (place->is_settled && !place->failure)
        json_array_append_new(builds, json_pack("{ss ss}", "key", json_get_text(place->build, "key", ""),
                                                "commit", json_get_text(place->build, "commit", "")));
    g_mutex_unlock(&place->mutex);
}

void in_place_clear(struct in_place *place)
{
    json_decref(place->build);
    g_free(place->failure);
    g_mutex_clear(&place->mutex);
}
