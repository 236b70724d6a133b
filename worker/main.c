#include <stdio.h>

int main(void)
{
    fputs("heisen-worker " HEISEN_VERSION "\n", stdout);
    return 0;
}
