/* Any bytes are a policy, or are refused with one line that is safe to log. */
#include "policy/policy.h"
#include "util/escape.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error = {.arena = &arena};
    const struct policy *policy = policy_parse(&arena, "rocs.json", (const char *)data, size, &error);
    if (policy) {
        const struct settings *settings =
            policy_settings(&arena, policy, &(struct subject){"a", "a", "a", "a", "a"});
        if (!settings->help_url || !settings->watch.dir || settings->watch.interval <= 0 ||
            settings->time.max < 60)
            abort();
    } else if (!error.text || !string_equal(error.text, escape_text(&arena, error.text))) {
        abort();
    }
    arena_release(&arena);
    return 0;
}
