#!/usr/bin/env bash
# One shard of an evaluation, as a task of a Slurm array. For 8 shards:
#
#   sbatch --array=0-7 examples/eval.sbatch 8 swebench --out /shared/eval --model PROVIDER/NAME --jobs 4
#
# The first argument is the number of shards, and the rest go to `smith eval`. Submitting it again, whole or in part,
# finishes what is left. See docs/reference/evaluations.md.
#
#SBATCH --job-name=smith-eval
#SBATCH --cpus-per-task=4
#SBATCH --mem=16G
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=smith-eval-%A_%a.log
set -uo pipefail

# Not the array's size, which changes when only some indices are submitted again.
shards=${1:?give the number of shards, then the arguments of smith eval}
shift

# Workspaces and images go on the node's own disk: an overlay cannot lie on NFS or Lustre. Keys and settings still come
# from the home, and with SMITH_HOME so do images and data sets.
export SMITH_SCRATCH=${SMITH_SCRATCH:-${SLURM_TMPDIR:-/var/tmp}}
scratch=$SMITH_SCRATCH/smith-$UID
mkdir -p "$scratch/tmp" && [[ -O $scratch && ! -L $scratch ]] && chmod 700 "$scratch" || exit 3
export XDG_CACHE_HOME=$scratch/cache TMPDIR=$scratch/tmp

# On scancel, preemption or the time limit, Slurm signals smith too, which needs a moment to write its results.
trap : TERM
"${SMITH:-smith}" eval "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards"
status=$?

# Slurm itself requeues only after a node's failure or a preemption. 3 is an error worth retrying, and 137 a kill.
if ((status == 3 || status == 137)) && ((${SLURM_RESTART_COUNT:-0} < ${SMITH_MAX_RESTARTS:-3})); then
  scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit "$status"
