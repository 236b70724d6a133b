/* base/http and the API client on top of it, against a small server on loopback. */
#include <arpa/inet.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zstd.h>

#include "base/api_client.h"
#include "base/files/tree.h"
#include "base/http.h"
#include "base/protocol.h"
#include "tests/unit/check.h"

/* Gives each reply in turn, and the last one from then on. "" is silence. */
struct server {
    const char *const *replies;
    int listener;
    char url[64];
    GThread *thread;
    atomic_int connection;
    int connections;
    GPtrArray *heads, *bodies;
    atomic_bool is_silent;
};

#define REPLY(status, length, body) "HTTP/1.1 " status "\r\nContent-Length: " #length "\r\n\r\n" body
#define REPLIES(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool read_request(struct server *server, int fd)
{
    GString *head = g_string_new(NULL);
    for (char byte; !g_str_has_suffix(head->str, "\r\n\r\n"); g_string_append_c(head, byte))
        if (read(fd, &byte, 1) != 1)
            return g_string_free(head, TRUE);
    const char *length = strstr(head->str, "Content-Length: ");
    size_t size = length ? strtoul(strchr(length, ' '), NULL, 10) : 0;
    char *body = g_malloc(size);
    bool is_whole = !size || recv(fd, body, size, MSG_WAITALL) == (ssize_t)size;
    g_ptr_array_add(server->heads, g_string_free(head, FALSE));
    g_ptr_array_add(server->bodies, g_bytes_new_take(body, size));
    return is_whole;
}

static void *serve(void *data)
{
    struct server *server = data;
    const char *const *reply = server->replies;
    for (int fd; (fd = accept(server->listener, NULL, NULL)) >= 0; close(fd)) {
        server->connection = fd;
        server->connections++;
        for (; read_request(server, fd); reply += reply[1] != NULL) {
            server->is_silent = !**reply;
            send(fd, *reply, strlen(*reply), MSG_NOSIGNAL);
        }
    }
    return NULL;
}

