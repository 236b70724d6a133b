#include "tests/sim/simulation.h"

#include <math.h>
#include <time.h>

enum { CACHED_BUILDS = 32, MOST_SLOTS = 64 };

static const double PLENTY_RUNS = 1e6;
static const double CACHE_LOOKUP_COST = 0.01;
static const double RUN_SECONDS = 0.01;
/* Timings are up to 30% too long, and one in twenty is up to five times too long. */
static const double JITTER = 0.3, STALL_CHANCE = 0.05, LONGEST_STALL = 5;

struct job {
    struct plan_trial trial;
    double start, built, end; /* its runs begin once it is built */
    bool builds;
};

struct simulation {
    const struct world *world;
    struct simulation_options options;
    struct outcome outcome;
    struct job jobs[MOST_SLOTS];
    int job_count;
    GArray *cache;    /* of struct plan_build, least recently used first */
    int *generations; /* of each commit's build; 0 if it is not clean */
    double seconds_spent;
};

static double timed(const struct simulation *sim, double cost)
{
    GRand *random = sim->world->random;
    double stall = g_rand_double(random) < STALL_CHANCE ? g_rand_double_range(random, 1, LONGEST_STALL) : 1;
    return cost * RUN_SECONDS * stall * (1 + JITTER * g_rand_double(random));
}

static struct plan_build build_of(const struct simulation *sim, const struct plan_probe *probe)
{
    return (struct plan_build){probe->commit, sim->world->scenarios[probe->variant.scenario].build};
}

static bool same_build(struct plan_build a, struct plan_build b)
{
    return a.commit == b.commit && a.build == b.build;
}

static bool take_from_cache(struct simulation *sim, struct plan_build build)
{
    for (guint i = 0; i < sim->cache->len; i++)
        if (same_build(g_array_index(sim->cache, struct plan_build, i), build))
            return g_array_remove_index(sim->cache, i) != NULL;
    return false;
}

static void put_in_cache(struct simulation *sim, struct plan_build build)
{
    if (!take_from_cache(sim, build) && sim->cache->len == CACHED_BUILDS)
        g_array_remove_index(sim->cache, 0);
    g_array_append_val(sim->cache, build);
}

static int jobs_on(const struct simulation *sim, int host)
{
    int count = 0;
    for (int i = 0; i < sim->job_count; i++)
        count += sim->jobs[i].trial.probe.host == host;
    return count;
}

static int idlest_host(const struct simulation *sim)
{
    int best = sim->outcome.steps % sim->options.hosts;
    for (int host = 0; host < sim->options.hosts; host++)
        if (jobs_on(sim, host) < jobs_on(sim, best))
            best = host;
    return best;
}

/* A job waits for a build that another is making, and to be alone if it must. */
static void schedule(struct job *job, struct simulation *sim)
{
    const struct plan_probe *probe = &job->trial.probe;
    struct plan_build build = build_of(sim, probe);
    job->start = sim->outcome.elapsed;
    job->builds = !take_from_cache(sim, build);
    if (!job->builds)
        put_in_cache(sim, build);
    /* Only a world with stale builds has incremental ones. */
    int *generation = &sim->generations[probe->commit];
    *generation = MAX(*generation, sim->world->spec.stale_share == 0);
    job->builds |= *generation < probe->generation;
    *generation = MAX(*generation, probe->generation);
    job->trial.clean = *generation > 0;
    for (int i = 0; i < sim->job_count; i++) {
        const struct job *other = &sim->jobs[i];
        if (other->builds && same_build(build_of(sim, &other->trial.probe), build)) {
            job->builds = false;
            job->start = MAX(job->start, other->built);
        }
        if (other->trial.probe.host == probe->host && (probe->alone || other->trial.probe.alone))
            job->start = MAX(job->start, other->end);
    }
    job->built = job->start + (job->builds ? sim->world->spec.build_cost : 0);
}

static void start_job(struct simulation *sim, const struct plan_probe *probe)
{
    g_assert(probe->runs > 0 && probe->commit >= 0 && probe->commit < sim->world->problem.commit_count);
    struct job job = {.trial.probe = *probe};
    if (probe->host == PLAN_NONE)
        job.trial.probe.host = idlest_host(sim);
    job.trial.concurrency =
        probe->alone ? 1 : (sim->options.slots + sim->options.hosts - 1) / sim->options.hosts;
    schedule(&job, sim);
    double run_cost = world_run(&job.trial, sim->world);
    job.end = job.built + run_cost;
    job.trial.run_seconds = timed(sim, run_cost);
    job.trial.setup_seconds = timed(sim, job.built - job.start + CACHE_LOOKUP_COST);
    sim->outcome.cost += job.end - job.start;
    sim->outcome.builds += job.builds;
    sim->jobs[sim->job_count++] = job;
}

