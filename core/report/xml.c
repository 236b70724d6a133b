/* Streams an XML result file through libxml2's SAX parser. No handler resolves an entity or loads a DTD. */
#include "core/report/xml.h"

#include <inttypes.h>
#include <libxml/parser.h>
#include <string.h>

#include "core/report/format.h"
#include "core/report/stray.h"
#include "core/report/xml_repair.h"

enum { MAX_DEPTH = 200, MAX_ATTRIBUTES = 1000, ELEMENT_OVERHEAD_BYTES = 256, SAX_FIELDS = 5 };

#define MISCOUNT "it counts %" PRId64 " failures, and the file lists %" PRId64

struct xml_reader {
    struct collector *collector;
    xmlParserCtxtPtr parser;
    const struct xml_dialect *dialect;
    json_t *state;
    GPtrArray *open; /* the elements that have not ended, outermost first */
    bool in_detail;
    struct xml_repair repair;
    GString *input, *repaired;
    long parsed_bytes; /* before repaired */
    long root_end;     /* 0 until it is reached */
    bool has_trailer;
    int64_t failure_elements, failed_before; /* the latter is the count of earlier files in the report */
    int64_t counted;                         /* failures, by a summary that is not around them */
    struct stray stray;
};

bool element_is(const struct element *element, const char *name)
{
    return element && strcmp(element->name, name) == 0;
}

const char *element_attribute(const struct element *element, const char *name)
{
    for (char **pair = element ? element->attributes : NULL; pair && *pair; pair += 2)
        if (strcmp(pair[0], name) == 0)
            return pair[1];
    return "";
}

bool element_has(const struct element *element, const char *attribute, const char *value)
{
    return g_ascii_strcasecmp(element_attribute(element, attribute), value) == 0;
}

const struct element *element_child(const struct element *element, const char *name)
{
    for (size_t i = 0; element && i < element->children->len; i++)
        if (element_is(element->children->pdata[i], name))
            return element->children->pdata[i];
    return NULL;
}

const char *element_text(const struct element *element)
{
    return element ? clip_text(&element->text) : "";
}

static void element_free(void *data)
{
    struct element *element = data;
    g_strfreev(element->attributes);
    clip_clear(&element->text);
    g_ptr_array_unref(element->children);
    g_free(element);
}

static const struct xml_dialect *dialect_of(const char *root)
{
    static const struct xml_dialect *const dialects[] = {&dialect_junit, &dialect_xunit, &dialect_nunit,
                                                         &dialect_trx};
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
        if (g_strv_contains(dialects[i]->roots, root))
            return dialects[i];
    return NULL;
}

/* Other XML, such as a coverage report, is plain text. But a declaration that leads to no root is ours to
 * refuse. */
static bool xml_recognises(const char *head)
{
    if (head[strspn(head, " \t\n\v\f\r")] != '<')
        return false;
    char **parts = g_regex_split_simple(
        "\\A(?:\\s++|<\\?.*?\\?>|<!--.*?-->|<!DOCTYPE[^[>]*+>)*+<(?:\\w+:)?([\\w.-]+)[\\s/>]", head,
        G_REGEX_DOTALL | G_REGEX_RAW, 0);
    const char *root = parts[0] ? parts[1] : NULL;
    bool ours = root ? dialect_of(root) != NULL
                     : g_regex_match_simple("\\A\\s*<(?:\\?xml|!DOCTYPE[^>]*\\[)", head, G_REGEX_RAW, 0);
    g_strfreev(parts);
    return ours;
}

static void refuse(struct xml_reader *reader, enum error_code code, const char *cause)
{
    if (!reader->collector->error.code)
        error_format(&reader->collector->error, code, "line %d: %s", reader->parser->input->line, cause);
    xmlStopParser(reader->parser);
}

static struct element *innermost(const struct xml_reader *reader)
{
    return reader->open->len ? reader->open->pdata[reader->open->len - 1] : NULL;
}

static void hold(struct xml_reader *reader, struct element *element, int64_t bytes)
{
    element->held_bytes += bytes;
    collector_hold(reader->collector, bytes);
}

static bool is_failure(const struct element *element)
{
    static const char *const names[] = {"failure",    "error", "flakyFailure", "flakyError", "rerunFailure",
                                        "rerunError", NULL};
    return g_strv_contains(names, element->name);
}

/* Some tools count failed tests, and others each assertion or attempt. */
static int64_t failures_listed(const struct xml_reader *reader)
{
    return MAX(reader->failure_elements, reader->collector->report.failed - reader->failed_before);
}

