#include "client_env.h"

#include "client_option.h"
#include "env/activate.h"
#include "env/configured.h"
#include "notes.h"
#include "options.h"
#include "say.h"
#include "shell.h"
#include "site/conf.h"

#include <stdlib.h>
#include <unistd.h>

static struct conda_tools find_tools(const struct vars *vars)
{
    struct arena *arena = vars->arena;
    const struct policy *policy = policy_read_or_fallback(arena, policy_path(arena, conf_default_path()),
                                                          &(struct error){.arena = arena});
    return conda_tools_find(vars, shell_known_tools(vars), &policy_settings(arena, policy, NULL)->conda.base);
}

/* A step runs in the env that its caller is in, which a `conda activate` in the script may have changed. */
static void inherit(spank_t spank, const struct vars *vars)
{
    if (!note_get(NOTE_ENV) || string_equal(note_get(NOTE_ENV), ENV_NONE) ||
        !vars_get(vars, ENV_ACTIVE_VARIABLE))
        return;
    const char *in_use = env_in_use(vars);
    if (in_use)
        note_set(spank, NOTE_ENV, in_use);
    else if (!vars_filled(vars, "CONDA_PREFIX") && !vars_filled(vars, "VIRTUAL_ENV"))
        note_set(spank, NOTE_ENV, ENV_NONE);
    note_set(spank, NOTE_ENV_INHERITED, "1");
}

/* An earlier job may build the env, and another cluster has other files. */
static bool may_exist_later(void)
{
    enum client client;
    return !client_known(&client) || client_option_given("dependency") || client_option_given("clusters");
}

static _Noreturn void refuse(const struct error *error)
{
    say(TOPIC_ENV, "%s", error->text);
    exit(EXIT_FAILURE);
}

/* salloc's command is no step, but it is where `salloc --rocs-env=ENV python ...` looks for python. */
static void activate_here(struct vars *vars, const struct python_env *env, const struct conda_tools *tools)
{
    struct strings remarks = {0};
    struct error error = {.arena = vars->arena};
    int result = env_activate(vars, env, tools->base, &remarks, &error);
    list_each(remark, &remarks)
        say(TOPIC_ENV, "%s", *remark);
    if (result < 0)
        refuse(&error);
    shell_arrange(vars, NULL, isatty(STDIN_FILENO));
    list_each(name, &vars->changed) {
        const char *value = vars_get(vars, *name);
        if (value)
            setenv(*name, value, 1);
        else
            unsetenv(*name);
    }
}

static void resolve(spank_t spank, struct vars *vars, const char *typed)
{
    struct arena *arena = vars->arena;
    struct error error = {.arena = arena};
    struct conda_tools tools = find_tools(vars);
    char *folder = getcwd(NULL, 0);
    struct python_env env;
    int result = env_locate(vars, &tools, folder ? folder : "/", typed, &env, &error);
    free(folder);
    if (result == 0 && env.kind == ENV_CONDA)
        result = configured_read(env.prefix, &(struct vars){.arena = arena}, &error);
    if (result < 0 && (!*typed || !may_exist_later()))
        refuse(&error);
    if (result < 0 && !client_option_given("parsable"))
        say(TOPIC_ENV, "warning: the job will fail unless its env is there when it starts. For now, %s",
            error.text);
    note_set(spank, NOTE_ENV, env.prefix ? env.prefix : typed);

    enum client client;
    if (result == 0 && client_known(&client) && client == CLIENT_SALLOC)
        activate_here(vars, &env, &tools);
}

void client_env_take(spank_t spank, struct arena *arena, const char *typed)
{
    struct vars vars = vars_from(arena, (const char *const *)environ);
    if (client_option_given("export") || client_option_given("export-file")) {
        struct conda_tools tools = find_tools(&vars);
        const char *list = conda_tools_list(arena, &tools);
        note_set(spank, NOTE_TOOLS, *list ? list : NULL);
    }
    note_set(spank, NOTE_ENV_INHERITED, NULL);
    if (!typed)
        inherit(spank, &vars);
    else if (string_equal_nocase(typed, ENV_NONE))
        note_set(spank, NOTE_ENV, ENV_NONE);
    else
        resolve(spank, &vars, typed);
}
