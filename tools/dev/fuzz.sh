# The fuzzers. Their corpora and findings stay in build/fuzz/, so each run goes on from the last.

# Prints a line for each target: its name, and that of its file in tests/fuzz/targets/.
fuzz_targets() {
  (cd "$root/tests/fuzz/targets" && grep -Pzo 'const Target \w+\(\s*"\K\w+' -- *.cpp) |
    tr '\0' '\n' | sed -E 's/(.*)\.cpp:(.*)/\2 \1/'
}

# Reads libFuzzer's log, and prints the executions and the edges reached in our own functions.
fuzz_figures() {
  awk -v ours=" ($root/|\\\\.\\\\./)(runtime|tools)/[^ ]*\$" '
    /^stat::number_of_executed_units/ { runs = $2 }
    /^COVERED_FUNC/ && $0 ~ ours { split($5, edges, "/"); reached += edges[1]; all += edges[2] }
    END { printf "%d executions; %d of %d edges in the functions reached", runs, reached, all }'
}

# fuzz_one TARGET PROGRAM SECONDS
fuzz_one() {
  local folder=build/fuzz/$1 sanitizer=handle_abort=1
  # LLVM's own code is not instrumented, so it would not undo its headers' poisoning; and it leaks.
  # Noting a stack for each of its allocations would take much of the time.
  [[ $1 != ttir ]] || sanitizer+=:allow_user_poisoning=0:detect_leaks=0:malloc_context_size=0
  mkdir -p "$folder/corpus"
  say "Fuzzing $1 for $3 s; the log is $folder/log"
  if FUZZ_TARGET=$1 FUZZ_CORPUS=$folder/corpus ASAN_OPTIONS=$sanitizer \
    PATH=$llvm/bin:$PATH "build/fuzz/fuzz_$2" "$folder/corpus" -max_total_time="$3" \
    -max_len=16384 -mutate_depth=2 -timeout=60 -rss_limit_mb=4096 -artifact_prefix="$folder/" \
    -print_final_stats=1 -print_coverage=1 -print_funcs=0 &>"$folder/log"; then
    summarise "$1" "$(fuzz_figures <"$folder/log")" ""
  else
    summarise "$1" FOUND "$(sed -n 's/.*Test unit written to //p' "$folder/log")"
    return 1
  fi
}

# run_fuzz [TARGET] [SECONDS]
run_fuzz() {
  local seconds=60 wanted='' argument name program names=() programs=() summary='' status=0 i
  for argument; do
    if [[ $argument =~ ^[1-9][0-9]*$ ]]; then seconds=$argument; else wanted=$argument; fi
  done
  while read -r name program; do
    [[ -z $wanted || $wanted == "$name" ]] || continue
    names+=("$name")
    programs+=("$program")
  done < <(fuzz_targets)
  if ((${#names[@]} == 0)); then
    say "There is no fuzz target '$wanted'. Give one of: $(fuzz_targets | cut -d' ' -f1 | xargs)."
    exit 2
  fi

  cd "$root"
  need_packages "${build_packages[@]}" libgtest-dev libgmock-dev clang-22 libclang-rt-22-dev
  build build GEMS_BUILD_TESTS=ON "${programs[@]/#/fuzz_}"
  for i in "${!names[@]}"; do fuzz_one "${names[i]}" "${programs[i]}" "$seconds" || status=1; done
  say "Fuzzed for $seconds s each:$summary"
  return "$status"
}