static void finish_next_job(struct simulation *sim)
{
    struct job *next = sim->jobs;
    for (int i = 1; i < sim->job_count; i++)
        if (sim->jobs[i].end < next->end)
            next = &sim->jobs[i];
    sim->outcome.elapsed = next->end;
    sim->seconds_spent += next->trial.run_seconds + next->trial.setup_seconds;
    if (next->trial.status != TRIAL_UNTESTABLE)
        put_in_cache(sim, build_of(sim, &next->trial.probe));
    g_array_append_val(sim->outcome.trials, next->trial);
    *next = sim->jobs[--sim->job_count];
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void check_restart(const struct simulation *sim, const struct plan_evidence *evidence,
                          const struct plan_step *step)
{
    struct planner *planner = planner_new(&sim->world->problem);
    struct plan_step again;
    planner_step(&again, planner, evidence);
    g_assert(again.action == step->action && again.belief.confidence == step->belief.confidence);
    g_assert(again.probe.commit == step->probe.commit && again.probe.runs == step->probe.runs);
    g_assert(again.probe.variant.scenario == step->probe.variant.scenario &&
             again.probe.variant.seed == step->probe.variant.seed);
    planner_free(planner);
}

static void take_step(struct plan_step *out, struct simulation *sim)
{
    struct plan_probe in_flight[MOST_SLOTS];
    int hosts[MOST_SLOTS];
    for (int i = 0; i < sim->job_count; i++)
        in_flight[i] = sim->jobs[i].trial.probe;
    for (int i = 0; i < sim->options.hosts; i++)
        hosts[i] = i;
    struct plan_evidence evidence = {.trials = (const struct plan_trial *)sim->outcome.trials->data,
                                     .trial_count = sim->outcome.trials->len,
                                     .in_flight = in_flight,
                                     .in_flight_count = (size_t)sim->job_count,
                                     .cached = (const struct plan_build *)sim->cache->data,
                                     .cached_count = sim->cache->len,
                                     .hosts = hosts,
                                     .host_count = (size_t)sim->options.hosts,
                                     .slots = sim->options.slots,
                                     .failure_known = true,
                                     .seconds_left = sim->options.budget * RUN_SECONDS - sim->seconds_spent};
    double start = cpu_seconds();
    planner_step(out, sim->outcome.planner, &evidence);
    double seconds = cpu_seconds() - start;
    sim->outcome.steps++;
    sim->outcome.step_seconds += seconds;
    sim->outcome.slowest_step_seconds = MAX(sim->outcome.slowest_step_seconds, seconds);
    if (sim->options.restarts)
        check_restart(sim, &evidence, out);
}

struct outcome simulate(const struct world *world, struct simulation_options options)
{
    options.slots = CLAMP(options.slots, 1, MOST_SLOTS);
    options.hosts = CLAMP(options.hosts, 1, MOST_SLOTS);
    options.budget = options.budget > 0 ? options.budget : PLENTY_RUNS;
    struct simulation sim = {.world = world,
                             .options = options,
                             .outcome = {.trials = g_array_new(FALSE, FALSE, sizeof(struct plan_trial)),
                                         .planner = planner_new(&world->problem)},
                             .cache = g_array_new(FALSE, FALSE, sizeof(struct plan_build)),
                             .generations = g_new0(int, world->problem.commit_count)};
    struct plan_step step;
    for (take_step(&step, &sim); step.action != PLAN_FINISH; take_step(&step, &sim)) {
        if (step.action == PLAN_PROBE)
            start_job(&sim, &step.probe);
        if (step.action == PLAN_WAIT || sim.job_count == options.slots)
            finish_next_job(&sim);
    }
    sim.outcome.belief = step.belief;
    g_array_unref(sim.cache);
    g_free(sim.generations);
    return sim.outcome;
}

void outcome_clear(struct outcome *outcome)
{
    g_array_unref(outcome->trials);
    planner_free(outcome->planner);
}