/* A header may know of failures that the file does not list, as when a test process died. */
static void audit_header(struct xml_reader *reader, const struct element *element)
{
    static const char *const counts[] = {"failures", "failed", "errors", "error", "timeout", "aborted", NULL};
    GString *quoted = g_string_new(NULL);
    int64_t claimed = 0, listed = failures_listed(reader) - element->failures_before;
    for (const char *const *name = counts; *name; name++) {
        int64_t count = CLAMP(g_ascii_strtoll(element_attribute(element, *name), NULL, 10), 0, G_MAXINT32);
        if (count)
            g_string_append_printf(quoted, " %s=\"%" PRId64 "\"", *name, count);
        claimed += count;
    }
    /* TRX has its counts beside the results, and not around them. */
    if (element_is(element, "Counters"))
        reader->counted = claimed;
    else if (!element->parent && reader->counted > listed)
        unexplained_add(reader->collector->report.unexplained, "<Counters>", MISCOUNT, reader->counted,
                        listed);
    else if (claimed > listed)
        unexplained_add(
            reader->collector->report.unexplained,
            g_string_append_c(g_string_prepend_c(g_string_prepend(quoted, element->name), '<'), '>')->str,
            MISCOUNT, claimed, listed);
    g_string_free(quoted, TRUE);
}

static void on_start(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted_count, const xmlChar **attributes)
{
    struct xml_reader *reader = data;
    reader->dialect = reader->dialect ? reader->dialect : dialect_of((const char *)name);
    if (!reader->dialect || reader->open->len >= MAX_DEPTH) {
        refuse(reader, ERR_INPUT,
               reader->dialect ? "XML elements are nested too deeply"
                               : "truncated XML, or not a result file");
        return;
    }
    struct element *element = g_new(struct element, 1);
    *element = (struct element){.name = (const char *)name, /* the parser keeps it */
                                .parent = innermost(reader),
                                .attributes = g_new0(char *, 2 * attribute_count + 1),
                                .children = g_ptr_array_new_with_free_func(element_free),
                                .failures_before = failures_listed(reader)};
    reader->failure_elements += reader->collector->context.audit && is_failure(element);
    hold(reader, element, ELEMENT_OVERHEAD_BYTES);
    for (char **pair = element->attributes; attribute_count-- > 0; pair += 2, attributes += SAX_FIELDS) {
        pair[0] = g_strdup((const char *)attributes[0]);
        pair[1] = g_strndup((const char *)attributes[3], attributes[4] - attributes[3]);
        hold(reader, element, attributes[4] - attributes[3] + ELEMENT_OVERHEAD_BYTES / 4);
    }
    g_ptr_array_add(reader->open, element);
    reader->in_detail = g_strv_contains(reader->dialect->details, element->name);
}

static void on_text(void *data, const xmlChar *text, int size)
{
    struct xml_reader *reader = data;
    struct element *element = innermost(reader);
    if (!element || !reader->in_detail)
        return;
    int64_t before = (int64_t)clip_size(&element->text);
    clip_append(&element->text, (const char *)text, size);
    hold(reader, element, (int64_t)clip_size(&element->text) - before);
}

static void on_end(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    struct xml_reader *reader = data;
    if (reader->open->len == 0)
        return;
    struct element *element = g_ptr_array_steal_index(reader->open, reader->open->len - 1);
    struct element *parent = innermost(reader);
    bool keep = g_strv_contains(reader->dialect->details, element->name) ||
                reader->dialect->end(reader->collector, element, reader->state);
    if (reader->collector->context.audit)
        audit_header(reader, element);
    if (keep && parent) {
        parent->held_bytes += element->held_bytes;
        g_ptr_array_add(parent->children, element);
    } else {
        collector_hold(reader->collector, -element->held_bytes);
        element_free(element);
    }
    reader->in_detail = parent && g_strv_contains(reader->dialect->details, parent->name);
    if (!parent) {
        for (int64_t i = failures_listed(reader); i > 0; i--)
            scanner_note_failure(reader->stray.scanner);
        reader->root_end = xmlByteConsumed(reader->parser);
        xmlStopParser(reader->parser);
    }
}

static void on_doctype(void *data, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id)
{
    struct xml_reader *reader = data;
    if (*reader->parser->input->cur == '[')
        refuse(reader, ERR_INPUT, "XML with a DOCTYPE that can declare entities is not accepted");
}

static void on_error(void *data, xmlErrorPtr error)
{
    struct xml_reader *reader = data;
    if (error->level != XML_ERR_FATAL || reader->collector->error.code || reader->root_end)
        return;
    const char *cause = error->message ? error->message : "";
    if (error->code == XML_ERR_DOCUMENT_END)
        cause = "the file ends too soon";
    error_format(&reader->collector->error, ERR_INPUT, "line %d: truncated or malformed XML: %.*s",
                 error->line, (int)strcspn(cause, "\n"), cause);
}

