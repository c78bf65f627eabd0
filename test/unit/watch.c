/* The parts of `rocs watch` that need no cluster: Slurm's GPU details, mail addresses and the report. */
#include "support/unit.h"
#include "watch/mail.h"
#include "watch/report.h"

#include <time.h>

#define VERSION_1 ROCS_SOURCE_DIR "/test/data/records/v1"

static const struct {
    const char *detail;
    const char *gpus;
} details[] = {
    {"gpu:a100:3(IDX:0,2-3)", "0 2 3"},
    {"gpu:1(IDX:7)", "7"},
    {"gpu:(null):2(IDX:0-1)", "0 1"},
    {"gpu:2080ti:1(IDX:3),gpu:a100:1(IDX:0),nic:2(IDX:1,2)", "0 3"},
    {"shard:3(0/4,3/4),gpu:v100:1(IDX:0)", "0"},
    {"shard:v100:1(IDX:1)", ""},
    {"mps:1(IDX:1)", ""},
    {"gpumem:1(IDX:1)", ""},
    {"gpu:v100:0(IDX:N/A)", ""},
    {"gpu:v100:0(IDX:0)", ""},
    {"gpu:v100(CNT:2)", ""},
    {"gpu:3(IDX:0-1)", ""},
    {"gpu:2(IDX:0-1", ""},
    {"gpu:2(IDX:255-256)", ""},
    {NULL, ""},
};

START_TEST(only_whole_gpus_that_add_up_are_held)
{
    struct gpu_indices gpus = detail_gpus(&test_arena, details[_i].detail);
    struct text text = {.arena = &test_arena};
    list_each(index, &gpus)
        text_join(&text, " ", arena_printf(&test_arena, "%u", *index));
    ck_assert_str_eq(text_string(&text), details[_i].gpus);
}
END_TEST

static const struct {
    const char *mail_user;
    const char *recipient;
} addresses[] = {
    {"a.b+gpu@example.org", "a.b+gpu@example.org"},
    {"a@example.org,b@example.org", "a@example.org,b@example.org"},
    {NULL, "owner@example.org"},
    {"-v", "owner@example.org"},
    {"a@example.org,-v", "owner@example.org"},
    {"a@example.org,", "owner@example.org"},
    {"|cat", "owner@example.org"},
    {"notes/mail", "owner@example.org"},
    {"a@example.org\nBcc: b", "owner@example.org"},
    {"a b", "owner@example.org"},
};

START_TEST(only_plain_addresses_reach_the_mailer)
{
    struct holder holder = {.mail_user = addresses[_i].mail_user, .subject.user = "owner"};
    ck_assert_str_eq(mail_recipient(&test_arena, &holder, "example.org"), addresses[_i].recipient);
}
END_TEST

static struct strings problems;

static const char *printed(const json_t *report)
{
    char *bytes = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&bytes, &length);
    watch_report_print(stream, &test_arena, report);
    fclose(stream);
    const char *text = arena_strdup(&test_arena, bytes);
    free(bytes);
    return text;
}

START_TEST(a_record_of_version_1_is_reported)
{
    setenv("TZ", "UTC", 1);
    tzset();
    json_t *report = watch_report(&test_arena, VERSION_1, 42, 1000, 1790000000, &problems);
    setenv("LC_ALL", "C", 1);
    ck_assert_str_eq(printed(report),
                     "\nGPU use\n"
                     "  NODE      GPU  MEAN     PEAK MEMORY  OVER TIME (16 minutes a mark)\n"
                     "  mcnode31    0   76%  20.0 of 32 GiB  .## ##-#\n"
                     "  mcnode31    1    2%   0.2 of 32 GiB  ___ ____\n"
                     "  mcnode31    2     -               -  not measured: it is a MIG slice\n"
                     "  Warned at 2026-09-21 15:13: GPU 1 on mcnode31 (/dev/nvidia1) averaged 2% over 1 "
                     "hour; the minimum is 15%.\n"
                     "  Likely causes: a CPU-bound data loader, tensors never moved to the GPU, or more GPUs "
                     "than the program uses.\n");
    setenv("LC_ALL", "en_GB.UTF-8", 1);
    assert_contains(printed(report), "▂██ ██▄█");
    ck_assert_str_eq(watch_report_cancellation(&test_arena, report),
                     "rocs watch cancelled the job: GPU 1 on mcnode31 (/dev/nvidia1) stayed under 15% "
                     "utilisation for 2 hours, and averaged 3% at the end.");
    json_decref(report);
}
END_TEST

START_TEST(an_earlier_job_with_the_same_id_is_not_reported)
{
    ck_assert_ptr_null(watch_report(&test_arena, VERSION_1, 42, 1001, 1790000000, &problems));
    ck_assert_ptr_null(watch_report(&test_arena, VERSION_1, 42, 1000, 1800000000, &problems));
    ck_assert_ptr_null(watch_report(&test_arena, "", 42, 1000, 0, &problems));
    ck_assert_ptr_null(watch_report_cancellation(&test_arena, NULL));
    ck_assert_str_eq(printed(NULL), "");
}
END_TEST

static void add_tests(TCase *tests)
{
    add_table_test(tests, only_whole_gpus_that_add_up_are_held, details);
    add_table_test(tests, only_plain_addresses_reach_the_mailer, addresses);
    tcase_add_test(tests, a_record_of_version_1_is_reported);
    tcase_add_test(tests, an_earlier_job_with_the_same_id_is_not_reported);
}
