/* Runs race(): the one that it is linked with, or else that of the library that it is given. */
#include <dlfcn.h>

__attribute__((weak)) void race(void);

int main(int argc, char **argv)
{
    if (argc > 1) {
        /* The second load must get its breakpoints afresh. */
        dlclose(dlopen(argv[1], RTLD_NOW));
        ((void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "race"))();
    } else {
        race();
    }
    return 0;
}
