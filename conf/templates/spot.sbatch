#!/bin/bash
# A long job on the preemptible QoS. When another job needs its GPU, the program gets SIGUSR1, saves and exits.
# Later this script runs again from the top, under the same job id.
# Copy it with checkpointing.py, which has the signal handler, then: rocs check spot.sbatch && sbatch spot.sbatch
#
#SBATCH --job-name=long
#SBATCH --qos=spot
#SBATCH --gres=gpu:v100:1
#SBATCH --cpus-per-task=4
#SBATCH --mem=32G
#SBATCH --time=7-00:00:00
#SBATCH --signal=R:USR1@60
#SBATCH --requeue
#SBATCH --output=%x-%j.out
#SBATCH --open-mode=append
#
# To run in a conda env or a venv, give its name or path and remove one "#":
##SBATCH --rocs-env=myenv

set -euo pipefail

# The signal also comes just before the time limit, and then the job is not requeued.
# To go on from there: CHECKPOINT=long-1234.checkpoint sbatch spot.sbatch
checkpoint=${CHECKPOINT:-$SLURM_JOB_NAME-$SLURM_JOB_ID.checkpoint}

# Keep srun: Slurm signals only the programs that srun started.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" python3 -u checkpointing.py --checkpoint "$checkpoint" "$@"
