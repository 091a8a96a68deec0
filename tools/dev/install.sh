# Gets what is missing: Debian packages, and the virtual environment.

# Each Debian package, and what shows that it is here: a program, a header, a library or a file.
# Looking for those, and not asking dpkg, accepts tools that came another way.
declare -A evidence=(
  [g++]=${CXX:-g++}
  [gcc]=${CC:-gcc}
  [cmake]=cmake
  [ninja-build]=ninja
  [ccache]=ccache
  [git]=git
  [pkgconf]=pkg-config
  [zlib1g-dev]=zlib.h
  [libzstd-dev]=zstd.h
  [libfmt-dev]=fmt/format.h
  [nlohmann-json3-dev]=nlohmann/json.hpp
  [libtomlplusplus-dev]=toml++/toml.h
  [libxxhash-dev]=xxhash.h
  [libdlpack-dev]=dlpack/dlpack.h
  [libcli11-dev]=CLI/CLI.hpp
  [libsleef-dev]=sleef.h
  [lld-22]=$llvm/bin/ld.lld
  [llvm-22-dev]=$llvm/lib/libLLVMCore.a
  [libmlir-22-dev]=$llvm/lib/libMLIRIR.a
  [mlir-22-tools]=$llvm/bin/mlir-tblgen
  [liblld-22-dev]=$llvm/include/lld/Common/Driver.h
  [libpolly-22-dev]=$llvm/lib/libPolly.a
  [libclc-22]=/usr/lib/clc/nvptx64--.bc
  [libgtest-dev]=gtest/gtest.h
  [libgmock-dev]=gmock/gmock.h
  [googletest]=/usr/src/googletest
  [g++-aarch64-linux-gnu]=aarch64-linux-gnu-g++
  [qemu-user]=qemu-aarch64
  [opencl-c-headers]=CL/cl.h
  [ocl-icd-libopencl1]=libOpenCL.so.1
  [libze-dev]=level_zero/ze_api.h
  [libopenmpi-dev]=openmpi/mpi.h
  [openmpi-bin]=ompi_info
  [libbenchmark-dev]=benchmark/benchmark.h
  [time]=/usr/bin/time
  [clang-format-22]=clang-format-22
  [clang-tidy-22]=clang-tidy-22
  [clang-22]=clang-scan-deps-22
  [libclang-rt-22-dev]=/usr/lib/llvm-22/lib/clang/22/include/fuzzer/FuzzedDataProvider.h
  [shellcheck]=shellcheck
)

build_packages=(g++ cmake ninja-build ccache zlib1g-dev libzstd-dev libfmt-dev nlohmann-json3-dev
  libtomlplusplus-dev libxxhash-dev libdlpack-dev libcli11-dev libsleef-dev)
mpi_packages=(libopenmpi-dev openmpi-bin)
llvm_packages=(lld-22 llvm-22-dev libmlir-22-dev mlir-22-tools liblld-22-dev libpolly-22-dev
  libclc-22)
[[ -n ${GEMS_LLVM_DIR:-} ]] || build_packages+=("${llvm_packages[@]}")

has_header() {
  local prefix prefixes
  IFS=: read -ra prefixes <<<"/usr:/usr/local:${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do
    [[ -e $prefix/include/$1 || -e $prefix/include/$HOSTTYPE-linux-gnu/$1 ]] && return
  done
  return 1
}

has_package() {
  case $1 in
    python3-venv)
      python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' &>/dev/null
      return
      ;;
    python3-dev)
      [[ -e $("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]]
      return
      ;;
  esac
  local sign=${evidence[$1]}
  case $sign in
    /*) [[ -e $sign ]] ;;
    *.h | *.hpp) has_header "$sign" ;;
    *.so.*) [[ $(PATH=$PATH:/sbin ldconfig -p) == *"$sign "* ]] ;;
    *) command -v "${sign%% *}" >/dev/null ;;
  esac
}

# cannot_install REASON PACKAGE...
cannot_install() {
  local advice="On Debian 12, run as root: apt-get update && apt-get install ${*:2}"
  [[ $* != *llvm-22-dev* ]] || advice+=$'\n  GEMS_LLVM_DIR names an LLVM 22 from elsewhere.'
  unavailable "Packages are missing, and $1."$'\n'"  $advice"
}

# reach_apt PACKAGE...
# Sets $apt to an apt-get that may install, and updates its lists. The packages are for the error.
reach_apt() {
  local as_root=()
  command -v apt-get >/dev/null || cannot_install "there is no apt-get" "$@"
  if ((EUID != 0)); then
    as_root=(sudo)
    [[ -t 2 ]] || as_root+=(-n) # Nobody would see the request for a password.
    "${as_root[@]}" true 2>/dev/null || cannot_install "sudo gives no access" "$@"
  fi
  # Locking this script makes a second ./dev wait, and leaves no file behind.
  apt=(flock -o "$self" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
    apt-get -q -o DPkg::Lock::Timeout=300)
  # One dead source fails the update, though the others may have all that we need.
  "${apt[@]}" update >&2 </dev/null || true
}

# Installs those of the given Debian packages that are missing.
need_packages() {
  local package missing=() apt
  for package; do has_package "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0

  say "Installing ${missing[*]}"
  reach_apt "${missing[@]}"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 </dev/null ||
    cannot_install "apt-get failed" "${missing[@]}"
}

# Sets $venv to a virtual environment that holds requirements.txt. It is named for the file's
# contents, so checkouts share it if they can.
need_venv() {
  local requirements=$root/tools/dev/requirements.txt
  venv=$cache/venv-$(digest <"$requirements")
  venv_is_ready && return
  need_packages python3-venv
  mkdir -p "$cache"
  {
    flock 9
    venv_is_ready && return
    say "Downloading $(sed -n 's/^# Download: //p' "$requirements") of Python packages to $venv"
    python3 -m venv --clear "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps \
      --requirement "$requirements" || unavailable "pip could not install $requirements."
    touch "$venv/ready"
  } >&2 </dev/null 9>"$cache/venv.lock"
}

venv_is_ready() { [[ -e $venv/ready && -x $venv/bin/python ]]; }
