#include "daemon/serve/http/vetting.h"

#include "daemon/serve/web/access.h"

struct vetting {
    struct app *app;
    vetting_verdict *verdict;
    GThreadPool *checker;
    GAsyncQueue *checked;
    struct event *news;
};

struct vetting_ticket {
    void *subject; /* for the loop's thread alone; NULL once withdrawn */
    json_t *headers;
    int rc;
    struct error refusal;
};

static void check(void *item, void *data)
{
    struct vetting *vetting = data;
    struct vetting_ticket *ticket = item;
    /* The least that anyone may do. The handler checks what is really asked. */
    struct request request = {.app = vetting->app, .method = "GET", .headers = ticket->headers};
    ticket->rc = access_identify(&request, ROLE_READ, &ticket->refusal);
    g_async_queue_push(vetting->checked, ticket);
    event_active(vetting->news, 0, 0);
}

static void deliver(evutil_socket_t unused, short what, void *data)
{
    struct vetting *vetting = data;
    for (struct vetting_ticket *ticket; (ticket = g_async_queue_try_pop(vetting->checked)); g_free(ticket)) {
        if (ticket->subject)
            vetting->verdict(ticket->subject, ticket->rc < 0 ? &ticket->refusal : NULL);
        json_decref(ticket->headers);
    }
}

struct vetting *vetting_new(struct event_base *base, struct app *app, vetting_verdict *verdict)
{
    struct vetting *vetting = g_new(struct vetting, 1);
    *vetting = (struct vetting){app, verdict, g_thread_pool_new(check, vetting, 1, TRUE, NULL),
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

struct vetting_ticket *vetting_ask(struct vetting *vetting, const struct head *head, void *subject)
{
    struct vetting_ticket *ticket = g_new(struct vetting_ticket, 1);
    *ticket = (struct vetting_ticket){
        subject, json_pack("{s:o,s:o,s:o}", "authorization", json_text(head->authorization), "cookie",
                           json_text(head->cookie), "host", json_text(head->host))};
    g_thread_pool_push(vetting->checker, ticket, NULL);
    return ticket;
}

void vetting_withdraw(struct vetting_ticket *ticket)
{
    ticket->subject = NULL;
}
