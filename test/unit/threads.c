/* Decisions on several threads while the policy is rewritten, broken and removed. Also run under TSan. */
#include "policy/store.h"
#include "support/lab.h"
#include "support/scratch.h"
#include "support/unit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define JUDGES 4
#define EDITS 120

static struct cluster lab;
static struct policy_store *store;
static atomic_bool done;
static atomic_int verdicts[2];
static atomic_int wrong;

static void ignore(bool bad, const char *line)
{
    (void)bad, (void)line;
}

static void *judge(void *unused)
{
    while (!done) {
        struct arena arena = {0};
        struct request request;
        struct cluster cluster = lab;
        lab_request(&arena, cluster.release, "--gres=gpu:p100:1 --exclusive -x mcnode[41-42]", &request);
        request.script = "#!/bin/bash\nmodule load cuda\ntorchrun train.py\n";
        cluster.policy = policy_store_hold(store);
        bool allowed = settings_allow_gpu(policy_settings(&arena, cluster.policy, NULL), "p100");
        wrong += judge_submission(&arena, &cluster, &request, NULL).rejected == allowed;
        policy_store_release(store);
        verdicts[allowed]++;
        arena_release(&arena);
    }
    return unused;
}

START_TEST(each_verdict_follows_one_whole_policy)
{
    static const char *const edits[] = {"{}", "{\"gpu\": ", "{\"gpu\": {\"allowed\": [\"p100\"]}}", NULL};
    const char *path = scratch_path(&test_arena, "rocs.json");
    lab = lab_cluster(&test_arena, lab_conf, "{}", 2411);
    store = policy_store_create(path, scratch_path(&test_arena, "copy"), ignore);
    pthread_t judges[JUDGES];
    for (size_t i = 0; i < JUDGES; i++)
        ck_assert_int_eq(pthread_create(&judges[i], NULL, judge, NULL), 0);

    for (size_t i = 0; i < EDITS || !verdicts[0] || !verdicts[1]; i++) {
        const char *text = edits[i % COUNT_OF(edits)];
        if (text)
            scratch_write(&test_arena, "rocs.json", text);
        else
            unlink(path);
        policy_store_refresh(store);
    }
    /* From here the store's own thread does the looking. */
    ck_assert_int_eq(policy_store_follow(store), 0);
    for (int allowed = 0; allowed < 2; allowed++) {
        scratch_write(&test_arena, "rocs.json", edits[allowed ? 2 : 0]);
        for (int seen = verdicts[allowed]; verdicts[allowed] <= seen + JUDGES;)
            usleep(10000);
    }
    done = true;
    for (size_t i = 0; i < JUDGES; i++)
        pthread_join(judges[i], NULL);
    policy_store_destroy(store);
    ck_assert_int_eq(wrong, 0);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_verdict_follows_one_whole_policy);
}
