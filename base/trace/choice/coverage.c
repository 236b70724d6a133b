#include "base/trace/choice/coverage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/record.h"
#include "base/trace/code/origin.h"
#include "base/trace/code/places.h"
#include "base/trace/code/symbols.h"

enum {
    MAX_LINE_PROBES = 8000, /* in a run; an image with more sites to probe is large */
    MAX_STEPS = 1500,       /* past probes that stay, in a run */
    IDLE_RUNS = 8,          /* between probing runs in a large image, once they find little */
    FEW_NEW_PLACES = 20,
    FEW_PLACES_OF_A_THREAD = 200,
    MAX_HINTS = 200,
    NEAR_LINES = 10,
    NEAR_LINE = 240,
    NEAR_FUNCTION = 120,
    NEAR_FILE = 12,
};

struct coverage *coverage_new(struct image *image, const char *name, bool is_own)
{
    struct coverage *coverage = g_new(struct coverage, 1);
    *coverage = (struct coverage){
        .image = image_ref(image),
        .name = g_strdup(name),
        .is_own = is_own,
        .places = g_new0(struct reach, image->places->len),
        .reached = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .is_entered = g_new0(bool, image->functions->len),
        .is_library_file = g_new0(bool, image->files->len + 1),
    };
    for (unsigned i = 0; i < image->files->len; i++)
        coverage->is_library_file[i] =
            origin_is_library_source(g_array_index(image->files, struct source_file, i).path);
    return coverage;
}

void coverage_free(struct coverage *coverage)
{
    image_unref(coverage->image);
    g_free(coverage->name);
    g_free(coverage->places);
    g_array_unref(coverage->reached);
    g_free(coverage->is_entered);
    g_free(coverage->is_library_file);
    json_decref(coverage->near);
    g_free(coverage);
}

static void bring_near(struct coverage *coverage, uint32_t place, unsigned nearness, unsigned rank)
{
    uint8_t *its = &coverage->places[place].nearness;
    *its = (uint8_t)MAX(*its, 1 + nearness * 4 / (4 + rank));
}

static void bring_function_near(struct coverage *coverage, const struct function *function, unsigned rank)
{
    GArray *sites = coverage->image->sites;
    unsigned end = offset_search(sites, function->offset + function->size);
    for (unsigned i = offset_search(sites, function->offset); i < end; i++) {
        uint32_t place = g_array_index(sites, struct site, i).place;
        if (!coverage->is_library_file[g_array_index(coverage->image->places, struct place, place).file])
            bring_near(coverage, place, NEAR_FUNCTION, rank);
    }
}

/* Whether any file has that suffix. */
static bool bring_lines_near(struct coverage *coverage, const char *suffix, uint32_t line, unsigned rank)
{
    const struct image *image = coverage->image;
    bool is_found = false;
    ARRAY_EACH (struct source_file, file, image->files) {
        if (!path_has_suffix(file->path, suffix))
            continue;
        is_found = true;
        for (uint32_t place = file->first_place; place < file->first_place + file->places; place++) {
            int64_t distance = (int64_t)g_array_index(image->places, struct place, place).line - line;
            bring_near(coverage, place, line && llabs(distance) <= NEAR_LINES ? NEAR_LINE : NEAR_FILE, rank);
        }
    }
    return is_found;
}

static void follow_hint(struct coverage *coverage, const char *hint, unsigned rank)
{
    struct place_name name = place_name_parse(hint);
    /* A failure may come from a machine where the folders have other names. */
    for (const char *suffix = name.file; suffix && !bring_lines_near(coverage, suffix, name.line, rank);)
        suffix = strchr(suffix, '/') ? strchr(suffix, '/') + 1 : NULL;
    if (name.function)
        ARRAY_EACH (struct function, function, coverage->image->functions)
            if (symbol_has_name(function->symbol, name.function))
                bring_function_near(coverage, function, rank);
    place_name_clear(&name);
}

void coverage_set_near(struct coverage *coverage, json_t *near)
{
    if (near == coverage->near || json_equal(near, coverage->near))
        return;
    json_decref(coverage->near);
    coverage->near = json_incref(near);
    coverage->idle_runs = 0;
    for (unsigned i = 0; i < coverage->image->places->len; i++)
        coverage->places[i].nearness = 0;
    for (unsigned rank = 0; rank < MIN(json_array_size(near), MAX_HINTS); rank++)
        if (json_is_string(json_array_get(near, rank)))
            follow_hint(coverage, json_string_value(json_array_get(near, rank)), rank);
}

