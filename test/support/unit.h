/* What every unit test program shares: an arena and an error that are fresh for each test, and main(). */
#ifndef ROCS_TEST_UNIT_H
#define ROCS_TEST_UNIT_H

#include "util/error.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

static struct arena test_arena;
static struct error test_error = {.arena = &test_arena};

static void release_test_arena(void)
{
    arena_release(&test_arena);
    test_error.text = NULL;
}

#define assert_contains(text, part)                                                                        \
    do {                                                                                                   \
        const char *text_ = (text);                                                                        \
        ck_assert_msg(text_ &&strstr(text_, part), "\"%s\" lacks \"%s\"", text_ ? text_ : "(null)", part); \
    } while (0)

/* Runs `test` once for each row of `table`, whose index is _i. */
#define add_table_test(tests, test, table) tcase_add_loop_test(tests, test, 0, (int)COUNT_OF(table))

/* Each program defines this, and adds its tests in it. */
static void add_tests(TCase *tests);

int main(int argc, char **argv)
{
    (void)argc;
    Suite *suite = suite_create(strrchr(argv[0], '/') ? strrchr(argv[0], '/') + 1 : argv[0]);
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 300);
    tcase_add_checked_fixture(tests, NULL, release_test_arena);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    /* A fork for each table row would cost far more than the rows do under a sanitizer. */
    if (!getenv("CK_FORK"))
        srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