static void server_start(struct server *server, const char *const *replies)
{
    *server = (struct server){replies, socket(AF_INET, SOCK_STREAM, 0), .connection = -1,
                              .heads = g_ptr_array_new_with_free_func(g_free),
                              .bodies = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    assert_int_equal(bind(server->listener, (struct sockaddr *)&address, size), 0);
    listen(server->listener, 8);
    getsockname(server->listener, (struct sockaddr *)&address, &size);
    g_snprintf(server->url, sizeof server->url, "http://127.0.0.1:%d/", ntohs(address.sin_port));
    server->thread = g_thread_new("server", serve, server);
}

static void server_stop(struct server *server)
{
    shutdown(server->listener, SHUT_RDWR);
    shutdown(server->connection, SHUT_RDWR);
    g_thread_join(server->thread);
    close(server->listener);
    g_ptr_array_unref(server->heads);
    g_ptr_array_unref(server->bodies);
}

static enum error_code failure_of(struct http_request request)
{
    struct http_reply reply = {0};
    struct error err = {0};
    int rc = http_send(&reply, &request, &err);
    http_reply_clear(&reply);
    return rc < 0 ? err.code : 0;
}

static void requests_and_replies_arrive_whole_on_one_connection(void **state)
{
    struct server server;
    server_start(&server, REPLIES("HTTP/1.1 302 Found\r\nLocation: /next\r\nLink: a\r\nLINK:  b \r\n"
                                  "Content-Length: 2\r\n\r\nhi"));
    setenv("http_proxy", server.url, 1);
    struct http_request request = {"PATCH", server.url, REPLIES("X-Test: 1"), "a\0b", 3};
    struct http_reply reply;
    struct error err;
    assert_worked(http_send(&reply, &request, &err), &err);
    assert_int_equal(failure_of((struct http_request){.url = server.url}), 0);
    unsetenv("http_proxy");

    assert_int_equal(reply.status, 302);
    assert_string_equal(reply.body, "hi");
    assert_string_equal(json_get_text(reply.headers, "link", ""), "a, b");
    assert_int_equal(server.heads->len, 2);
    assert_int_equal(server.connections, 1);
    assert_contains(server.heads->pdata[0], "PATCH / HTTP/1.1");
    assert_contains(server.heads->pdata[0], "\r\nX-Test: 1\r\n");
    assert_contains(server.heads->pdata[1], "GET / HTTP/1.1");
    assert_memory_equal(g_bytes_get_data(server.bodies->pdata[0], NULL), "a\0b", 3);
    http_reply_clear(&reply);
    server_stop(&server);
}

static void replies_are_bounded_and_only_a_success_reaches_the_sink(void **state)
{
    struct server server;
    server_start(&server, REPLIES(REPLY("404 No", 4, "gone"), REPLY("200 OK", 5, "12345")));
    struct http_request request = {.url = server.url, .sink = tmpfile()};
    assert_int_equal(failure_of(request), 0);
    assert_int_equal(ftell(request.sink), 0);
    assert_int_equal(failure_of(request), 0);
    assert_int_equal(ftell(request.sink), 5);
    fclose(request.sink);
    assert_int_equal(failure_of((struct http_request){.url = server.url, .max_reply_bytes = 5}), 0);
    assert_int_equal(failure_of((struct http_request){.url = server.url, .max_reply_bytes = 4}),
                     ERR_TOO_LARGE);
    server_stop(&server);
}

static void malformed_requests_are_never_sent(void **state)
{
    struct server server;
    server_start(&server, REPLIES(REPLY("200 OK", 0, "")));
    char *other_scheme = g_strconcat("ftp", strchr(server.url, ':'), NULL);
    char *two_lines = g_strconcat(server.url, "a\r\nX: 1", NULL);
    const struct http_request requests[] = {
        {"GET", server.url, REPLIES("A: 1\r\nB: 2")},
        {"GET", server.url, REPLIES("no name")},
        {"GET /other", server.url},
        {"GET", other_scheme},
        {"GET", two_lines},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        assert_int_equal(failure_of(requests[i]), ERR_INPUT);
    assert_int_equal(server.connections, 0);
    g_free(other_scheme);
    g_free(two_lines);
    server_stop(&server);
}

static void silence_ends_by_cancelling_or_by_timeout(void **state)
{
    struct server server;
    server_start(&server, REPLIES(""));
    assert_int_equal(
        failure_of((struct http_request){.url = server.url, .cancel = &server.is_silent, .silence_s = 1e6}),
        ERR_TRANSIENT);
    assert_int_equal(failure_of((struct http_request){.url = server.url, .timeout_s = 0.05}), ERR_TRANSIENT);
    server_stop(&server);
}

static void tls_is_verified(void **state)
{
    char *dir = g_dir_make_tmp("heisen-tls-XXXXXX", NULL), *ca_file = g_build_filename(dir, "cert", NULL);
    char *line = "openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=test "
                 "-addext subjectAltName=IP:127.0.0.1 2>/dev/null && "
                 "exec openssl s_server -www -accept 127.0.0.1:0 -key key -cert cert 2>/dev/null";
    GPid pid;
    int output, port = 0;
    assert_true(g_spawn_async_with_pipes(dir, (char *[]){"/bin/sh", "-c", line, NULL}, NULL,
                                         G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid, NULL, &output, NULL,
                                         NULL));
    FILE *lines = fdopen(output, "r");
    for (char text[200]; !port && fgets(text, sizeof text, lines);)
        port = g_str_has_prefix(text, "ACCEPT") ? atoi(strrchr(text, ':') + 1) : 0;
    char *url = g_strdup_printf("https://127.0.0.1:%d/", port);
    char *other_name = g_strdup_printf("https://localhost:%d/", port);
    enum error_code trusted = failure_of((struct http_request){.url = url, .ca_file = ca_file});
    enum error_code unknown = failure_of((struct http_request){.url = url});
    enum error_code misnamed = failure_of((struct http_request){.url = other_name, .ca_file = ca_file});
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    fclose(lines);
    tree_empty(dir, NULL, &(struct error){0});
    rmdir(dir);
    g_free(other_name);
    g_free(url);
    g_free(ca_file);
    g_free(dir);
    assert_int_equal(trusted, 0);
    assert_int_equal(unknown, ERR_INPUT);
    assert_int_equal(misnamed, ERR_INPUT);
}

static int call_server(struct server *server, const struct api_call *call, struct error *err)
{
    struct api_client *client;
    assert_worked(
        api_client_connect(&client, &(struct api_remote){server->url, "secret\n", .retry_s = 600}, err), err);
    json_t *reply = NULL;
    int rc = client->call(&reply, client, call, err);
    json_decref(reply);
    client->destroy(client);
    return rc;
}

static void the_client_repeats_only_what_may_work_later(void **state)
{
    struct server server;
    server_start(&server, REPLIES(REPLY("502 Bad Gateway", 6, "<html>"),
                                  REPLY("409 Conflict", 28, "{\"error\":{\"message\":\"gone\"}}")));
    json_t *query = json_pack("{ss si sn}", "job", "a b&c=é", "run", 7, "absent");
    struct error err;
    assert_int_equal(call_server(&server, &(struct api_call){"POST", "/api/v1/x", query, query}, &err), -1);
    assert_int_equal(err.code, ERR_CONFLICT);
    assert_string_equal(err.message, "gone");
    assert_int_equal(server.heads->len, 2);
    assert_contains(server.heads->pdata[1], "POST /api/v1/x?job=a%20b%26c%3D%C3%A9&run=7 HTTP");
    assert_contains(server.heads->pdata[1], "\r\nAuthorization: Bearer secret\r\n");
    json_decref(query);
    server_stop(&server);
}

static size_t unpacked_size(const struct server *server, unsigned request)
{
    size_t size;
    const void *frame = g_bytes_get_data(server->bodies->pdata[request], &size);
    return ZSTD_getFrameContentSize(frame, size);
}

static void a_pipe_is_sent_as_a_body_or_in_parts(void **state)
{
    const size_t sizes[] = {0, PROTOCOL_PART_BYTES - 1, PROTOCOL_PART_BYTES, 2 * PROTOCOL_PART_BYTES + 1};
    const unsigned parts[] = {0, 0, 1, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        struct server server;
        server_start(&server, REPLIES(REPLY("200 OK", 2, "{}")));
        char *command = g_strdup_printf("head -c %zu /dev/urandom", sizes[i]);
        struct api_call call = {"POST", "/api/v1/reports", .file = popen(command, "r")};
        struct error err;
        assert_worked(call_server(&server, &call, &err), &err);
        assert_int_equal(server.heads->len, parts[i] + 1);
        size_t total = g_bytes_get_size(server.bodies->pdata[parts[i]]);
        for (unsigned part = 0; part < parts[i]; total += unpacked_size(&server, part++)) {
            const char *name = strstr(server.heads->pdata[parts[i]], "?upload=") + strlen("?upload=");
            char *line = g_strdup_printf("PUT /api/v1/uploads/%.32s?offset=%zu ", name, total);
            assert_contains(server.heads->pdata[part], line);
            g_free(line);
        }
        assert_int_equal(total, sizes[i]);
        pclose(call.file);
        g_free(command);
        server_stop(&server);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_and_replies_arrive_whole_on_one_connection),
        cmocka_unit_test(replies_are_bounded_and_only_a_success_reaches_the_sink),
        cmocka_unit_test(malformed_requests_are_never_sent),
        cmocka_unit_test(silence_ends_by_cancelling_or_by_timeout),
        cmocka_unit_test(tls_is_verified),
        cmocka_unit_test(the_client_repeats_only_what_may_work_later),
        cmocka_unit_test(a_pipe_is_sent_as_a_body_or_in_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
