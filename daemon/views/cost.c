#include "daemon/views/cost.h"

#include <time.h>

#include "base/record.h"
#include "core/rate.h"
#include "daemon/common/app/clock.h"

enum period { PERIOD_NOW, PERIOD_BEFORE, PERIOD_COUNT };
enum measure { MEASURE_JOBS, MEASURE_PULL_REQUESTS, MEASURE_RETRIES, MEASURE_SECONDS, MEASURE_COUNT };
static const char *const measure_names[] = {"jobs", "pull_requests", "retries", "seconds", NULL};

/* One attempt at a job in CI. */
struct job {
    int64_t day;
    const char *pull_request; /* NULL on a branch; once the jobs are sorted, one pointer for each */
    bool retried;
    const char *signatures; /* as in failed_reports */
};

/* The costs of one cluster, or of all. */
struct account {
    int64_t signature_id; /* the cluster's lowest */
    double costs[PERIOD_COUNT][MEASURE_COUNT];
    /* What was last charged, so that nothing is charged twice. */
    const struct job *last_failed, *last_retried;
    const char *last_blocked[PERIOD_COUNT];
    /* What has failed one pull request and nothing else is probably that change's own doing. */
    const char *first_pull_request;
    bool is_flake;
    int jobs_by_day[]; /* of the present period */
};

struct books {
    const struct cost_query *query;
    int64_t first_day;
    GPtrArray *accounts;     /* owns them */
    GPtrArray *by_signature; /* by id, with gaps */
    struct account *total;
};

/* Whether the project with the id project_id is the one named ?1, if any. */
#define OF_PROJECT "(?1 IS NULL OR project_id = (SELECT id FROM projects WHERE name = ?1))"

static struct account *account_new(const struct cost_query *query, int64_t signature_id)
{
    struct account *account = g_malloc0(sizeof *account + query->days * sizeof(int));
    account->signature_id = signature_id;
    return account;
}

static void **slot_of(struct books *books, int64_t signature_id)
{
    if (signature_id >= books->by_signature->len)
        g_ptr_array_set_size(books->by_signature, (int)signature_id + 1);
    return &books->by_signature->pdata[signature_id];
}

static struct account *account_of(struct books *books, int64_t signature_id)
{
    void **slot = slot_of(books, signature_id);
    if (!*slot) {
        *slot = account_new(books->query, signature_id);
        g_ptr_array_add(books->accounts, *slot);
    }
    return *slot;
}

static void share_accounts(struct books *books, struct db *db)
{
    struct db_result *rows = db_query(
        db, "WITH shared AS MATERIALIZED (SELECT cluster_id, min(id) AS lowest FROM signatures"
            "  GROUP BY cluster_id HAVING count(*) > 1)"
            " SELECT s.id, lowest FROM shared CROSS JOIN signatures s USING (cluster_id)"
            " UNION ALL SELECT j.id, (SELECT min(id) FROM signatures WHERE cluster_id = s.cluster_id)"
            " FROM joined_signatures j CROSS JOIN signatures s ON s.id = j.into_id");
    for (int64_t id, lowest; db_next(rows, &id, &lowest);) {
        struct account *account = account_of(books, lowest);
        *slot_of(books, id) = account;
    }
    db_result_free(rows);
}

static int by_pull_request(const void *one, const void *other)
{
    return g_strcmp0(((const struct job *)one)->pull_request, ((const struct job *)other)->pull_request);
}

/* Those of one pull request are together. They borrow from rows. */
static GArray *read_jobs(struct db_result *rows)
{
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(struct job));
    for (struct job job; db_next(rows, &job.day, &job.pull_request, &job.retried, &job.signatures);)
        g_array_append_val(jobs, job);
    g_array_sort(jobs, by_pull_request);
    struct job *all = (struct job *)jobs->data;
    for (guint i = 1; i < jobs->len; i++)
        if (by_pull_request(&all[i - 1], &all[i]) == 0)
            all[i].pull_request = all[i - 1].pull_request;
    return jobs;
}

/* The account of the next signature in a job's list, or NULL after the last. This runs for every failure, and strtol()
 * would take most of the time. */
static struct account *next_account(struct books *books, const char **list, bool *passed_on_retry)
{
    const char *at = *list;
    if (!at || !*at)
        return NULL;
    *passed_on_retry = *at == '-';
    int64_t id = 0;
    for (at += *passed_on_retry; *at >= '0' && *at <= '9'; at++)
        id = 10 * id + *at - '0';
    *list = at + (*at != '\0');
    return account_of(books, id);
}

