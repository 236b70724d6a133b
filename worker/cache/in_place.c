#include "worker/cache/in_place.h"

#include <string.h>

enum { PAUSE_MS = 10 };

static void set_text(char **member, const char *text)
{
    g_free(*member);
    *member = g_strdup(text);
}

int in_place_acquire(bool *must_build, struct in_place *place, const struct job *job, struct runner *runner,
                     struct error *err)
{
    for (;;) {
        g_mutex_lock(&place->mutex);
        bool is_there = place->is_settled && strcmp(place->folder, job->source.in_place) == 0 &&
                        strcmp(place->key, job->build.key) == 0 &&
                        strcmp(place->commit, job->source.commit) == 0;
        int rc = is_there && place->failure ? error_set(err, ERR_CONFLICT, "%s", place->failure) : 0;
        *must_build = !is_there && place->users == 0;
        if (*must_build) {
            set_text(&place->folder, job->source.in_place);
            set_text(&place->key, job->build.key);
            set_text(&place->commit, job->source.commit);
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
    set_text(&place->failure, failure);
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
        json_array_append_new(
            builds, record_encode(&(struct cached_build){place->key, place->commit}, cached_build_fields));
    g_mutex_unlock(&place->mutex);
}

void in_place_clear(struct in_place *place)
{
    g_free(place->folder);
    g_free(place->key);
    g_free(place->commit);
    g_free(place->failure);
    g_mutex_clear(&place->mutex);
}
