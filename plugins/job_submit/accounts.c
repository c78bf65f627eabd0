#include "accounts.h"

static const struct assoc_locks read_locks = {.assoc = 1, .qos = 1, .user = 1};

static int64_t wall_time(uint32_t minutes)
{
    return minutes == NO_VAL ? DURATION_UNLIMITED : duration_from_slurm(minutes);
}

static void read_qos(const struct controller *controller, struct arena *arena, slurmdb_assoc_rec_t *record,
                     struct association *association)
{
    slurmdb_qos_rec_t usual = {0};
    controller->default_qos(record, &usual);
    bitstr_t *valid = record ? record->usage->valid_qos : NULL;
    association->qos_known = valid;
    slurm_iterator all = slurm_list_iterator_create(*controller->qos_records);
    for (const slurmdb_qos_rec_t *qos; (qos = slurm_list_next(all));) {
        if (qos->id == usual.id)
            association->default_qos = arena_strdup(arena, qos->name);
        if (valid && qos->id < controller->bit_size(valid) && controller->bit_test(valid, qos->id))
            list_push(arena, &association->qos, arena_strdup(arena, qos->name));
    }
    slurm_list_iterator_destroy(all);
}

static slurmdb_assoc_rec_t *find(const struct accounts *accounts, struct arena *arena, const char *account,
                                 const char *partition)
{
    slurmdb_assoc_rec_t *found = NULL;
    slurmdb_assoc_rec_t query = {
        .uid = accounts->uid,
        .acct = string_empty(account) ? NULL : arena_strdup(arena, account),
        .partition = arena_strdup(arena, partition),
    };
    return accounts->controller->find_association(NULL, &query, 0, &found, true) == SLURM_SUCCESS ? found
                                                                                                  : NULL;
}

/* The records are borrowed, so this runs under the locks and copies what it keeps. */
static void read_association(struct accounts *accounts, struct arena *arena, const struct request *request,
                             const char *partition, struct association *association)
{
    const struct controller *controller = accounts->controller;
    slurmdb_assoc_rec_t *record = find(accounts, arena, request->account, partition);
    /* Slurm either refuses an account that is not the user's, or falls back on the default one. */
    if (!record && !string_empty(request->account))
        record = find(accounts, arena, NULL, partition);
    if (record && !record->usage)
        record = NULL;

    association->account = record ? arena_strdup(arena, record->acct) : NULL;
    if (record) {
        accounts->user = association->user = arena_strdup(arena, record->user);
        association->max_time = wall_time(record->max_wall_pj);
    }
    read_qos(controller, arena, record, association);
}

static void get_association(void *context, struct arena *arena, const struct request *request,
                            const char *partition, struct association *association)
{
    struct accounts *accounts = context;
    const struct controller *controller = accounts->controller;
    struct assoc_locks locks = read_locks;
    controller->lock(&locks);
    if (*controller->associations && *controller->qos_records && slurm_list_count(*controller->associations))
        read_association(accounts, arena, request, partition, association);
    else
        association->qos_known = true; /* with no database there is no QoS to move a job to */
    controller->unlock(&locks);
}

static void get_qos_limits(void *context, const char *name, struct qos_limits *limits)
{
    const struct controller *controller = ((const struct accounts *)context)->controller;
    struct assoc_locks locks = read_locks;
    controller->lock(&locks);
    if (*controller->qos_records) {
        slurm_iterator all = slurm_list_iterator_create(*controller->qos_records);
        for (const slurmdb_qos_rec_t *qos; (qos = slurm_list_next(all));)
            if (string_equal_nocase(qos->name, name))
                *limits =
                    (struct qos_limits){wall_time(qos->max_wall_pj), qos->flags & QOS_FLAG_OVER_PART_QOS};
        slurm_list_iterator_destroy(all);
    }
    controller->unlock(&locks);
}

struct accounting accounts_for_judge(struct accounts *accounts)
{
    if (!accounts->controller->has_accounting)
        return (struct accounting){0};
    return (struct accounting){accounts, get_association, get_qos_limits};
}
