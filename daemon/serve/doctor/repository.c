#include "base/branches.h"
#include "daemon/common/git/repo.h"
#include "daemon/serve/doctor/doctor.h"

enum { RECENT_REPORTS = 10000, COMMITS_TRIED = 20 };

#define RECENT_OF_PROJECT                                                             \
    " FROM reports WHERE id > (SELECT max(id) FROM reports) - ? AND NOT pull_request" \
    " AND project_id = (SELECT id FROM projects WHERE name = ?)"

static bool check_branches(struct examination *exam, git_repository *repo)
{
    const json_t *branches = exam->project->branches;
    json_t *tips = repo_branch_tips(repo, branches);
    size_t count = json_array_size(tips);
    char **globs = json_to_strv(branches), *names = g_strjoinv(", ", globs);
    if (count)
        examination_add(exam, FINDING_OK, NULL, "%s was fetched, and has %zu of the branches (%s)",
                        exam->project->repository, count, names);
    else
        examination_add(exam, FINDING_PROBLEM, "Set 'branches' to those whose failures should be hunted.",
                        "%s has none of the branches (%s)", exam->project->repository, names);
    g_free(names);
    g_strfreev(globs);
    json_decref(tips);
    return count;
}

/* Some reports may be of other branches. If all are, the configuration or the CI job is wrong. */
static int check_commits(struct examination *exam, git_repository *repo, struct error *err)
{
    struct db *db = store_read(exam->app->store);
    json_t *commits = db_column(db,
                                "SELECT commit_id" RECENT_OF_PROJECT " AND commit_id IS NOT NULL"
                                " GROUP BY commit_id ORDER BY max(id) DESC LIMIT ?",
                                RECENT_REPORTS, exam->name, COMMITS_TRIED);
    int rc = store_end(exam->app->store, db, 0, err);
    char *found = NULL;
    struct error why;
    for (size_t i = 0; !found && i < json_array_size(commits); i++)
        repo_resolve_on(&found, repo, json_string_value(json_array_get(commits, i)), exam->project->branches,
                        &why);
    if (json_array_size(commits) && !found)
        examination_add(exam, FINDING_PROBLEM,
                        "Check 'repository' and 'branches', and that CI reports commits that were pushed.",
                        "none of the latest reported commits, such as %.12s, is on the project's branches",
                        json_string_value(json_array_get(commits, 0)));
    g_free(found);
    json_decref(commits);
    return rc;
}

/* A report that names another branch is not hunted, even if its commit is on one of the project's. */
static int check_reported_branches(struct examination *exam, struct error *err)
{
    struct db *db = store_read(exam->app->store);
    json_t *names =
        db_column(db, "SELECT coalesce(branch, '')" RECENT_OF_PROJECT " GROUP BY 1 ORDER BY max(id) DESC",
                  RECENT_REPORTS, exam->name);
    bool any_hunted = !json_array_size(names);
    JSON_EACH (name, names)
        any_hunted |=
            !json_string_length(name) || branches_include(exam->project->branches, json_string_value(name));
    if (!any_hunted)
        examination_add(exam, FINDING_PROBLEM,
                        "Add it to 'branches', or give `heisen ingest` the right --branch.",
                        "the latest reports all name branches that are not hunted, such as '%s'",
                        json_string_value(json_array_get(names, 0)));
    json_decref(names);
    return store_end(exam->app->store, db, 0, err);
}

static void check_companion(struct examination *exam, const struct project_part *companion)
{
    git_repository *repo = NULL;
    struct error why;
    char *tip = NULL;
    if (repo_fetch(&repo, exam->config, companion->repository, &exam->app->stopping, &why) < 0 ||
        repo_resolve_on(&tip, repo, NULL, companion->branches, &why) < 0)
        examination_add(exam, FINDING_PROBLEM, "Check its 'repository' and 'branches'.",
                        "the companion %s: %s", companion->name, why.message);
    g_free(tip);
    repo_close(repo);
}

int doctor_check_repository(struct examination *exam, struct error *err)
{
    const char *repository = exam->project->repository;
    git_repository *repo = NULL;
    struct error why;
    int rc = 0;
    if (!repository)
        examination_add(exam, FINDING_NOTE, "To hunt them, set 'repository' and 'test'.",
                        "there is none, so failures are only clustered");
    else if (repo_fetch(&repo, exam->config, repository, &exam->app->stopping, &why) < 0)
        examination_add(exam, FINDING_PROBLEM,
                        "Check 'repository', and that `git ls-remote` reads it without a prompt, as the "
                        "user that heisen runs as.",
                        "%s", why.message);
    else if (check_branches(exam, repo))
        rc = check_commits(exam, repo, err) < 0 ? -1 : check_reported_branches(exam, err);
    repo_close(repo);
    ARRAY_EACH (const struct project_part, part, exam->project->parts)
        if (part->repository)
            check_companion(exam, part);
    return rc;
}
