/* Peels off compression, archives and encodings until there is text to read. */
#include "core/report/report.h"

#include "core/report/decoder.h"
#include "core/report/text.h"
#include "core/report/unpacker.h"

enum { MAX_LAYERS = 6, MAX_MEMBERS = 100000 };

struct reading {
    struct collector collector;
    struct file_stream file;
    int64_t expanded_bytes[MAX_LAYERS];
    int members;
    bool in_archive;
};

static int read_stream(struct reading *reading, struct stream *stream, int layer, struct error *err);

static int drain(struct chunk *chunk, struct error *err)
{
    while (chunk->size > 0)
        if (chunk_next(chunk, err) < 0)
            return -1;
    return 0;
}

static int read_packed(struct reading *reading, struct chunk *head, int layer, struct error *err)
{
    if (layer == MAX_LAYERS)
        return error_set(err, ERR_TOO_LARGE, "packed more than %d layers deep", MAX_LAYERS);
    bool is_archive = packing_of(head) == PACKING_ARCHIVE;
    if (is_archive) {
        /* How the run ended says nothing about any one member. */
        const struct scan_context *whole = &reading->collector.context;
        reading->collector.context = (struct scan_context){
            whole->test, whole->job, .count_lines = whole->count_lines, .audit = whole->audit};
        reading->in_archive = true;
    }
    struct unpacker unpacker;
    int rc = unpacker_open(&unpacker, head, &reading->file, &reading->expanded_bytes[layer], err);
    while (rc == 0 && (rc = unpacker_next(&unpacker, err)) > 0) {
        if (++reading->members > MAX_MEMBERS)
            rc = error_set(err, ERR_TOO_LARGE, "more than %d members", MAX_MEMBERS);
        else if ((rc = read_stream(reading, &unpacker.member, layer + 1, err)) < 0 && is_archive)
            error_prepend(err, "%.200s", unpacker.name);
    }
    unpacker_close(&unpacker);
    return rc < 0 ? -1 : drain(head, err);
}

static int read_text(struct reading *reading, struct chunk *head, struct error *err)
{
    if (!text_is_binary(head))
        return text_read(&reading->collector, head, err);
    if (reading->in_archive)
        return drain(head, err);
    return error_set(err, ERR_INPUT, "binary data, not a log, a result file, gzip, zstd, zip or tar");
}

static int read_encoded(struct reading *reading, struct chunk *head, struct error *err)
{
    struct stream *decoder = decoder_new(head);
    if (!decoder)
        return read_text(reading, head, err);
    struct chunk decoded = {decoder, g_malloc(STREAM_CHUNK_BYTES)};
    int rc = chunk_next(&decoded, err) < 0 ? -1 : read_text(reading, &decoded, err);
    g_free(decoded.bytes);
    decoder_free(decoder);
    return rc;
}

static int read_stream(struct reading *reading, struct stream *stream, int layer, struct error *err)
{
    struct chunk head = {stream, g_malloc(STREAM_CHUNK_BYTES)};
    int rc = chunk_next(&head, err);
    if (rc == 0)
        rc = packing_of(&head) ? read_packed(reading, &head, layer, err) : read_encoded(reading, &head, err);
    g_free(head.bytes);
    return rc;
}

int report_read(struct report *out, FILE *input, const struct rules *rules,
                const struct scan_context *context, struct error *err)
{
    const struct scan_context known = context ? *context : (struct scan_context){0};
    struct reading reading = {0};
    struct report *report = &reading.collector.report;
    collector_init(&reading.collector, rules, &known);
    file_stream_init(&reading.file, input);
    int rc = read_stream(&reading, &reading.file.stream, 0, err);
    /* One member without tests does not speak for the others. */
    if (reading.in_archive && report->tests > report->skipped)
        g_clear_pointer(&report->no_test_ran, g_free);
    if (reading.in_archive)
        g_clear_pointer(&report->ending, g_free);
    digest_text(report->digest, &reading.file.digest);
    if (rc == 0)
        rc = collector_finish(out, &reading.collector, &known, err);
    file_stream_clear(&reading.file);
    collector_clear(&reading.collector);
    return rc;
}

void report_clear(struct report *report)
{
    g_clear_pointer(&report->results, g_array_unref);
    g_clear_pointer(&report->failures, g_ptr_array_unref);
    g_clear_pointer(&report->no_test_ran, g_free);
    g_clear_pointer(&report->ending, g_free);
    g_clear_pointer(&report->warning, g_free);
    g_clear_pointer(&report->unexplained, g_ptr_array_unref);
}
