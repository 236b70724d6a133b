#include "core/report/report.h"

#include <inttypes.h>
#include <xxhash.h>

enum { CHUNK_BYTES = 128 << 10 };

int report_read(struct report *out, FILE *input, const struct rules *rules,
                const struct scan_context *context, struct error *err)
{
    struct scanner *scanner = scanner_new(rules, context);
    XXH3_state_t *hash = XXH3_createState();
    char *chunk = g_malloc(CHUNK_BYTES);
    int rc = 0;
    XXH3_128bits_reset(hash);
    for (size_t size; rc == 0 && (size = fread(chunk, 1, CHUNK_BYTES, input));) {
        XXH3_128bits_update(hash, chunk, size);
        rc = scanner_feed(scanner, chunk, size, err);
    }
    if (rc == 0 && ferror(input))
        rc = error_from_errno(err, "cannot read");
    if (rc == 0) {
        struct scan_result scan;
        scanner_finish(&scan, scanner);
        *out = (struct report){.results = g_array_new(FALSE, FALSE, sizeof(struct test_result)),
                               .failures = scan.failures,
                               .no_test_ran = scan.no_test_ran};
        XXH128_hash_t sum = XXH3_128bits_digest(hash);
        g_snprintf(out->digest, sizeof out->digest, "%016" PRIx64 "%016" PRIx64, sum.high64, sum.low64);
    }
    g_free(chunk);
    XXH3_freeState(hash);
    scanner_free(scanner);
    return rc;
}

void report_clear(struct report *report)
{
    g_clear_pointer(&report->results, g_array_unref);
    g_clear_pointer(&report->failures, g_ptr_array_unref);
    g_clear_pointer(&report->no_test_ran, g_free);
}
