#include "policy/layer.h"

#include <string.h>

static void edit_caps(struct arena *arena, struct qos_policy *qos, const struct qos_edit *edit)
{
    struct gpu_caps caps = {0};
    if (edit->action == QOS_SET_CAP) {
        list_each(cap, &qos->max_gpus)
            if (!string_equal_nocase(cap->type, edit->type))
                list_push(arena, &caps, *cap);
        if (edit->value != NO_CAP)
            list_push(arena, &caps, (struct gpu_cap){edit->type, edit->value});
    }
    qos->max_gpus = caps;
}

static void edit_qos(struct arena *arena, struct qos_policies *all, const struct qos_edit *edit)
{
    size_t index = 0;
    while (index < all->count && !string_equal_nocase(all->items[index].name, edit->qos))
        index++;

    if (edit->action == QOS_REMOVE_ALL) {
        all->count = 0;
    } else if (index == all->count) {
        if (edit->action == QOS_ADD)
            list_push(arena, all, (struct qos_policy){.name = edit->qos});
    } else if (edit->action == QOS_REMOVE) {
        all->count--;
        memmove(&all->items[index], &all->items[index + 1], (all->count - index) * sizeof(*all->items));
    } else if (edit->action == QOS_SET_PREEMPTIBLE) {
        all->items[index].preemptible = edit->value;
    } else if (edit->action != QOS_ADD) {
        edit_caps(arena, &all->items[index], edit);
    }
}

void layer_apply(struct arena *arena, const struct layer *layer, struct settings *settings)
{
    list_each(field, &layer->fields)
        memcpy((char *)settings + field->offset, (const char *)&layer->values + field->offset, field->size);
    if (!layer->qos_edits.count)
        return;

    struct qos_policies own = {0};
    list_each(qos, &settings->qos)
        list_push(arena, &own, *qos);
    list_each(edit, &layer->qos_edits)
        edit_qos(arena, &own, edit);
    settings->qos = own;
}
