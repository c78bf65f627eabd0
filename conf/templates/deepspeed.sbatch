#!/bin/bash
# DeepSpeed on several nodes: srun starts one torchrun on each, and torchrun one worker for each GPU.
# Copy it, edit it, then: rocs check deepspeed.sbatch && sbatch deepspeed.sbatch
#
#SBATCH --job-name=deepspeed
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=a100:1
#SBATCH --cpus-per-task=4
#SBATCH --mem=40G
#SBATCH --time=2-00:00:00
#SBATCH --output=%x-%j.out
#
# To run in a conda env or a venv, give its name or path and remove one "#":
##SBATCH --rocs-env=myenv

set -euo pipefail

# The workers meet on the first node, at a port that other jobs there are unlikely to use.
nodes=$(scontrol show hostnames "$SLURM_JOB_NODELIST")
meeting=${nodes%%$'\n'*}:$((20000 + SLURM_JOB_ID % 10000))

# If NCCL picks the wrong network, name the fast one:
# export NCCL_SOCKET_IFNAME=fabric

# When one node fails, the others are stopped and do not sit on their GPUs.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=1 --wait=60 \
    torchrun --nnodes="$SLURM_JOB_NUM_NODES" --nproc_per_node=gpu \
    --rdzv_backend=c10d --rdzv_id="$SLURM_JOB_ID" --rdzv_endpoint="$meeting" \
    train.py --deepspeed ds_config.json
