#!/usr/bin/env bash
# usage: tests/fuzz/run.sh TARGET [SECONDS] [libFuzzer flags...]
# Builds and runs a fuzzer, with Clang since libFuzzer needs it. Its corpus and crashes are stored in build/fuzz/runs/TARGET.
set -euo pipefail
cd "$(dirname "$0")/../.."
target=$1 seconds=${2:-600}
[[ -f build/fuzz/build.ninja ]] ||
  CC=${CC:-clang-22} CXX=${CXX:-clang++-22} cmake -S . -B build/fuzz -G Ninja -D"$(grep ^MLIR_DIR: build/CMakeCache.txt)"
cmake --build build/fuzz --target "fuzz-$target"
work=build/fuzz/runs/$target
mkdir -p "$work/corpus"

case $target in
  index) seeds=(tests/Inputs/regression/editing tests/Inputs/regression/crashes) ;;
  lit) seeds=(tests/Inputs/regression/editing tests/lit/pipeline) ;;
  emithls)
    # Entire files are too long to mutate well, so each function is a seed.
    awk -v to="$work/corpus/seed" '/^emithls.func/ { close(to n); n++ } n && !/^ *\/\// { print > (to n) }' \
      tests/lit/emithls/*.mlir
    seeds=()
    ;;
  *) seeds=() ;;
esac
[[ -d tests/fuzz/seeds/$target ]] && seeds+=("tests/fuzz/seeds/$target")

exec "build/fuzz/bin/fuzz-$target" -max_total_time="$seconds" -max_len=1500 -timeout=60 \
  -dict=tests/fuzz/tokens.dict -artifact_prefix="$work/" -print_final_stats=1 "${@:3}" "$work/corpus" "${seeds[@]}"
