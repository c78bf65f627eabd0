#!/bin/bash
# A job on one GPU. Copy it, edit it, then: rocs check gpu.sbatch && sbatch gpu.sbatch
#
#SBATCH --job-name=train
#SBATCH --gres=gpu:v100:1
#SBATCH --cpus-per-task=4
#SBATCH --mem=32G
#SBATCH --time=1-00:00:00
#SBATCH --output=%x-%j.out
#
# To run in a conda env or a venv, give its name or path and remove one "#":
##SBATCH --rocs-env=myenv

set -euo pipefail

# Let the data loader use all the CPUs too: a GPU that waits for data counts as idle.
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK

python3 -u train.py
