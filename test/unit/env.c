#include "env/activate.h"
#include "env/condarc.h"
#include "env/configured.h"
#include "env/paths.h"
#include "env/scripted.h"
#include "support/scratch.h"
#include "support/unit.h"

#include <sys/stat.h>

static const char *at(const char *name)
{
    return scratch_path(&test_arena, name);
}

static void put(const char *name, const char *text)
{
    chmod(scratch_write(&test_arena, name, text), 0755);
}

/* A home with envs in each kind of place. */
static struct vars furnished(void)
{
    static const char *const envs[] = {"home/miniforge3",
                                       "home/miniforge3/envs/both",
                                       "home/.conda/envs/both",
                                       "home/.conda/envs/own",
                                       "far/listed",
                                       "far/twin",
                                       "far/other/twin",
                                       "configured/first",
                                       "home/.conda/envs/first",
                                       "work/local",
                                       "work/a:b",
                                       "work/$HOME"};
    for (size_t i = 0; i < COUNT_OF(envs); i++)
        put(arena_printf(&test_arena, "%s/conda-meta/history", envs[i]), "");
    put("home/miniforge3/bin/conda", "");
    put("home/.condarc", "\xef\xbb\xbf"
                         "envs_dirs:\r\n  - ~/../configured\r\n");
    put("home/.conda/environments.txt", arena_printf(&test_arena, "%s\r\n%s\n%s\n%s\n", at("far/listed"),
                                                     at("far/twin"), at("far/other/twin"), at("gone")));
    put("work/local/bin/python", "");
    put("work/venv/pyvenv.cfg", "");
    put("work/venv/bin/python", "");
    put("work/dead/pyvenv.cfg", "");
    struct vars vars = {.arena = &test_arena};
    vars_set(&vars, "HOME", at("home"));
    vars_set(&vars, "PATH", "/nowhere");
    return vars;
}

static int locate(const struct vars *vars, const char *typed, struct python_env *env)
{
    struct conda_tools tools = conda_tools_find(vars, NULL, &(struct strings){0});
    return env_locate(vars, &tools, at("work"), typed, env, &test_error);
}

static const struct {
    const char *typed, *prefix;
} found[] = {
    {"base", "home/miniforge3"},
    {"both", "home/miniforge3/envs/both"},
    {"own", "home/.conda/envs/own"},
    {"first", "configured/first"},
    {"listed", "far/listed"},
    {"local", "work/local"},
    {"./venv/", "work/venv"},
    {"../far//twin", "far/twin"},
    {"~/miniforge3", "home/miniforge3"},
    {"$HOME/.conda/envs/own", "home/.conda/envs/own"},
    {"./$HOME", "work/$HOME"},
};

START_TEST(names_and_paths_lead_to_their_env)
{
    struct vars vars = furnished();
    struct python_env env;
    ck_assert_msg(locate(&vars, found[_i].typed, &env) == 0, "%s", test_error.text);
    ck_assert_str_eq(env.prefix, at(found[_i].prefix));
}
END_TEST

static const struct {
    const char *typed, *cause;
} refused[] = {
    {"", "is empty"},
    {"lisetd", "Did you mean listed?"},
    {"Own", "Did you mean own?"},
    {"zzzzzzzz", "Your envs: "},
    {"gone", "no env is named"},
    {"twin", "two envs have that name"},
    {"./lcoal", "/work/local?"},
    {"local/bin/python", "is a part of an env"},
    {"..", "neither a conda env"},
    {"a:b", "colon"},
    {"dead", "no working bin/python"},
    {"\033[2J\n", "\\x1b[2J\\x0a"},
};

START_TEST(a_wrong_env_is_refused_with_the_cause)
{
    struct vars vars = furnished();
    ck_assert_int_eq(locate(&vars, refused[_i].typed, &(struct python_env){0}), -1);
    assert_contains(test_error.text, refused[_i].cause);
}
END_TEST

START_TEST(the_user_s_tools_come_before_the_site_s)
{
    struct vars vars = furnished();
    put("site/bin/conda", "");
    put("site/bin/mamba", "");
    struct strings bases = strings_split(&test_arena, at("site"), ":");
    struct conda_tools tools = conda_tools_find(&vars, NULL, &bases);
    ck_assert_str_eq(tools.base, at("home/miniforge3"));
    ck_assert_str_eq(tools.programs[TOOL_MAMBA], at("site/bin/mamba"));
    ck_assert_ptr_null(tools.programs[TOOL_MICROMAMBA]);
}
END_TEST

static const struct {
    const char *text, *folders;
} condarcs[] = {
    {"envs_dirs:\n- /a\n\n# gap\n- /b #c\nchannels:\n- x\n", "/a|/b"},
    {"envs_dirs: [/a b, \"/c,d\",\n  '/it''s'] # e\n", "/a b|/c,d|/it's"},
    {"envs_dirs:\n  - /a#b\n", "/a#b"},
    {"pkgs_dirs:\n  - /p\n#envs_dirs:\n#  - /a\n", ""},
    {"envs_dirs: [", ""},
};

START_TEST(envs_dirs_is_read_as_people_write_it)
{
    struct strings folders = condarc_envs_dirs(&test_arena, condarcs[_i].text);
    ck_assert_str_eq(strings_join(&test_arena, &folders, "|"), condarcs[_i].folders);
}
END_TEST

static const struct {
    const char *text, *result;
} states[] = {
    {"{}", ""},
    {"{\"env_vars\": {\"a\": \"it's\", \"N\": 4, \"U\": \"***unset***\"}}", "A=it's|N=4"},
    {"", "line 1"},
    {"[]", "not a JSON object"},
    {"{\"env_vars\": {\"A=B\": \"\"}}", "cannot be a variable's name"},
    {"{\"env_vars\": {\"A\": []}}", "not text"},
};

