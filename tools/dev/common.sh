# What all parts of ./dev use. ./dev itself sets $root, $cache and $llvm.

say() { printf 'dev: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# Ends the command because this machine lacks something. In a test suite, that is a skip.
unavailable() {
  [[ -z ${skip_note:-} ]] || echo "$*" >"$skip_note"
  die "$@"
}

# Prints a hash of standard input.
digest() { sha256sum | cut -c1-16; }

# Prints how many bytes of memory can be used.
free_memory() {
  local bytes file limit
  bytes=$(($(sed -n 's/^MemAvailable: *\([0-9]*\).*/\1/p' /proc/meminfo) * 1024))
  for file in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
    if [[ -r $file ]] && limit=$(<"$file") && [[ $limit != max ]] && ((limit < bytes)); then
      bytes=$limit
    fi
  done
  echo "$bytes"
}

# Prints how many compilers can run at once: one for each core and each 1.5 GB of memory.
job_count() {
  local jobs limit
  jobs=$(nproc)
  limit=$(($(free_memory) / 1500000000))
  ((jobs <= limit)) || jobs=$((limit > 0 ? limit : 1))
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs}"
}

# Prints the project's files whose paths match an extended regular expression, committed or not.
# The paths are relative to $root, which must be the working directory.
project_files() {
  local file
  {
    if [[ -e .git ]] && git rev-parse &>/dev/null; then
      git -c core.quotePath=false ls-files --cached --others --exclude-standard
    else
      find . \( -path './build*' -o -name .git -o -name '.*_cache' -o -name __pycache__ \) -prune \
        -o -type f -printf '%P\n'
    fi
  } | sort -u | while IFS= read -r file; do
    if [[ $file =~ $1 && -f $file ]]; then echo "$file"; fi
  done
}
