#include "daemon/clusters/failures.h"

#include <string.h>

#include "daemon/clusters/ancestors.h"
#include "daemon/clusters/clusters.h"
#include "daemon/clusters/failed_reports.h"
#include "daemon/clusters/signatures.h"
#include "daemon/clusters/test_ids.h"
#include "daemon/common/store/compress.h"

GBytes *failure_pack(const struct failure *failure)
{
    return compress_bytes(failure->excerpt, strlen(failure->excerpt));
}

static int64_t store_evidence(struct db *db, const struct failure *failure, int64_t signature_id,
                              const struct sighting *sighting)
{
    int64_t id = 0;
    if (sighting->observation_id)
        id = db_int(db,
                    "SELECT evidence_id FROM failures WHERE observation_id = ? AND +signature_id = ? LIMIT 1",
                    sighting->observation_id, signature_id);
    if (id)
        return id;
    GBytes *packed = sighting->packed ? g_bytes_ref(sighting->packed) : failure_pack(failure);
    id = db_insert(db, "INSERT INTO evidence (line, job, collected, excerpt) VALUES (?, ?, ?, ?)",
                   failure->line, sighting->context->job, sighting->collected, packed);
    g_bytes_unref(packed);
    return id;
}

int64_t failure_record(struct db *db, const struct failure *failure, const struct sighting *sighting)
{
    int64_t signature_id =
        ancestors_intern(db, sighting->project_id,
                         &(struct descendant){sighting->rules, failure, sighting->report}, sighting->seen_at);
    int64_t evidence_id = store_evidence(db, failure, signature_id, sighting);
    int64_t test_id = test_id_intern(db, sighting->project_id, failure->test);
    /* A rerun does not change the spelling, so a project's rules need only know the names that its CI uploads. */
    if (test_id && sighting->report_id)
        test_id_respell(db, test_id, failure->test);
    char *parts = failure_digest_parts(failure->parts);
    int64_t id = db_insert(
        db,
        "INSERT INTO failures (signature_id, evidence_id, report_id, observation_id, run, test_id,"
        " platform, arch, stress, created_at, on_branch, sources, job_key, package, parts)"
        " VALUES (?, ?, nullif(?, 0), nullif(?, 0), nullif(?, 0), nullif(?, 0), ?, ?,"
        " coalesce(?, '[]'), ?, coalesce((SELECT NOT pull_request FROM reports WHERE id = ?3), ?), ?, ?, ?, ?)",
        signature_id, evidence_id, sighting->report_id, sighting->observation_id, sighting->run, test_id,
        sighting->platform, sighting->arch, sighting->stress, sighting->seen_at, sighting->huntable,
        failure->sources, sighting->job_key, failure->package, parts);
    g_free(parts);
    signature_count(db, id);
    if (sighting->huntable && !failure->infrastructure)
        cluster_set_unhunted(db, id);
    return signature_id;
}

void failures_join(struct db *db, int64_t id, int64_t repeat_id, unsigned sources, bool takes_signature)
{
    struct db_result *clusters =
        db_query(db,
                 "SELECT DISTINCT s.cluster_id FROM failures f JOIN signatures s ON s.id = f.signature_id"
                 " WHERE f.id IN (?, ?)",
                 id, repeat_id);
    json_t *reports = db_column(db, "SELECT report_id FROM failures WHERE id IN (?, ?)", id, repeat_id);
    signature_retract(db, id);
    signature_retract(db, repeat_id);
    db_exec(db, "DELETE FROM evidence WHERE id = (SELECT evidence_id FROM failures WHERE id = ?)",
            takes_signature ? id : repeat_id);
    db_exec(
        db,
        "UPDATE failures AS f SET sources = ?3, signature_id = iif(?4, other.signature_id, f.signature_id),"
        " evidence_id = iif(?4, other.evidence_id, f.evidence_id), test_id = coalesce(f.test_id, other.test_id),"
        " platform = coalesce(f.platform, other.platform), arch = coalesce(f.arch, other.arch),"
        " package = coalesce(f.package, other.package), parts = f.parts || other.parts,"
        " stress = iif(f.stress = '[]', other.stress, f.stress) FROM failures other WHERE f.id = ?1 AND other.id = ?2",
        id, repeat_id, sources, takes_signature);
    db_exec(db, "DELETE FROM failures WHERE id = ?", repeat_id);
    signature_count(db, id);
    failed_reports_refresh(db, reports);
    json_decref(reports);
    for (const char *cluster_id; db_next(clusters, &cluster_id);) {
        cluster_replace_unhunted(db, cluster_id, repeat_id, id);
        cluster_pass_on_unhunted(db, cluster_id);
    }
    db_result_free(clusters);
}

void failures_move(struct db *db, const json_t *ids, int64_t signature_id)
{
    JSON_EACH (item, ids) {
        int64_t id = json_integer_value(item);
        signature_uncount(db, id);
        db_exec(db, "UPDATE failures SET signature_id = ? WHERE id = ?", signature_id, id);
        signature_count(db, id);
    }
    json_t *reports = db_column(
        db, "SELECT DISTINCT f.report_id FROM json_each(?) CROSS JOIN failures f ON f.id = value", ids);
    failed_reports_refresh(db, reports);
    json_decref(reports);
}

void failures_move_all(struct db *db, int64_t from_id, int64_t to_id)
{
    signature_transfer_counts(db, from_id, to_id);
    failed_reports_transfer(db, from_id, to_id);
    db_exec(db, "UPDATE failures SET signature_id = ? WHERE signature_id = ?", to_id, from_id);
}

void failure_delete(struct db *db, int64_t id)
{
    int64_t evidence_id = db_int(db, "DELETE FROM failures WHERE id = ? RETURNING evidence_id", id);
    db_exec(db, "DELETE FROM evidence WHERE id = ?", evidence_id);
}

void evidence_set_line(struct db *db, int64_t id, const char *line)
{
    db_exec(db, "UPDATE evidence SET line = ? WHERE id = ?", line, id);
}

void evidence_set_excerpt(struct db *db, int64_t id, GBytes *packed)
{
    db_exec(db, "UPDATE evidence SET excerpt = ? WHERE id = ?", packed, id);
}

void failures_scrub(struct db *db, const struct db_filter *text, const struct db_filter *json)
{
    db_filter_column(db, "evidence", "line", text);
    db_filter_column(db, "failures", "stress", json);
}
