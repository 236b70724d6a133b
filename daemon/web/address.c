#include "daemon/web/address.h"

bool address_record(struct db *db, const char *url)
{
    bool first = !db_int(db, "SELECT count(*) FROM pages");
    db_exec(db, "REPLACE INTO pages VALUES (1, ?)", url);
    return first;
}

char *address_of_pages(struct db *db, const struct config *config)
{
    return db_text(db, "SELECT rtrim(coalesce(?, (SELECT url FROM pages)), '/')",
                   json_get_text(json_object_get(config->root, "web"), "url", NULL));
}