static void charge(struct account *account, const struct books *books, const struct job *job,
                   bool passed_on_retry)
{
    enum period period = job->day >= books->first_day ? PERIOD_NOW : PERIOD_BEFORE;
    double *costs = account->costs[period];
    if ((passed_on_retry || job->retried) && account->last_retried != job) {
        account->last_retried = job;
        costs[MEASURE_RETRIES]++;
    }
    if (passed_on_retry || account->last_failed == job)
        return;
    account->last_failed = job;
    costs[MEASURE_JOBS]++;
    if (job->pull_request && account->last_blocked[period] != job->pull_request) {
        account->last_blocked[period] = job->pull_request;
        costs[MEASURE_PULL_REQUESTS]++;
    }
    if (period == PERIOD_NOW)
        account->jobs_by_day[job->day - books->first_day]++;
}

static void charge_clusters(struct books *books, const struct job *job)
{
    const char *list = job->signatures;
    bool passed_on_retry;
    for (struct account *account; (account = next_account(books, &list, &passed_on_retry));) {
        charge(account, books, job, passed_on_retry);
        if (!account->first_pull_request)
            account->first_pull_request = job->pull_request;
        account->is_flake |=
            passed_on_retry || !job->pull_request || job->pull_request != account->first_pull_request;
    }
}

static void charge_total(struct books *books, const struct job *job)
{
    const char *list = job->signatures;
    bool passed_on_retry;
    for (struct account *account; (account = next_account(books, &list, &passed_on_retry));)
        if (!job->pull_request || account->is_flake)
            charge(books->total, books, job, passed_on_retry);
}

static void charge_jobs(struct books *books, struct db *db)
{
    int64_t days = books->query->days;
    struct db_result *rows = db_query(
        db,
        "SELECT day, pull_request, retried, group_concat(signatures) FROM failed_reports"
        " WHERE day >= ?2 AND day < ?3 AND " OF_PROJECT " GROUP BY day, project_id, job, attempt, platform",
        books->query->project, books->first_day - days, books->first_day + days);
    GArray *jobs = read_jobs(rows);
    for (guint i = 0; i < jobs->len; i++)
        charge_clusters(books, &g_array_index(jobs, struct job, i));
    for (guint i = 0; i < jobs->len; i++)
        charge_total(books, &g_array_index(jobs, struct job, i));
    g_array_unref(jobs);
    db_result_free(rows);
}

/* A hunt is charged to its cluster on the day that it ends. The total is the fleet's, so it has nights too. */
static void charge_machine_time(struct books *books, struct db *db)
{
    const char *project = books->query->project;
    int64_t earliest_day = books->first_day - books->query->days, signature_id;
    bool earlier;
    double seconds;
    struct db_result *hunts = db_query(
        db,
        "SELECT coalesce((SELECT id FROM signatures WHERE home_id = h.cluster_id),"
        "  (SELECT s.id FROM clusters c CROSS JOIN signatures s ON s.cluster_id = c.current_id WHERE c.id = h.cluster_id)),"
        " ended_at < ?3, seconds FROM hunts h INDEXED BY hunts_by_cost WHERE origin IN ('person', 'automatic')"
        " AND coalesce(ended_at, ?2) >= ?2 AND cluster_id IS NOT NULL AND seconds > 0 AND " OF_PROJECT,
        project, earliest_day * SECONDS_PER_DAY, books->first_day * SECONDS_PER_DAY);
    while (db_next(hunts, &signature_id, &earlier, &seconds))
        account_of(books, signature_id)->costs[earlier][MEASURE_SECONDS] += seconds;
    db_result_free(hunts);
    struct db_result *spent = db_query(
        db, "SELECT day < ?3, sum(seconds) FROM spending WHERE day >= ?2 AND " OF_PROJECT " GROUP BY 1",
        project, earliest_day, books->first_day);
    while (db_next(spent, &earlier, &seconds))
        books->total->costs[earlier][MEASURE_SECONDS] = seconds;
    db_result_free(spent);
}

/* Ties go by the other measures. */
static bool costs_more(const struct account *one, const struct account *other, int sort)
{
    for (int i = 0; i < MEASURE_COUNT; i++) {
        int measure = (sort + i) % MEASURE_COUNT;
        if (one->costs[PERIOD_NOW][measure] != other->costs[PERIOD_NOW][measure])
            return one->costs[PERIOD_NOW][measure] > other->costs[PERIOD_NOW][measure];
    }
    return one->signature_id < other->signature_id;
}

/* Few of many are wanted, so each is put in its place among those. */
static GPtrArray *dearest_accounts(const struct books *books, int sort)
{
    GPtrArray *dearest = g_ptr_array_new();
    for (guint i = 0; i < books->accounts->len; i++) {
        struct account *account = books->accounts->pdata[i];
        const double *costs = account->costs[PERIOD_NOW];
        if ((account->first_pull_request && !account->is_flake) ||
            costs[MEASURE_JOBS] + costs[MEASURE_RETRIES] + costs[MEASURE_SECONDS] == 0)
            continue;
        guint place = dearest->len;
        while (place > 0 && costs_more(account, dearest->pdata[place - 1], sort))
            place--;
        g_ptr_array_insert(dearest, (int)place, account);
        if (dearest->len > books->query->limit)
            g_ptr_array_set_size(dearest, (int)books->query->limit);
    }
    return dearest;
}

