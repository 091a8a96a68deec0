# Configures and builds, in silence if there is nothing to do.

export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache}

# is_configured FOLDER NAME=VALUE...
is_configured() {
  local settings option
  [[ -e $1/.configured && -e $1/CMakeCache.txt ]] || return 1
  settings=$'\n'$(sed -En 's/^(\w+):\w+=/\1=/p' "$1/CMakeCache.txt")$'\n'
  for option in "${@:2}"; do
    [[ $settings == *$'\n'"$option"$'\n'* ]] || return 1
  done
}

# Whether FOLDER was configured with a virtual environment that has been deleted since.
has_lost_python() {
  local interpreter
  [[ -e $1/CMakeCache.txt ]] || return 1
  interpreter=$(sed -En 's/^Python_EXECUTABLE:\w+=//p' "$1/CMakeCache.txt")
  [[ -n $interpreter && ! -x $interpreter ]]
}

# configure FOLDER NAME=VALUE...
configure() {
  local folder=$1 options=("${@:2}") log
  is_configured "$folder" "CMAKE_HOME_DIRECTORY=$root" "${options[@]}" && return
  say "Configuring $folder"
  rm -f "$folder/.configured"
  # CMake refuses the settings of a checkout that has moved.
  grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$folder/CMakeCache.txt" ||
    rm -f "$folder/CMakeCache.txt"
  # As a variable, the generator gives way to that of a folder made by plain `cmake -B build`.
  log=$(CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$folder" "${options[@]/#/-D}" 2>&1) ||
    die "CMake failed:"$'\n'"$log"
  touch "$folder/.configured"
}

# build FOLDER [NAME=VALUE]... TARGET...
# Options that are not named keep their values, but for the benchmarks, which would tie every later
# build to Google Benchmark.
build() {
  local folder=$root/$1 argument targets=()
  local options=(CMAKE_BUILD_TYPE=Release "GEMS_LLVM_DIR=$llvm" "GEMS_SDK_DIR=$sdks")
  [[ $* == *GEMS_WERROR=* ]] || options+=(GEMS_WERROR=ON)
  [[ $* == *GEMS_BUILD_BENCH=* ]] || options+=(GEMS_BUILD_BENCH=OFF)
  if [[ $* != *GEMS_BUILD_PYTHON=* ]] && has_lost_python "$folder"; then
    options+=(GEMS_BUILD_PYTHON=OFF)
  fi
  for argument in "${@:2}"; do
    if [[ $argument == *=* ]]; then options+=("$argument"); else targets+=("$argument"); fi
  done
  [[ -d $llvm || -z ${GEMS_LLVM_DIR:-} ]] ||
    die "GEMS_LLVM_DIR is '$GEMS_LLVM_DIR', which is no folder. Give the prefix of an LLVM 22."
  need_packages "${build_packages[@]}"
  mkdir -p "$folder"
  {
    flock --nonblock 9 || { say "Waiting for another ./dev to finish in $folder" && flock 9; }
    configure "$folder" "${options[@]}"
    cmake --build "$folder" --parallel "$(job_count)" --target "${targets[@]}" |
      sed -Eu '/^ninja: no work to do|Re-checking globbed directories|\] Built target /d' ||
      die "The build failed."
  } >&2 </dev/null 9>"$folder/.lock"
}

build_command() { build build gems_command; }

# write_operators [--check]
write_operators() {
  need_venv
  need_packages clang-format-22
  build_command
  "$venv/bin/python" "$root/tools/dev/operators.py" "$@"
}
