/* script-directive, script-modules and script-conda: lines that will not do what they say. */
#include "rules/script.h"

#include "util/escape.h"
#include "util/file.h"

#define NAME_MAX_SHOWN 210

const struct script_reading *trial_reading(const struct trial *trial)
{
    if (!*trial->reading)
        *trial->reading = script_read_request(trial->arena, trial->request, trial->settings);
    return *trial->reading;
}

static bool is_wrapped(const struct trial *trial)
{
    const char *script = trial->request->script;
    return script && string_after(script, "#!/bin/sh\n# This script was created by sbatch --wrap.");
}

const char *trial_quote(const struct trial *trial, const struct quotation *quotation)
{
    const char *words = escape_excerpt(trial->arena, quotation->words, QUOTE_MAX);
    const char *file = quotation->file;
    if (!file && (!trial->request->script || is_wrapped(trial)))
        return arena_printf(trial->arena, "the command has `%s`", words);
    if (!file) {
        char *const *command = trial_reading(trial)->submission.command;
        /* An option's value with a space in it leaves some other word in the name's place. */
        file = command && strpbrk(*command, "./") ? path_name(*command) : "script";
    }
    return arena_printf(trial->arena, "%s line %u has `%s`",
                        escape_excerpt(trial->arena, file, NAME_MAX_SHOWN), quotation->line, words);
}

const char *trial_as_typed(const struct trial *trial, const char *options)
{
    if (!trial->request->script || is_wrapped(trial))
        return options;
    return arena_printf(trial->arena, "`#SBATCH %s`", options);
}

static bool repeats_constraint(const struct trial *trial, struct objection *objection)
{
    const struct submission *submission = &trial_reading(trial)->submission;
    if (!submission->repeated.line)
        return false;
    const char *earlier = escape_excerpt(trial->arena, submission->repeated.earlier, QUOTE_MAX);
    const char *later = escape_excerpt(trial->arena, submission->repeated.later, QUOTE_MAX);
    bool compound = strpbrk(earlier, "|*[") || strpbrk(later, "|*[");
    objection->problem = arena_printf(
        trial->arena, "--constraint=%s on line %u replaces --constraint=%s: only the last counts", later,
        submission->repeated.line, earlier);
    objection->advice = compound
                            ? "Join them with & in one --constraint, or keep one"
                            : arena_printf(trial->arena, "For both, use one `#SBATCH --constraint=\"%s&%s\"`",
                                           earlier, later);
    objection->option = "constraint";
    objection->line = submission->repeated.line;
    return true;
}

bool rule_script_directive(const struct trial *trial, struct objection *objection)
{
    const struct quotation *late = &trial_reading(trial)->late_directive;
    bool repeats = repeats_constraint(trial, objection);
    if (!late->words)
        return repeats;
    const char *problem = arena_printf(trial->arena, "%s, which sbatch ignores after the first command",
                                       trial_quote(trial, late));
    const char *advice = is_wrapped(trial) ? "Give it as an option of sbatch" : "Move it above that command";
    if (repeats) {
        objection->problem =
            arena_printf(trial->arena, "%s. %s. Also, %s", objection->problem, objection->advice, problem);
    } else {
        objection->problem = problem;
        objection->line = late->line;
    }
    objection->advice = advice;
    return true;
}

bool rule_script_modules(const struct trial *trial, struct objection *objection)
{
    if (trial->settings->script.modules)
        return false;
    const struct quotation *load = &trial_reading(trial)->module_load;
    if (!load->words)
        return false;
    objection->problem =
        arena_printf(trial->arena, "%s, but this cluster has no module system", trial_quote(trial, load));
    objection->advice = "Remove it, and take the software from a conda env or venv with --rocs-env=NAME";
    objection->line = load->line;
    return true;
}

bool rule_script_conda(const struct trial *trial, struct objection *objection)
{
    const struct script_reading *reading = trial_reading(trial);
    if (!reading->conda_activate.words)
        return false;
    const char *env = reading->conda_env ? reading->conda_env : "base";
    if (strchr(env, '$') || strlen(env) > QUOTE_MAX)
        env = "NAME";
    const char *option = arena_printf(trial->arena, "--rocs-env=%s",
                                      escape_text(trial->arena, escape_shell(trial->arena, env)));
    objection->problem =
        arena_printf(trial->arena, "%s, which fails because %s", trial_quote(trial, &reading->conda_activate),
                     is_wrapped(trial) ? "--wrap runs sh, where conda is not set up"
                                       : "conda is set up only for bash scripts");
    objection->advice = arena_printf(trial->arena, "Remove it, and use %s", trial_as_typed(trial, option));
    objection->line = reading->conda_activate.line;
    return true;
}
