#include "watch/journal.h"

#include "output.h"
#include "util/text.h"

static const char *const all_well[TOPIC_COUNT] = {
    [TOPIC_POLICY] = "the policy is valid again",
    [TOPIC_FOLDER] = "watch.dir can be used now",
    [TOPIC_CONTROLLER] = "the controller answers again",
    [TOPIC_GRES_CONF] = "gres.conf is valid again",
    [TOPIC_DRIVER] = "the driver answers again",
    [TOPIC_FAULTS] = "no GPU reports a fault now",
    [TOPIC_PRIVACY] = "users can see their own jobs' records again",
};

void journal(const char *format, ...)
{
    struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    print_warning(&arena, "[watch] %s", arena_vprintf(&arena, format, arguments));
    va_end(arguments);
    arena_release(&arena);
}

void journal_problem(enum topic topic, const char *problem)
{
    static struct {
        struct arena arena;
        const char *text;
    } last[TOPIC_COUNT];
    if (string_equal(last[topic].text, problem))
        return;
    journal("%s", problem ? problem : all_well[topic]);
    arena_release(&last[topic].arena);
    last[topic].text = arena_strdup(&last[topic].arena, problem);
}
