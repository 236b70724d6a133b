#include "daemon/http/vetting.h"

#include "daemon/web/access.h"

struct vetting {
    struct store *store;
    vetting_verdict *verdict;
    GThreadPool *checker;
    GAsyncQueue *checked;
    struct event *news;
};

struct vetting_ticket {
    void *subject; /* for the loop's thread alone; NULL once withdrawn */
    char *authorization;
    int rc;
    struct error refusal;
};

static void check(void *item, void *data)
{
    struct vetting *vetting = data;
    struct vetting_ticket *ticket = item;
    struct request request = {.headers =
                                  json_pack("{s:o}", "authorization", json_text(ticket->authorization))};
    ticket->rc =
        token_authenticate(&request.caller, vetting->store, access_bearer(&request), &ticket->refusal);
    json_decref(request.headers);
    g_async_queue_push(vetting->checked, ticket);
    event_active(vetting->news, 0, 0);
}

static void deliver(evutil_socket_t unused, short what, void *data)
{
    struct vetting *vetting = data;
    for (struct vetting_ticket *ticket; (ticket = g_async_queue_try_pop(vetting->checked)); g_free(ticket)) {
        if (ticket->subject)
            vetting->verdict(ticket->subject, ticket->rc < 0 ? &ticket->refusal : NULL);
        g_free(ticket->authorization);
    }
}

struct vetting *vetting_new(struct event_base *base, struct store *store, vetting_verdict *verdict)
{
    struct vetting *vetting = g_new(struct vetting, 1);
    *vetting = (struct vetting){store, verdict, g_thread_pool_new(check, vetting, 1, TRUE, NULL),
                                g_async_queue_new(), event_new(base, -1, 0, deliver, vetting)};
    return vetting;
}

void vetting_free(struct vetting *vetting)
{
    g_thread_pool_free(vetting->checker, FALSE, TRUE);
    deliver(-1, 0, vetting);
    event_free(vetting->news);
    g_async_queue_unref(vetting->checked);
    g_free(vetting);
}

struct vetting_ticket *vetting_ask(struct vetting *vetting, const char *authorization, void *subject)
{
    struct vetting_ticket *ticket = g_new(struct vetting_ticket, 1);
    *ticket = (struct vetting_ticket){subject, g_strdup(authorization)};
    g_thread_pool_push(vetting->checker, ticket, NULL);
    return ticket;
}

void vetting_withdraw(struct vetting_ticket *ticket)
{
    ticket->subject = NULL;
}
