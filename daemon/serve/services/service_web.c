#include "base/log.h"
#include "daemon/common/app/web_address.h"
#include "daemon/serve/api/sessions.h"
#include "daemon/serve/service.h"

/* Only the first start prints a link: later, more people may be reading the log. */
static int start(void **state, struct app *app, const char *url, struct error *err)
{
    struct config *config = app_config(app);
    struct db *db = store_write(app->store);
    bool first = web_address_record(db, url);
    char *pages = web_address_of_pages(db, config);
    char *link = first ? sign_in_link_create(db, pages, ROLE_ADMIN, NULL) : NULL;
    int rc = store_end(app->store, db, 0, err);
    if (rc == 0 && link)
        log_line(LOG_INFO, "sign in at %s (once, within %d minutes; `heisen sign-in` prints another link)",
                 link, SIGN_IN_LINK_LIFE_S / 60);
    else if (rc == 0)
        log_line(LOG_INFO, "the pages are at %s (`heisen sign-in` prints a link that signs you in)", pages);
    g_free(link);
    g_free(pages);
    config_unref(config);
    return rc;
}

static void stop(void *state)
{
}

const struct service service_web = {start, stop};