bool coverage_is_favoured(const struct coverage *coverage, uint32_t place)
{
    uint32_t file = g_array_index(coverage->image->places, struct place, place).file;
    return coverage->places[place].nearness || (coverage->is_own && !coverage->is_library_file[file]);
}

static size_t function_number(const struct image *image, uint32_t offset)
{
    return (size_t)(image_function_at(image, offset) - &g_array_index(image->functions, struct function, 0));
}

/* Probes what is near and the start of each function that has not run, and appends the other sites to later. */
static void choose_first(GArray *offsets, GArray *later, const struct coverage *coverage, GArray *unreached)
{
    size_t last = SIZE_MAX;
    unsigned near = 0;
    ARRAY_EACH (struct site, site, unreached) {
        size_t function = function_number(coverage->image, site->offset);
        if (!coverage->is_entered[function]) {
            if (function != last)
                g_array_append_val(offsets, site->offset);
        } else {
            bool is_near = coverage->places[site->place].nearness && near++ < MAX_LINE_PROBES;
            g_array_append_val(is_near ? offsets : later, site->offset);
        }
        last = function;
    }
}

static void choose_some(GArray *offsets, struct coverage *coverage, GArray *unreached)
{
    GArray *later = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    choose_first(offsets, later, coverage, unreached);
    unsigned start = offset_search(later, coverage->next_site);
    for (unsigned i = 0; i < MIN(later->len, MAX_LINE_PROBES); i++) {
        coverage->next_site = g_array_index(later, uint32_t, (start + i) % later->len);
        g_array_append_val(offsets, coverage->next_site);
    }
    g_array_unref(later);
}

static bool rests(struct coverage *coverage)
{
    bool has_grown = coverage->reached->len >= coverage->reached_before + FEW_NEW_PLACES;
    coverage->reached_before = coverage->reached->len;
    coverage->idle_runs = has_grown ? 0 : coverage->idle_runs + 1;
    return coverage->is_large && coverage->idle_runs > 2 && coverage->idle_runs % IDLE_RUNS;
}

void coverage_choose_probes(GArray *offsets, struct coverage *coverage, bool with_libraries)
{
    ARRAY_EACH (uint32_t, place, coverage->reached)
        coverage->places[*place].counted = 0;
    coverage->steps_left = MAX_STEPS;
    if ((!with_libraries && !coverage->is_own && !coverage->near) || rests(coverage))
        return;
    GArray *unreached = g_array_new(FALSE, FALSE, sizeof(struct site));
    ARRAY_EACH (struct site, site, coverage->image->sites)
        if (!coverage->places[site->place].arrivals &&
            (with_libraries || coverage_is_favoured(coverage, site->place)))
            g_array_append_val(unreached, *site);
    coverage->is_large = unreached->len > MAX_LINE_PROBES;
    if (coverage->is_large)
        choose_some(offsets, coverage, unreached);
    else
        ARRAY_EACH (struct site, site, unreached)
            g_array_append_val(offsets, site->offset);
    g_array_unref(unreached);
}

bool coverage_count(struct coverage *coverage, uint32_t offset, int thread, bool has_company)
{
    GArray *sites = coverage->image->sites;
    coverage->is_entered[function_number(coverage->image, offset)] = true;
    bool stays = false;
    for (unsigned i = offset_search(sites, offset), end = offset_search(sites, offset + 1); i < end; i++) {
        uint32_t place = g_array_index(sites, struct site, i).place;
        struct reach *reach = &coverage->places[place];
        if (!reach->arrivals) {
            g_array_append_val(coverage->reached, place);
            reach->thread = (uint8_t)MIN(thread, COUNTED_THREADS - 1);
            coverage->found_by[reach->thread]++;
        }
        bool counts = coverage->steps_left && coverage_is_favoured(coverage, place);
        reach->counted = counts ? (uint8_t)MIN(reach->counted + 1, MANY_ARRIVALS) : MANY_ARRIVALS;
        reach->arrivals = MAX(reach->arrivals, reach->counted);
        reach->has_company |= has_company;
        stays |= reach->counted < MANY_ARRIVALS;
    }
    coverage->steps_left -= stays;
    return stays;
}

double coverage_share(const struct coverage *coverage, uint32_t place)
{
    unsigned found = coverage->found_by[coverage->places[place].thread];
    return sqrt((double)FEW_PLACES_OF_A_THREAD / MAX(found, FEW_PLACES_OF_A_THREAD));
}
