#include "watch/roster.h"

#include "compat.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REFRESH_ROUNDS 10
#define SEARCH_ROUNDS 20
#define MOST_GUESSES 16

static const char *substitute(struct arena *arena, const char *path, const char *pattern, const char *value)
{
    const char *at = strstr(path, pattern);
    return at ? arena_printf(arena, "%.*s%s%s", (int)(at - path), path, value, at + strlen(pattern)) : path;
}

static int newest_first(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a < b) - (a > b);
}

static bool contains(const struct job_ids *ids, uint32_t id)
{
    list_each(each, ids)
        if (*each == id)
            return true;
    return false;
}

/* The jobs that have a step here, going by the names of their sockets: NODE_JOB.STEP. Only ever a hint. */
static struct job_ids jobs_with_steps(struct arena *arena, const char *node)
{
    struct job_ids ids = {0};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof(host) - 1);
    host[strcspn(host, ".")] = '\0';
    const char *spool = slurm_conf.slurmd_spooldir ? slurm_conf.slurmd_spooldir : "";
    DIR *listing = opendir(substitute(arena, substitute(arena, spool, "%n", node), "%h", host));
    if (!listing)
        return ids;
    const char *prefix = arena_printf(arena, "%s_", node);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *rest = string_after(entry->d_name, prefix);
        uint64_t id;
        if (rest && string_take_number(&rest, &id) && *rest == '.' && id <= UINT32_MAX &&
            !contains(&ids, (uint32_t)id))
            list_push(arena, &ids, (uint32_t)id);
    }
    closedir(listing);
    if (ids.count)
        qsort(ids.items, ids.count, sizeof(*ids.items), newest_first);
    return ids;
}

void roster_sweep(struct roster *roster, const struct round *round)
{
    for (struct watched **link = &roster->jobs; *link;) {
        struct watched *job = *link;
        if (job->ended) {
            *link = job->next;
            watched_finish(round, job);
        } else
            link = &job->next;
    }
}

static void set_signature(struct roster *roster, const char *signature)
{
    arena_release(&roster->arena);
    roster->signature = arena_strdup(&roster->arena, signature);
}

void roster_clear(struct roster *roster, const struct round *round)
{
    for (struct watched *job = roster->jobs; job; job = job->next)
        job->ended = true;
    roster_sweep(roster, round);
    set_signature(roster, NULL);
}

static bool explains(const struct roster *roster, const struct node_state *node)
{
    size_t held = 0;
    for (const struct watched *job = roster->jobs; job; job = job->next)
        held += job->holder.gpus.count;
    return held >= node->gpus_used;
}

static bool knows(const struct roster *roster, uint32_t id)
{
    for (const struct watched *job = roster->jobs; job; job = job->next)
        if (job->holder.id == id)
            return true;
    return false;
}

/* Asks about at most `most` of `ids`, until every GPU in use has a holder. */
static int adopt(struct roster *roster, const struct round *round, const struct node_state *node,
                 const struct job_ids *ids, size_t most, struct error *error)
{
    for (size_t i = 0; i < ids->count && most && !explains(roster, node); i++) {
        if (knows(roster, ids->items[i]))
            continue;
        most--;
        struct watched *job = NULL;
        if (watched_create(round, ids->items[i], &job, error) == ANSWER_NONE)
            return -1;
        if (job) {
            job->next = roster->jobs;
            roster->jobs = job;
        }
    }
    return 0;
}

static int refresh(struct roster *roster, const struct round *round, struct error *error)
{
    for (struct watched *job = roster->jobs; job; job = job->next)
        if (watched_refresh(round, job, error) == ANSWER_NONE)
            return -1;
    roster_sweep(roster, round);
    roster->rounds_since_refresh = 0;
    return 0;
}

/* An allocation with no step here, such as an idle salloc, shows only in the whole queue. The first round is
 * let pass, as most such GPUs belong to a job that is just starting or ending. */
static int search(struct roster *roster, const struct round *round, const struct node_state *node,
                  struct error *error)
{
    if (explains(roster, node))
        roster->rounds_unexplained = 0;
    else if (roster->rounds_unexplained++ % SEARCH_ROUNDS == 1) {
        struct job_ids ids = {0};
        if (controller_search(round->arena, round->node, &ids, error) < 0 ||
            adopt(roster, round, node, &ids, ids.count, error) < 0)
            return -1;
        if (explains(roster, node))
            roster->rounds_unexplained = 0;
    }
    return 0;
}

int roster_update(struct roster *roster, const struct round *round, const struct node_state *node,
                  struct error *error)
{
    struct job_ids local = jobs_with_steps(round->arena, round->node);
    struct text signature = {.arena = round->arena};
    text_add(&signature, node->summary);
    list_each(id, &local)
        text_addf(&signature, " %" PRIu32, *id);
    bool due = ++roster->rounds_since_refresh >= REFRESH_ROUNDS;
    if (due || !string_equal(roster->signature, text_string(&signature))) {
        if (refresh(roster, round, error) < 0 || adopt(roster, round, node, &local, MOST_GUESSES, error) < 0)
            return -1;
        set_signature(roster, text_string(&signature));
    }
    return search(roster, round, node, error);
}
