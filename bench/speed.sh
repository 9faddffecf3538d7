#!/usr/bin/env bash
# Measure the training figures of docs/performance.md: speed.sh SCRATCH_DIR [MORE_CUBES.npy...]
# It needs GNU time, 7 GB of disk, and a python with NumPy, SciPy, FAISS and MiniSom.
set -euo pipefail
bench=$(cd "$(dirname "$0")" && pwd)
scratch=$1
shift
mkdir -p "$scratch"
somrpm=$scratch/somrpm
(cd "$bench/.." && go build -o "$somrpm" ./cmd/somrpm)
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE # let the peer use its best kernel

# cube KIND ROWS COLS CHANNELS [SEED] prints the path of that cube.
cube() {
  local path=$scratch/$1-$2x$3x$4${5:+-seed$5}.npy
  [ -f "$path" ] || { python "$bench/workloads.py" "$1" "$2" "$3" "$4" "$path" "${5:-1}" && sync; }
  echo "$path"
}

# fit ROUNDS CUBE FLAGS... prints the SOM's median seconds and the peak resident memory.
fit() {
  local rounds=$1
  shift
  for _ in $(seq "$rounds"); do
    command time -f %M -o "$scratch/peak" "$somrpm" fit "$@" -o "$scratch/out" --som-only >/dev/null
    echo "$(grep '"som"' "$scratch/out/report.json" | tr -dc 0-9.) $(($(cat "$scratch/peak") / 1024))"
  done | sort -n | sed -n "$(((rounds + 1) / 2))p" | xargs printf '| %s | %.2f s | %s MiB |\n' "$(basename "$1") ${*:2}"
}

sims=$(cube sims 256 256 963)
echo "| cube | steps | map | blas epoch | SOM | ratio |"
for path in "$(cube sims 240 280 900)" "$(cube maldi 256 256 540)" "$@"; do
  python "$bench/ratio.py" "$somrpm" "$path" 20 3 none denoise,poisson tic,sqrt poisson standardise
done
python "$bench/ratio.py" "$somrpm" "$(cube noise 128 256 500)" 20 3
echo "faiss epoch: $(python "$bench/peers.py" faiss "$sims" 20)"
echo "minisom epoch: $(python "$bench/peers.py" minisom "$(cube sims 64 64 963)" 20 3) for a sixteenth of the pixels"

echo "Growth:"
for channels in 240 3850; do fit 3 "$(cube sims 256 256 $channels)"; done
for size in 10 20 40; do fit 3 "$sims" --size $size; done
fit 3 "$sims" --threads 1

echo "Large cubes:"
for kind in sims maldi; do
  fit 3 "$(cube $kind 240 320 963)" --epochs 500
  fit 1 "$(cube $kind 960 800 963)" --epochs 500
  fit 1 "$(cube $kind 960 800 963)" --epochs 500 --memory 512MiB
done
