#include "base/trace/choice/breakpoints.h"

#include <string.h>

#include "base/trace/code/origin.h"

static pause_set code_pauses(const struct breakpoints *breakpoints)
{
    return breakpoints->pauses->live & ~breakpoints->pauses->at_calls;
}

bool breakpoints_are_wanted(const struct breakpoints *breakpoints)
{
    return breakpoints->explorer || code_pauses(breakpoints);
}

static void add_all(GArray *all, GArray *offsets, struct breakpoint breakpoint)
{
    ARRAY_EACH (uint32_t, offset, offsets) {
        breakpoint.offset = *offset;
        g_array_append_val(all, breakpoint);
    }
    g_array_set_size(offsets, 0);
}

static void merge(GArray *all)
{
    g_array_sort(all, offset_compare);
    struct breakpoint *first = (struct breakpoint *)(void *)all->data, *last = first;
    ARRAY_EACH (struct breakpoint, next, all) {
        if (next->offset != last->offset)
            *++last = *next;
        last->is_probe |= next->is_probe;
        last->pauses |= next->pauses;
    }
    g_array_set_size(all, all->len ? (unsigned)(last - first) + 1 : 0);
}

static void choose_load_hook(struct breakpoint_set *set)
{
    ARRAY_EACH (struct function, function, set->image->functions)
        if (strcmp(function->symbol, "_dl_debug_state") == 0)
            g_array_append_vals(set->all, &(struct breakpoint){function->offset, .is_load_hook = true}, 1);
}

static void choose(struct breakpoint_set *set, struct breakpoints *breakpoints, enum origin origin)
{
    GArray *offsets = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (int i = 0; i < breakpoints->pauses->count; i++) {
        places_find(offsets, set->image, &breakpoints->pauses->all[i].name);
        if (offsets->len && origin == ORIGIN_OWN)
            breakpoints->placed |= (pause_set)1 << i;
        add_all(set->all, offsets, (struct breakpoint){.pauses = (pause_set)1 << i});
    }
    if (set->coverage)
        coverage_choose_probes(offsets, set->coverage, breakpoints->focus == FOCUS_LIBRARIES);
    add_all(set->all, offsets, (struct breakpoint){.is_probe = true});
    g_array_unref(offsets);
    merge(set->all);
}

static void set_free(void *data)
{
    struct breakpoint_set *set = data;
    g_array_unref(set->all);
    g_free(set);
}

static struct breakpoint_set *set_of(struct breakpoints *breakpoints, struct image *image, const char *path,
                                     enum origin origin)
{
    if (!breakpoints->sets)
        breakpoints->sets = g_ptr_array_new_with_free_func(set_free);
    for (unsigned i = 0; i < breakpoints->sets->len; i++)
        if (((struct breakpoint_set *)breakpoints->sets->pdata[i])->image == image)
            return breakpoints->sets->pdata[i];
    struct breakpoint_set *set = g_new(struct breakpoint_set, 1);
    *set = (struct breakpoint_set){image, .all = g_array_new(FALSE, FALSE, sizeof(struct breakpoint))};
    g_ptr_array_add(breakpoints->sets, set);
    /* The bare symbols of what is installed say less than its calls into the system do. */
    if (breakpoints->explorer && (origin == ORIGIN_OWN || (origin == ORIGIN_INSTALLED && image->files->len)))
        set->coverage = explorer_coverage(breakpoints->explorer, image, path, origin == ORIGIN_OWN);
    if (origin == ORIGIN_LOADER)
        choose_load_hook(set);
    else
        choose(set, breakpoints, origin);
    return set;
}

const struct breakpoint_set *breakpoints_for(struct breakpoints *breakpoints, const char *path)
{
    enum origin origin = origin_of_image(path, breakpoints->checkout);
    /* The lines of an installed runtime take seconds to read, so that waits until they may be of use. */
    bool needs_installed =
        (code_pauses(breakpoints) & ~breakpoints->placed) ||
        (breakpoints->explorer && explorer_looks_at_installed(breakpoints->explorer, breakpoints->focus));
    if (origin == ORIGIN_TOOL || (origin == ORIGIN_INSTALLED && !needs_installed))
        return NULL;
    struct image *image = image_cache_get(breakpoints->images, path, origin != ORIGIN_LOADER);
    const struct breakpoint_set *set = image ? set_of(breakpoints, image, path, origin) : NULL;
    return set && set->all->len ? set : NULL;
}

void breakpoints_clear(struct breakpoints *breakpoints)
{
    g_clear_pointer(&breakpoints->sets, g_ptr_array_unref);
}

const struct breakpoint *breakpoint_at(const struct breakpoint_set *set, uint32_t offset)
{
    unsigned i = offset_search(set->all, offset);
    const struct breakpoint *found =
        i < set->all->len ? &g_array_index(set->all, struct breakpoint, i) : NULL;
    return found && found->offset == offset ? found : NULL;
}
