#!/bin/bash
# One search over eight GPUs: sbatch tune.sbatch gemm --budget 400
# Rank 0 searches and needs no GPU, so there is one task more than there are GPUs. The signal a minute before the limit
# makes the run confirm and store its best so far, and submitting the same line again resumes it.
#SBATCH --job-name=warpfit
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=5
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=00:30:00
#SBATCH --signal=TERM@60

# Ranks 0 to 4 go to the first node and 5 to 8 to the second, so that each node has four that measure.
srun --mpi=pmix --ntasks=9 --distribution=plane=5 warpfit tune "$@"
