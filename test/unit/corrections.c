#include "check/check.h"
#include "support/unit.h"

static const struct {
    const char *command, *variable, *script;
    unsigned component;
    struct option_change change;
    const char *corrected;      /* NULL if the script stays */
    const char *before, *after; /* of the last correction */
} cases[] = {
    {"",
     NULL,
     "#!\n#SBATCH -N1 -t 20-0  # long\nx\n",
     0,
     {"time", "60"},
     "#!\n#SBATCH -N1 --time=60  # long\nx\n",
     "#SBATCH -N1 -t 20-0  # long",
     "#SBATCH -N1 --time=60  # long"},
    {"",
     NULL,
     "#!\n#SBATCH -Ht9",
     0,
     {"time", "5"},
     "#!\n#SBATCH -H --time=5\n",
     "#SBATCH -Ht9",
     "#SBATCH -H --time=5"},
    {"",
     NULL,
     "#!\n#SBATCH -t\n#SBATCH 9\nx",
     0,
     {"time", "5"},
     "#!\n#SBATCH --time=5\nx",
     "#SBATCH 9",
     NULL},
    {"",
     NULL,
     "#!\n#SBATCH -C a\n#SBATCH -Cb -N1\nx",
     0,
     {"constraint", NULL},
     "#!\n#SBATCH -N1\nx",
     "#SBATCH -Cb -N1",
     "#SBATCH -N1"},
    {"", NULL, "#!\nx\n", 0, {"requeue", ""}, "#!\n#SBATCH --requeue\nx\n", NULL, "#SBATCH --requeue"},
    {"",
     NULL,
     "#!\n#SBATCH -N1\n\nx\n",
     0,
     {"comment", "a #b"},
     "#!\n#SBATCH -N1\n#SBATCH --comment=\"a #b\"\n\nx\n",
     NULL,
     "#SBATCH --comment=\"a #b\""},
    {"",
     NULL,
     "#!\n#SBATCH -q a\n#SBATCH hetjob\nx",
     1,
     {"qos", "b"},
     "#!\n#SBATCH -q a\n#SBATCH hetjob\n#SBATCH --qos=b\nx",
     NULL,
     "#SBATCH --qos=b"},
    {"-C a",
     NULL,
     "#!\n#SBATCH -C b\n",
     0,
     {"constraint", "c|d"},
     NULL,
     "--constraint=a",
     "--constraint='c|d'"},
    {"", "SBATCH_QOS=a", "#!\n#SBATCH -q b\n", 0, {"qos", "c"}, NULL, "SBATCH_QOS=a", "SBATCH_QOS=c"},
    {"--wrap=x", NULL, "#!\nx\n", 0, {"time", "5"}, NULL, NULL, "--time=5"},
};

START_TEST(a_change_is_made_where_the_option_counts)
{
    struct sbatch sbatch = {.arena = &test_arena, .release = 2411};
    struct strings words = strings_split(&test_arena, cases[_i].command, " ");
    sbatch_read_command(&sbatch, words.items, words.count);
    sbatch_read_script(&sbatch, cases[_i].script, (const char *[]){cases[_i].variable, NULL});

    struct amendment amendment = {cases[_i].component, cases[_i].change};
    struct corrections made =
        corrections_make(&test_arena, &sbatch, cases[_i].script, &(struct amendments){&amendment, 1, 1});
    ck_assert_str_eq(made.script, cases[_i].corrected ? cases[_i].corrected : cases[_i].script);
    ck_assert_uint_gt(made.list.count, 0);
    ck_assert_pstr_eq(made.list.items[made.list.count - 1].before, cases[_i].before);
    ck_assert_pstr_eq(made.list.items[made.list.count - 1].after, cases[_i].after);
}
END_TEST

static void add_tests(TCase *tests)
{
    add_table_test(tests, a_change_is_made_where_the_option_counts, cases);
}
