#include "daemon/common/app/web_address.h"

static const char *configured_url(const struct config *config)
{
    return config->web.url;
}

bool web_address_record(struct db *db, const char *url)
{
    bool first = !db_int(db, "SELECT count(*) FROM pages");
    db_exec(db, "REPLACE INTO pages VALUES (1, ?)", url);
    return first;
}

char *web_address_of_pages(struct db *db, const struct config *config)
{
    return db_text(db, "SELECT rtrim(coalesce(?, (SELECT url FROM pages)), '/')", configured_url(config));
}

char *web_address_of_cluster(const struct config *config, const char *cluster_id)
{
    const char *url = configured_url(config);
    return url ? g_build_path("/", url, "clusters", cluster_id, NULL) : NULL;
}
