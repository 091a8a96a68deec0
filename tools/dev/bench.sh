# The benchmarks, and the peer that they are measured against.

# Sets $onednn to the prefix of oneDNN 3.10 or later. Debian's is older.
need_onednn() {
  onednn=$(realpath -m "${GEMS_ONEDNN_DIR:-$cache/onednn}")
  if [[ -n ${GEMS_ONEDNN_DIR:-} ]]; then
    [[ -e $onednn/include/oneapi/dnnl/dnnl.hpp ]] ||
      die "GEMS_ONEDNN_DIR is '$GEMS_ONEDNN_DIR', which has no include/oneapi/dnnl/dnnl.hpp."
    return
  fi
  [[ -e $onednn/ready ]] && return
  command -v micromamba >/dev/null ||
    unavailable "The benchmarks need oneDNN 3.10 or later. Set GEMS_ONEDNN_DIR to its prefix," \
      "or install micromamba, with which ./dev fetches it."
  mkdir -p "$cache"
  {
    flock 9
    [[ -e $onednn/ready ]] && return
    say "Downloading oneDNN to $onednn"
    rm -rf "$cache/onednn"
    micromamba create --yes --quiet -p "$onednn" -c conda-forge 'onednn>=3.10=omp*' ||
      unavailable "micromamba could not install oneDNN. Set GEMS_ONEDNN_DIR to the prefix of one."
    touch "$onednn/ready"
  } >&2 </dev/null 9>"$cache/onednn.lock"
}

run_bench() {
  need_onednn
  need_packages "${build_packages[@]}" libbenchmark-dev time
  build build GEMS_BUILD_BENCH=ON "GEMS_ONEDNN_DIR=$onednn" gems_bench gems_command
  exec "$root/build/bin/gems-bench" "$@"
}
