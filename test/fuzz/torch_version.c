/* Any torch/version.py earns at most one line. */
#include "env/builds.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *text = arena_strndup(&arena, (const char *)data, size);
    struct cuda_devices devices = {0};
    list_push(&arena, &devices, (struct cuda_device){.name = "V100", .capability = 70});
    const char *warning = builds_judge_torch(&arena, text, &devices);
    if (warning && strpbrk(warning, "\n\033"))
        abort();
    arena_release(&arena);
    return 0;
}
