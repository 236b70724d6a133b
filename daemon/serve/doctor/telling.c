/* Checks that a project's news will reach someone: its triage rules and its webhooks. */
#include "daemon/serve/doctor/doctor.h"
#include "daemon/triage/routing.h"
#include "daemon/triage/webhooks.h"

enum { SIGNATURES_TRIED = 2000 };

/* The latest failure in CI or a night of each of the signatures that were seen last. */
static struct db_result *query_examples(struct db *db, const char *project)
{
    return db_query(
        db,
        "SELECT e.line, unzstd(e.excerpt), t.name, f.package, s.files, r.job, f.platform, f.stress FROM"
        " (SELECT id, files FROM signatures WHERE project_id = (SELECT id FROM projects WHERE name = ?)"
        "  AND failures ORDER BY last_seen DESC LIMIT ?) s CROSS JOIN failures f ON f.id = (SELECT id FROM failures"
        "  WHERE signature_id = s.id AND (+report_id IS NOT NULL OR +on_branch) ORDER BY created_at DESC LIMIT 1)"
        " JOIN evidence e ON e.id = f.evidence_id LEFT JOIN tests t ON t.id = f.test_id"
        " LEFT JOIN reports r ON r.id = f.report_id",
        project, SIGNATURES_TRIED);
}

int doctor_check_routing(struct examination *exam, struct error *err)
{
    const GArray *rules = exam->project->triage.rules;
    if (!rules->len)
        return 0;
    struct db *db = store_read(exam->app->store);
    struct db_result *rows = query_examples(db, exam->name);
    int rc = store_end(exam->app->store, db, 0, err);
    git_repository *repo = repo_open_clone(exam->config, exam->project->repository);
    struct checkout *checkout = checkout_read(repo, exam->project);
    bool *matched = g_new0(bool, rules->len);
    for (struct typical_failure f = {0};
         db_next(rows, &f.signature, &f.excerpt, &f.test, &f.package, &f.files, &f.context.job,
                 &f.context.platform, &f.context.stress);)
        for (guint i = 0; i < rules->len; i++)
            matched[i] =
                matched[i] ||
                routing_rule_matches(&g_array_index(rules, struct triage_rule, i).match, checkout, &f, NULL);
    for (guint i = 0; db_result_size(rows) && i < rules->len; i++)
        if (!matched[i])
            examination_add(exam, FINDING_NOTE,
                            "If it should, compare it with what `heisen show --json` prints.",
                            "triage rule %u matches the latest failure of no cluster", i + 1);
    g_free(matched);
    checkout_free(checkout);
    repo_close(repo);
    db_result_free(rows);
    return rc;
}

int doctor_check_webhooks(struct examination *exam, struct error *err)
{
    struct db *db = store_read(exam->app->store);
    ARRAY_EACH (const struct webhook_config, webhook, exam->project->webhooks) {
        char *problem = db_text(db, "SELECT problem FROM webhooks WHERE project = ? AND name = ?", exam->name,
                                webhook->name);
        struct error why;
        if (webhook_check(webhook, exam->config, &why) < 0)
            examination_add(
                exam, FINDING_PROBLEM,
                "Give the daemon that variable or file. To check with its environment, run this with --server.",
                "%s: %s", webhook->name, why.message);
        else if (problem)
            examination_add(exam, FINDING_PROBLEM,
                            "Check its address and its receiver. No event is lost meanwhile.", "%s: %s",
                            webhook->name, problem);
        else
            examination_add(exam, FINDING_OK, NULL, "%s has had no trouble; nothing was sent to try it",
                            webhook->name);
        g_free(problem);
    }
    return store_end(exam->app->store, db, 0, err);
}
