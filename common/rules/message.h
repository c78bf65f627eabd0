/* The words of a finding. */
#ifndef ROCS_RULES_MESSAGE_H
#define ROCS_RULES_MESSAGE_H

#include "rules/rule.h"

/* The finding for an objection to `request` that stands, and for one whose fix was made. `typed` is
 * the request before any fix. */
struct finding finding_with_advice(struct arena *arena, unsigned release, const struct request *typed,
                                   const struct request *request, const struct objection *objection);
struct finding finding_with_fix(struct arena *arena, unsigned release, const struct request *request,
                                const struct objection *objection, bool job_rejected);

#endif