/* How many days of the earlier period came after the first report from a branch. */
static int64_t days_known_before(const struct books *books, struct db *db)
{
    return db_int(
        db,
        "SELECT max(0, min(?3, ?2 - min((SELECT min(created_at) FROM reports"
        "  WHERE project_id = p.id AND NOT pull_request)) / ?4)) FROM projects p WHERE ?1 IS NULL OR name = ?1",
        books->query->project, books->first_day, books->query->days, SECONDS_PER_DAY);
}

/* What has failed no job in the last quarter of the period is not getting worse, whatever it cost before that. */
static bool has_stopped(const struct account *account, int64_t days)
{
    for (int64_t day = days - 1; day >= 0 && day >= days - 2 - days / 4; day--)
        if (account->jobs_by_day[day])
            return false;
    return true;
}

/* If nothing had changed, the present period's share of the failed jobs would be its share of the time. */
static const char *judge_change(const struct account *account, const struct books *books, int64_t days_before)
{
    if (!days_before)
        return NULL;
    int64_t now = (int64_t)account->costs[PERIOD_NOW][MEASURE_JOBS];
    struct rate share = rate_of(now, now + (int64_t)account->costs[PERIOD_BEFORE][MEASURE_JOBS]);
    double days_now = (double)time(NULL) / SECONDS_PER_DAY - (double)books->first_day;
    double expected = days_now / (days_now + (double)days_before);
    if (share.low > expected && !has_stopped(account, books->query->days))
        return "worse";
    return share.high < expected ? "better" : "unclear";
}

static json_t *describe_costs(const double *costs)
{
    json_t *shown = json_object();
    for (int i = 0; i < MEASURE_COUNT; i++)
        json_object_set_new(shown, measure_names[i],
                            i == MEASURE_SECONDS ? json_real(costs[i]) : json_integer((json_int_t)costs[i]));
    return shown;
}

static json_t *describe(const struct account *account, const struct books *books, int64_t days_before)
{
    json_t *shown = describe_costs(account->costs[PERIOD_NOW]), *trend = json_array();
    for (int64_t day = 0; day < books->query->days; day++)
        json_array_append_new(trend, json_integer(account->jobs_by_day[day]));
    json_object_update_new(shown, json_pack("{s:o,s:s?,s:o}", "before",
                                            describe_costs(account->costs[PERIOD_BEFORE]), "change",
                                            judge_change(account, books, days_before), "trend", trend));
    return shown;
}

static json_t *dearest_clusters(const struct books *books, struct db *db, int sort, int64_t days_before)
{
    GPtrArray *charged = dearest_accounts(books, sort);
    json_t *clusters = json_array();
    for (guint i = 0; i < charged->len; i++) {
        const struct account *account = charged->pdata[i];
        char *id = db_text(db, "SELECT cluster_id FROM signatures WHERE id = ?", account->signature_id);
        json_t *cluster = db_row(
            db,
            "SELECT id, project, signature, test, coalesce((SELECT state FROM cluster_marks WHERE cluster_id = ?1"
            "  ORDER BY precedence), 'seen') AS state FROM cluster_totals WHERE id = ?1",
            id);
        if (cluster) {
            json_object_update_new(cluster, describe(account, books, days_before));
            json_array_append_new(clusters, cluster);
        }
        g_free(id);
    }
    g_ptr_array_unref(charged);
    return clusters;
}

int cost_view(json_t **out, struct db *db, const struct cost_query *query, struct error *err)
{
    int sort = query->sort ? enum_parse(measure_names, query->sort) : MEASURE_JOBS;
    if (sort < 0)
        return error_set(err, ERR_USAGE, "sort: expected jobs, pull_requests, retries or seconds, found '%s'",
                         query->sort);
    struct books books = {query, clock_today() - query->days + 1, g_ptr_array_new_with_free_func(g_free),
                          g_ptr_array_new(), account_new(query, 0)};
    share_accounts(&books, db);
    charge_jobs(&books, db);
    charge_machine_time(&books, db);
    int64_t days_before = days_known_before(&books, db);
    *out = json_pack("{s:I,s:I,s:I,s:o,s:o}", "since", (json_int_t)books.first_day * SECONDS_PER_DAY, "days",
                     (json_int_t)query->days, "days_before", (json_int_t)days_before, "total",
                     describe(books.total, &books, days_before), "clusters",
                     dearest_clusters(&books, db, sort, days_before));
    g_free(books.total);
    g_ptr_array_unref(books.by_signature);
    g_ptr_array_unref(books.accounts);
    return 0;
}
