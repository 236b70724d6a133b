#include "daemon/fleet/scheduler/polluters.h"

#include <inttypes.h>

#include "core/plan/tally.h"
#include "daemon/hunts/listing.h"

void polluters_store_listing(struct db *db, int64_t hunt_id, const json_t *listed)
{
    struct hunt_spec spec = hunt_spec_read(db, hunt_id);
    struct job_listing listing = {0};
    record_decode(&listing, job_listing_fields, listed);
    if (!spec.listing) {
        spec.listing = hunt_spec_keep(&spec, listing_make(&listing, spec.test_name));
        json_t *stored = hunt_spec_encode(&spec);
        hunt_set_spec(db, hunt_id, stored);
        json_decref(stored);
    }
    hunt_spec_clear(&spec);
}

struct plan_tests polluters_read_listing(struct search *search, struct db *db)
{
    struct hunt_spec *spec = &search->spec;
    if (spec->test.list && !spec->listing) {
        struct hunt_spec stored = hunt_spec_read(db, search->hunt_id);
        spec->listing = hunt_spec_keep(spec, json_incref(stored.listing));
        hunt_spec_clear(&stored);
    }
    struct test_listing listing = listing_decode(spec->listing);
    return (struct plan_tests){spec->listing, listing.earlier, (int32_t)json_array_size(listing.others)};
}

json_t *polluters_of(const struct search *search, const struct plan_belief *belief)
{
    struct test_listing listing = listing_decode(search->spec.listing);
    return belief->best.selection.use == SELECTION_NAMED ? listing_select(&listing, &belief->best.selection)
                                                         : NULL;
}

static char *remark_on_narrowing(const struct search *search, const struct plan_belief *belief)
{
    const char *problem = listing_decode(search->spec.listing).problem;
    json_t *polluters = polluters_of(search, belief);
    bool has_narrowed = polluters, has_none = json_array_size(polluters) == 0;
    json_decref(polluters);
    if (problem)
        return g_strconcat("they cannot be narrowed down: ", problem, NULL);
    if (has_narrowed && has_none)
        return g_strdup(
            "it also fails when HEISEN_TESTS names it alone: the neighbours command ignores that file, or "
            "differs from the test's in some other way");
    if (has_narrowed)
        return belief->best.selection.nearest ? g_strdup("fewer of them may do") : NULL;
    if (search->spec.listing)
        return g_strdup(
            "they were not narrowed down: the budget ran out, or it stops failing when HEISEN_TESTS "
            "names them");
    return search->spec.test.list && search->spec.minimise
               ? NULL
               : g_strdup("to find which, give a command that lists the tests, and minimise");
}

char *polluters_remark(const struct search *search, const struct plan_belief *belief)
{
    if (!belief->best.neighbours)
        return NULL;
    struct tally alone = {0};
    ARRAY_EACH (const struct plan_trial, trial, search->trials)
        if (trial->probe.commit == belief->seen_at && !trial->probe.variant.neighbours)
            tally_add(&alone, trial);
    char *narrowing = remark_on_narrowing(search, belief);
    char *remark = g_strdup_printf(
        "it %s alone (%" PRId64 " of %" PRId64 " runs failed), and fails %samong other tests%s%s",
        alone.hits ? "seldom fails" : "passes", alone.hits, tally_runs(&alone), alone.hits ? "more " : "",
        narrowing ? "\n" : "", narrowing ? narrowing : "");
    g_free(narrowing);
    return remark;
}
