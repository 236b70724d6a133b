#include "base/trace/choice/pauses.h"

#include <string.h>

#include "base/trace/code/source.h"

enum {
    MAX_HOLD_US = 60 * G_USEC_PER_SEC,
    /* A pause that holds every arrival ends after this many, or after the few once they add up to this long. */
    MANY_HOLDS = 200,
    FEW_HOLDS = 16,
    LONG_TOTAL_US = G_USEC_PER_SEC / 2,
};

static pause_set bit(int index)
{
    return (pause_set)1 << index;
}

void pauses_add(struct pauses *pauses, const struct job_pause *pause)
{
    if (pauses->count == MAX_PAUSES)
        return;
    struct pause *added = &pauses->all[pauses->count];
    *added = (struct pause){g_strdup(pause->place ? pause->place : ""), CLAMP(pause->hold_us, 1, MAX_HOLD_US),
                            MAX(pause->which, PAUSE_ALL_ARRIVALS)};
    if (call_place_parse(&added->call, added->place))
        pauses->at_calls |= bit(pauses->count);
    else
        added->name = place_name_parse(added->place);
    pauses->live |= bit(pauses->count++);
}

void pauses_clear(struct pauses *pauses)
{
    for (int i = 0; i < pauses->count; i++) {
        g_free(pauses->all[i].place);
        place_name_clear(&pauses->all[i].name);
    }
    pauses->count = 0;
    pauses->live = pauses->at_calls = 0;
}

bool pauses_have_place(const struct pauses *pauses, const char *place)
{
    for (int i = 0; i < pauses->count; i++)
        if (strcmp(pauses->all[i].place, place) == 0)
            return true;
    return false;
}

pause_set pauses_at_call(const struct pauses *pauses, const char *name, const struct call_place *call,
                         const char *program)
{
    pause_set found = 0;
    for (int i = 0; i < pauses->count; i++) {
        const struct call_place *pattern = &pauses->all[i].call;
        if (call ? call_place_matches(pattern, call, program) : strcmp(pattern->name, name) == 0)
            found |= bit(i);
    }
    return found & pauses->live;
}

static bool is_spent(const struct pause *pause)
{
    return pause->which != PAUSE_ALL_ARRIVALS || pause->holds >= MANY_HOLDS ||
           (pause->holds >= FEW_HOLDS && pause->holds * pause->hold_us >= LONG_TOTAL_US);
}

int64_t pauses_arrive(struct pauses *pauses, pause_set set, const struct image *image, uint32_t offset)
{
    int64_t hold_us = 0;
    for (int i = 0; i < pauses->count; i++) {
        struct pause *pause = &pauses->all[i];
        if (!(set & pauses->live & bit(i)) || pause->arrivals++ < pause->which)
            continue;
        if (pause->holds++ == 0) {
            pause->image = image;
            pause->offset = offset;
        }
        hold_us = MAX(hold_us, pause->hold_us);
        if (is_spent(pause))
            pauses->live &= ~bit(i);
    }
    return hold_us;
}

static json_t *describe(const struct pause *pause, const char *checkout)
{
    char *function = pause->image ? places_function(pause->image, pause->offset, &pause->name) : NULL;
    const char *built_as = pause->image ? places_path(pause->image, pause->offset, &pause->name) : NULL;
    char *path = built_as ? source_find(built_as, checkout) : NULL;
    char *text = path ? source_line(checkout, path, pause->name.line) : NULL;
    json_t *described =
        record_encode(&(struct job_pause){pause->place, pause->hold_us, pause->which, function, path, text},
                      job_pause_fields);
    g_free(text);
    g_free(path);
    g_free(function);
    return described;
}

json_t *pauses_taken(const struct pauses *pauses, const char *checkout)
{
    json_t *taken = json_array();
    for (int i = 0; i < pauses->count; i++)
        if (pauses->all[i].holds)
            json_array_append_new(taken, describe(&pauses->all[i], checkout));
    return taken;
}
