#include "daemon/common/app/web_address.h"

bool web_address_record(struct db *db, const char *url)
{
    bool first = !db_int(db, "SELECT count(*) FROM pages");
    db_exec(db, "REPLACE INTO pages VALUES (1, ?)", url);
    return first;
}

char *web_address_of_pages(struct db *db, const struct config *config)
{
    return db_text(db, "SELECT rtrim(coalesce(?, (SELECT url FROM pages)), '/')", config->web.url);
}

char *web_address_of_cluster(const struct config *config, const char *cluster_id)
{
    const char *url = config->web.url;
    return url ? g_build_path("/", url, "clusters", cluster_id, NULL) : NULL;
}
