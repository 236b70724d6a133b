#include "daemon/serve/http/preauth.h"

#include "daemon/serve/api/access.h"

struct preauth {
    struct app *app;
    preauth_callback *callback;
    GThreadPool *checker;
    GAsyncQueue *checked;
    struct event *news;
};

struct preauth_check {
    void *subject; /* for the loop's thread alone; NULL once cancelled */
    json_t *headers;
    int rc;
    struct error refusal;
};

static void identify(void *item, void *data)
{
    struct preauth *preauth = data;
    struct preauth_check *check = item;
    /* Any good token passes here. The route's own role is checked later. */
    struct request request = {.app = preauth->app, .method = "GET", .headers = check->headers};
    check->rc = access_identify(&request, ROLE_READ, &check->refusal);
    g_async_queue_push(preauth->checked, check);
    event_active(preauth->news, 0, 0);
}

static void deliver(evutil_socket_t unused, short what, void *data)
{
    struct preauth *preauth = data;
    for (struct preauth_check *check; (check = g_async_queue_try_pop(preauth->checked)); g_free(check)) {
        if (check->subject)
            preauth->callback(check->subject, check->rc < 0 ? &check->refusal : NULL);
        json_decref(check->headers);
    }
}

struct preauth *preauth_new(struct event_base *base, struct app *app, preauth_callback *callback)
{
    struct preauth *preauth = g_new(struct preauth, 1);
    *preauth = (struct preauth){app, callback, g_thread_pool_new(identify, preauth, 1, TRUE, NULL),
                                g_async_queue_new(), event_new(base, -1, 0, deliver, preauth)};
    return preauth;
}

void preauth_free(struct preauth *preauth)
{
    g_thread_pool_free(preauth->checker, FALSE, TRUE);
    deliver(-1, 0, preauth);
    event_free(preauth->news);
    g_async_queue_unref(preauth->checked);
    g_free(preauth);
}

struct preauth_check *preauth_start(struct preauth *preauth, const struct head *head, void *subject)
{
    struct preauth_check *check = g_new(struct preauth_check, 1);
    *check = (struct preauth_check){
        subject, json_pack("{s:o,s:o,s:o}", "authorization", json_text(head->authorization), "cookie",
                           json_text(head->cookie), "host", json_text(head->host))};
    g_thread_pool_push(preauth->checker, check, NULL);
    return check;
}

void preauth_cancel(struct preauth_check *check)
{
    check->subject = NULL;
}
