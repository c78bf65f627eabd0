#!/usr/bin/env bats
# The throw-away cluster behaves like the real one. The plugins are off: this is stock Slurm.

load helpers

setup_file() { cluster_start off; }

@test "a job runs as its user and gets the GPUs that it asked for" {
    job=$(submit researcher --gres=gpu:v100:2 -t 5 --wrap 'srun sh -c "echo \$(id -un) \$CUDA_VISIBLE_DEVICES"')
    wait_for_jobs "$job"
    assert_equal "$(job_state "$job")" COMPLETED
    assert_equal "$(job_output "$job")" 'researcher 0,1'
    assert_equal "$(job_gpus "$job")" v100:2
    assert_equal "$(job_field "$job" TimeLimit)" 00:05:00
}

@test "stock Slurm lets an untyped request past the typed cap, and lets a typed one wait for ever" {
    typed=$(submit researcher --gres=gpu:a100:3 --wrap true)
    untyped=$(submit researcher --gres=gpu:4 -C gpu_a100 --wrap true)
    wait_for_jobs "$untyped"
    assert_equal "$(job_gpus "$untyped")" a100:4
    assert_equal "$(job_state "$typed")" PENDING
    cancel_all_jobs
}

@test "each user has the QoS of their role" {
    assert_equal "$(job_field "$(submit researcher -H --wrap true)" QOS)" normal
    assert_equal "$(job_field "$(submit spotter -H --wrap true)" QOS)" spot
    run ! submit guest -H --qos=spot --wrap true
    assert_output --partial 'Invalid qos'
    cancel_all_jobs
}

@test "a het job runs after a restart, and its mail is recorded" {
    restart_slurm
    job=$(submit researcher --mail-type=END --gpus=v100:1 : --gpus=a100:1 <<<$'#!/bin/sh\ntrue')
    wait_for_jobs "$job"
    assert_equal "$(job_state "$job")" COMPLETED
    wait_until grep -q "Job_id=$job.*researcher" "$LOGS/mail"
}
