# The Python package, and the environment with PyTorch and Triton in which it is built and tested.

python=''

# Compiling all of PyTorch takes a minute, and little of it is ever imported.
pip_install() {
  "$python" -m pip install --quiet --disable-pip-version-check --no-compile "$@" ||
    unavailable "pip could not install ${*: -1}."
}

# Prints the Python whose PyTorch and Triton can be used as they are, if there is one.
host_python() {
  if [[ -n ${GEMS_TORCH_ENV:-} ]]; then
    [[ -x $GEMS_TORCH_ENV/bin/python ]] ||
      die "GEMS_TORCH_ENV is '$GEMS_TORCH_ENV', which has no bin/python. Name a venv's folder."
    echo "$(realpath "$GEMS_TORCH_ENV")/bin/python"
    return
  fi
  python3 -I - 2>/dev/null <<'END' || true
import sys
from importlib.metadata import version

def release(package):
    return tuple(map(int, version(package).split(".")[:2]))

if sys.version_info >= (3, 11) and release("torch") >= (2, 10) and release("triton") >= (3, 6):
    print(sys.executable)
END
}

# Prints those of the given packages that $python does not have.
missing_from_python() {
  "$python" -I - "$@" <<'END'
import sys
from importlib.metadata import distributions

print(*(name for name in sys.argv[1:] if not any(distributions(name=name))))
END
}

# make_torch_env FOLDER [HOST_PYTHON]
# The new environment sees the host's packages, and never changes them.
make_torch_env() {
  local site
  [[ -n $2 ]] || need_packages python3-venv
  "${2:-python3}" -m venv --clear "$1"
  if [[ -n $2 ]]; then
    site=$("$python" -I -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
    "$2" -I -c 'import site; print(*site.getsitepackages(), sep="\n")' >"$site/host.pth"
    # Our releases of other packages need not suit the host's PyTorch.
    "$python" -I -m pip list --format=freeze --disable-pip-version-check |
      sed -En '/^(torch|triton)==/p' >"$1/constraints.txt"
  fi
  [[ -s $1/constraints.txt ]] || cp "$root/tools/dev/constraints.txt" "$1/constraints.txt"
  touch "$1/ready"
}

# need_torch [PACKAGE]...
# Sets $python to one that has PyTorch, Triton, what builds and tests the package, and each PACKAGE.
need_torch() {
  local host folder missing size="under 100 MB"
  host=$(host_python)
  folder=$cache/torch-$({ echo "$host" && cat "$root/tools/dev/constraints.txt"; } | digest)
  python=$folder/bin/python
  mkdir -p "$cache"
  {
    flock 9
    [[ -e $folder/ready && -x $python ]] || make_torch_env "$folder" "$host"
    read -ra missing < <(missing_from_python torch triton numpy pytest nanobind "$@")
    if ((${#missing[@]} > 0)); then
      [[ ${missing[0]} != triton ]] || size="about 300 MB"
      [[ ${missing[0]} != torch ]] || size="about 3 GB, which unpack to 5.5 GB"
      say "Downloading ${missing[*]} to $folder: $size"
      pip_install --constraint "$folder/constraints.txt" "${missing[@]}"
    fi
  } >&2 </dev/null 9>"$cache/torch.lock"
  need_packages python3-dev
}

# build_python [NAME=VALUE]... [TARGET]...
# Builds the package, and lets $python find it.
build_python() {
  [[ -n $python ]] || need_torch
  build build GEMS_BUILD_PYTHON=ON "Python_EXECUTABLE=$python" "$@" gems_python gems_command
  export PYTHONPATH=$root/build/python${PYTHONPATH:+:$PYTHONPATH}
}

# use_triton RELEASE
# Lays another release of Triton over that of $python.
use_triton() {
  local folder
  need_torch
  folder=${python%/bin/python}/triton-$1
  {
    flock 9
    if [[ ! -e $folder/ready ]]; then
      say "Downloading Triton $1 to $folder: about 200 MB"
      pip_install --no-deps --upgrade --target "$folder" "triton==$1"
      touch "$folder/ready"
    fi
  } >&2 </dev/null 9>"$cache/torch.lock"
  export PYTHONPATH=$folder${PYTHONPATH:+:$PYTHONPATH}
}