START_TEST(a_state_file_gives_variables_or_a_cause)
{
    struct vars vars = {.arena = &test_arena};
    if (configured_parse(states[_i].text, strlen(states[_i].text), "env_vars", &vars, &test_error) < 0)
        assert_contains(test_error.text, *states[_i].result ? states[_i].result : "no error");
    else
        ck_assert_str_eq(strings_join(&test_arena, &vars.entries, "|"), states[_i].result);
}
END_TEST

static int activate(struct vars *vars, const char *name, struct strings *remarks)
{
    return env_activate(vars, &(struct python_env){ENV_CONDA, at(name)}, NULL, remarks, &test_error);
}

static const struct {
    const char *hook, *value, *cause;
} hooks[] = {
    {"export X=$UNSET-$#", "-0", NULL},
    {"set -eu; export X=1", "1", NULL},
    {"export X=1; return 3", "1", NULL},
    {"if then", NULL, NULL},
    {"exec 3>&1 219>/dev/null; PATH=; cd /; export X=1", "1", NULL},
    {"exit 3", NULL, "a.sh ended its shell, which exited with status 3"},
    {"exec true", NULL, "a.sh ended its shell"},
    {"kill -9 $$", NULL, "killed by signal 9"},
    {"printf -v X %140000s; export X", NULL, "too large"},
};

START_TEST(only_a_hook_s_variables_come_back)
{
    struct vars vars =
        vars_from(&test_arena, (const char *const[]){"SHELLOPTS=nounset", "BASH_ENV=/b", "PWD=/p", NULL});
    put("hooked/etc/conda/activate.d/a.sh", hooks[_i].hook);
    put("hooked/etc/conda/activate.d/b.sh", hooks[_i].cause ? "" : "false; export LAST=$UNSET.");
    int result = activate(&vars, "hooked", &(struct strings){0});
    if (hooks[_i].cause) {
        assert_contains(test_error.text, hooks[_i].cause);
        return;
    }
    ck_assert_msg(result == 0, "%s", test_error.text);
    ck_assert_pstr_eq(vars_get(&vars, "X"), hooks[_i].value);
    ck_assert_pstr_eq(vars_get(&vars, "LAST"), ".");
    ck_assert_pstr_eq(vars_get(&vars, "BASH_ENV"), "/b");
    ck_assert_pstr_eq(vars_get(&vars, "PWD"), "/p");
}
END_TEST

START_TEST(the_old_env_s_hooks_neither_stop_the_job_nor_move_its_gpus)
{
    struct strings remarks = {0};
    struct vars vars =
        vars_from(&test_arena, (const char *const[]){"PATH=/bin::/x", "CUDA_VISIBLE_DEVICES=1", NULL});
    put("moves/etc/conda/deactivate.d/a.sh", "unset CUDA_VISIBLE_DEVICES");
    put("exits/etc/conda/deactivate.d/a.sh", "exit");
    ck_assert_int_eq(activate(&vars, "moves", &remarks) + activate(&vars, "exits", &remarks), 0);
    ck_assert_int_eq(activate(&vars, "last", &remarks), 0);
    ck_assert_pstr_eq(vars_get(&vars, "CUDA_VISIBLE_DEVICES"), "1");
    ck_assert_str_eq(vars_get(&vars, "PATH"), arena_printf(&test_arena, "%s/bin:/bin::/x", at("last")));
    ck_assert_uint_eq(remarks.count, 1);
}
END_TEST

START_TEST(deactivation_gives_back_what_activation_took)
{
    struct vars vars = vars_from(&test_arena, (const char *const[]){"PATH=/bin", "A=mine", NULL});
    put("set/conda-meta/state", "{\"env_vars\": {\"A\": \"1\", \"B\": \"2\"}}");
    ck_assert_int_eq(activate(&vars, "set", &(struct strings){0}), 0);
    ck_assert_str_eq(env_in_use(&vars), at("set"));
    env_deactivate(&vars, at("set"), &(struct strings){0});
    ck_assert_pstr_eq(vars_get(&vars, "A"), "mine");
    ck_assert_ptr_null(vars_get(&vars, "B"));
    ck_assert_str_eq(vars_get(&vars, "PATH"), "/bin");
    ck_assert_ptr_null(env_in_use(&vars));
}
END_TEST

static const struct {
    const char *script, *env;
} scripts[] = {
    {"source ~/conda.sh\nconda activate 'my env'\npython x.py", "my env"},
    {"E=ml; mamba activate $E && srun python", "ml"},
    {"source activate old", "old"},
    {". .venv/bin/activate", ".venv/bin/.."},
    {"# conda activate a\necho conda activate b", NULL},
    {"conda activate a; conda activate b", NULL},
};

START_TEST(the_one_env_that_a_script_activates_is_found)
{
    ck_assert_pstr_eq(scripted_env(&test_arena, scripts[_i].script), scripts[_i].env);
}
END_TEST

static void add_tests(TCase *tests)
{
    add_table_test(tests, the_one_env_that_a_script_activates_is_found, scripts);
    add_table_test(tests, names_and_paths_lead_to_their_env, found);
    add_table_test(tests, a_wrong_env_is_refused_with_the_cause, refused);
    tcase_add_test(tests, the_user_s_tools_come_before_the_site_s);
    add_table_test(tests, envs_dirs_is_read_as_people_write_it, condarcs);
    add_table_test(tests, a_state_file_gives_variables_or_a_cause, states);
    add_table_test(tests, only_a_hook_s_variables_come_back, hooks);
    tcase_add_test(tests, the_old_env_s_hooks_neither_stop_the_job_nor_move_its_gpus);
    tcase_add_test(tests, deactivation_gives_back_what_activation_took);
}
