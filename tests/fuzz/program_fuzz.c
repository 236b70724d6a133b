/* A program or library in which a test's threads are to be held. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/trace/code/places.h"
#include "tests/fuzz/fuzz.h"

/* A breakpoint outside the code would damage the test. */
static void check_places(const struct image *image)
{
    for (uint32_t place = 0; place < image->places->len; place++) {
        unsigned count;
        const uint32_t *offsets = image_offsets_of(&count, image, place);
        for (unsigned i = 0; i < count; i++) {
            g_assert(offsets[i] < image->size);
            image_trap_at(image, offsets[i]);
        }
        g_free(places_name(image, place));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("program", MFD_CLOEXEC);
    if (write(fd, data, size) != (ssize_t)size)
        g_error("cannot keep the input");
    struct image *image = image_read(fd, "/nonexistent/program");
    if (image) {
        check_places(image);
        image_unref(image);
    }
    close(fd);
    return 0;
}
