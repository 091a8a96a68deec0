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

# run_bench [FILTER] [--json FILE] [--benchmark_...]
# Each of the two programs ends with status 2 if the filter matches none of its cases.
run_bench() {
  local flags=() shared=() json='' cpp_status=0 python_status=0
  while (($# > 0)); do
    case $1 in
      --json)
        (($# > 1)) || { say "--json needs a file." && exit 2; }
        json=$(realpath -m "$2")
        shared+=(--json "$json")
        shift
        ;;
      --benchmark_*) flags+=("$1") ;;
      -*) say "There is no option '$1'. Give FILTER, --json FILE or --benchmark_..." && exit 2 ;;
      *) shared+=("$1") ;;
    esac
    shift
  done
  need_onednn
  need_packages "${build_packages[@]}" libbenchmark-dev time
  need_torch transformers
  build_python GEMS_BUILD_BENCH=ON "GEMS_ONEDNN_DIR=$onednn" gems_bench

  # The second program adds to this file, also where the first has nothing to write.
  [[ -z $json ]] || echo '[]' >"$json" || die "Cannot write '$json'."
  "$root/build/bin/gems-bench" "${shared[@]}" "${flags[@]}" || cpp_status=$?
  (cd "$root" && GEMS_ONEDNN_DIR=$onednn "$python" -m bench.python "${shared[@]}") ||
    python_status=$?
  case $cpp_status:$python_status in
    2:2) say "No benchmark matches." && exit 2 ;;
    [02]:[02]) ;;
    *) exit 1 ;;
  esac
}
