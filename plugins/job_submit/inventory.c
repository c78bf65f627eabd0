#include "inventory.h"

#include <pthread.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static struct {
    struct arena arena;
    const struct site *site;
    time_t configured; /* slurmctld's last_update when the site was read */
    time_t read;
} inventory;

/* Before 23.11 a reconfiguration does not load the plugin again, and shows only in last_update. That counts
 * whole seconds, so a site read within the same second is read once more when it is over. */
static bool is_stale(const slurm_conf_t *conf)
{
    return !inventory.site || inventory.configured != conf->last_update ||
           (inventory.read == inventory.configured && time(NULL) != inventory.read);
}

static void read_site(const slurm_conf_t *slurm)
{
    struct arena arena = {0};
    struct error error = {.arena = &arena};
    struct conf conf;
    const struct site *site =
        conf_read(&arena, slurm->slurm_conf, &conf, &error) < 0 ? NULL : site_build(&arena, &conf, &error);
    if (site) {
        arena_release(&inventory.arena);
        inventory.arena = arena;
        inventory.site = site;
    } else {
        slurm_error("rocs: cannot read the nodes: %s; %s", error.text,
                    inventory.site ? "keeping those read before" : "jobs are judged without them");
        inventory.site = inventory.site ? inventory.site : site_unknown();
        arena_release(&arena);
    }
    inventory.configured = slurm->last_update;
    inventory.read = time(NULL);
}

const struct site *inventory_hold(const slurm_conf_t *conf)
{
    pthread_rwlock_rdlock(&lock);
    if (is_stale(conf)) {
        pthread_rwlock_unlock(&lock);
        pthread_rwlock_wrlock(&lock);
        if (is_stale(conf))
            read_site(conf);
        pthread_rwlock_unlock(&lock);
        pthread_rwlock_rdlock(&lock);
    }
    return inventory.site;
}

void inventory_release(void)
{
    pthread_rwlock_unlock(&lock);
}

void inventory_forget(void)
{
    arena_release(&inventory.arena);
    inventory.site = NULL;
}
