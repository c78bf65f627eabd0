#!/bin/bash
# A job that needs no GPU. Copy it, edit it, then: rocs check cpu.sbatch && sbatch cpu.sbatch
#
#SBATCH --job-name=analyse
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=04:00:00
#SBATCH --output=%x-%j.out
#
# To run in a conda env or a venv, give its name or path and remove one "#":
##SBATCH --rocs-env=myenv
#
# If rocs takes your program for GPU work and it is not, remove one "#":
##SBATCH --rocs-cpu-only

set -euo pipefail

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK

python3 -u analyse.py