/* What a test program printed after its results. More results would go uncounted. */
static void read_trailer(struct xml_reader *reader, const char *text, size_t size)
{
    for (size_t i = 0; i < size && !reader->has_trailer; i++) {
        reader->has_trailer = !g_ascii_isspace(text[i]);
        if (text[i] == '<' && text[i + 1] != '!')
            error_format(&reader->collector->error, ERR_INPUT,
                         "malformed XML: more follows the root element");
    }
    stray_feed(&reader->stray, text, size);
}

static void parse(struct xml_reader *reader, bool at_end)
{
    GString *text = g_string_truncate(reader->repaired, 0);
    if (!reader->root_end) {
        xml_repair(text, reader->input, &reader->repair, at_end);
        /* libxml2 takes quadratic time over them. */
        if (reader->repair.most_attributes > MAX_ATTRIBUTES)
            refuse(reader, ERR_INPUT, "malformed XML: an element has too many attributes");
        else if (xmlParseChunk(reader->parser, text->str, (int)text->len, at_end) != 0 && !reader->root_end &&
                 reader->parser->instate == XML_PARSER_EOF)
            refuse(reader, ERR_INPUT, "malformed XML");
        size_t used = reader->root_end ? (size_t)MAX(reader->root_end - reader->parsed_bytes, 0) : text->len;
        reader->parsed_bytes += (long)text->len;
        g_string_erase(text, 0, (gssize)MIN(used, text->len));
    }
    if (reader->root_end) {
        g_string_append_len(text, reader->input->str, (gssize)reader->input->len);
        g_string_truncate(reader->input, 0);
        read_trailer(reader, text->str, text->len);
    }
}

static void xml_feed(void *data, const char *text, size_t size)
{
    struct xml_reader *reader = data;
    /* The text is UTF-8 by now, whatever its declaration says. */
    const char *declared = reader->parsed_bytes || reader->input->len ? NULL : memmem(text, size, "?>", 2);
    if (declared && memchr(text, '<', size) == memmem(text, declared - text, "<?xml", strlen("<?xml"))) {
        size -= declared + 2 - text;
        text = declared + 2;
    }
    g_string_append_len(reader->input, text, (gssize)size);
    parse(reader, false);
}

static void *initialise_library(void *unused)
{
    xmlInitParser();
    return NULL;
}

static void *xml_open(struct collector *collector)
{
    static GOnce once = G_ONCE_INIT; /* libxml2 cannot start in two threads at a time */
    g_once(&once, initialise_library, NULL);
    xmlSAXHandler handlers = {.initialized = XML_SAX2_MAGIC,
                              .startElementNs = on_start,
                              .endElementNs = on_end,
                              .characters = on_text,
                              .cdataBlock = on_text,
                              .ignorableWhitespace = on_text,
                              .internalSubset = on_doctype,
                              .serror = on_error};
    struct xml_reader *reader = g_new(struct xml_reader, 1);
    *reader = (struct xml_reader){.collector = collector,
                                  .parser = xmlCreatePushParserCtxt(&handlers, reader, NULL, 0, NULL),
                                  .state = json_object(),
                                  .failed_before = collector->report.failed,
                                  .open = g_ptr_array_new_with_free_func(element_free),
                                  .input = g_string_new(NULL),
                                  .repaired = g_string_new(NULL)};
    /* With none declared, NOENT only has "&amp;" in an attribute decoded. */
    xmlCtxtUseOptions(reader->parser, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_IGNORE_ENC);
    stray_init(&reader->stray, collector);
    return reader;
}

static void xml_finish(void *data)
{
    struct xml_reader *reader = data;
    parse(reader, true);
    if (reader->root_end)
        stray_finish(&reader->stray, false);
    else
        refuse(reader, ERR_INPUT, "truncated XML");
}

static void xml_close(void *data)
{
    struct xml_reader *reader = data;
    g_ptr_array_unref(reader->open);
    xmlFreeDoc(reader->parser->myDoc);
    xmlFreeParserCtxt(reader->parser);
    json_decref(reader->state);
    g_string_free(reader->input, TRUE);
    g_string_free(reader->repaired, TRUE);
    stray_clear(&reader->stray);
    g_free(reader);
}

const struct format format_xml = {.recognises = xml_recognises,
                                  .open = xml_open,
                                  .feed = xml_feed,
                                  .finish = xml_finish,
                                  .close = xml_close,
                                  .allows_long_lines = true};
