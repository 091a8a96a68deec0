# The GPU kit: one archive that checks and times Gems on another machine. See docs/gpu-kit.md.

kit_archive=$root/build/gems-gpu-kit.tar.gz
kit_limit=60000000

# copy_system_libraries FOLDER PROGRAM...
# A driver may ask for other parts of the C library than the programs do, and those must match it.
copy_system_libraries() {
  local name path
  while read -r name path; do
    [[ $name == libgems* ]] || cp -L "$path" "$1/$name"
    [[ $name != libc.so.6 ]] || cp -L "${path%/*}"/lib{dl.so.2,pthread.so.0,rt.so.1,util.so.1} "$1"
  done < <(ldd "${@:2}" | sed -En 's/^\t(\S+) => (.*) \(0x.*/\1 \2/p; s/^\t(\/.*) \(0x.*/ld.so \1/p' |
    sort -u)
}

# fill_kit FOLDER
fill_kit() {
  local built=$root/build
  cmake --install "$built" --component gems_runtime --strip --prefix "$1" >/dev/null
  rm -f "$1"/lib/libgems_mpi.*
  mkdir -p "$1"/{lib/system,libexec,share}
  strip -o "$1/bin/gems-kit" "$built/bin/gems-kit"
  strip -o "$1/libexec/gems-compiler" "$built/bin/gems-compiler"
  copy_system_libraries "$1/lib/system" "$built"/bin/{gems,gems-kit,gems-compiler}
  cp "$root"/tools/kit/{gems-compiler,with-own-libc} "$1/bin"
  cp "$root"/tools/kit/{cases.txt,peers.py} "$root/bench/python/kernels.py" "$1/share"
  cp "$root/tools/kit/run" "$1"
  cp "$root/docs/gpu-kit.md" "$1/README.md"
  echo "$("$built/bin/gems" --version), built from" \
    "$(git -C "$root" describe --always --dirty 2>/dev/null || echo "no commit")" >"$1/share/build.txt"
}

# Makes $kit_archive. It is compressed with gzip, which even the barest machine can unpack.
make_kit() {
  local folder=$root/build/gems-gpu-kit bytes
  need_sdks
  build build gems_command gems_kit
  rm -rf "$folder" "$kit_archive"
  fill_kit "$folder"
  tar --create --gzip --owner=0 --group=0 --file "$kit_archive" --directory "$root/build" gems-gpu-kit
  rm -r "$folder"
  bytes=$(stat --format=%s "$kit_archive")
  ((bytes < kit_limit)) || die "$kit_archive has $bytes bytes, and must stay under $kit_limit."
  say "Made $kit_archive: $((bytes / 1000000)) MB. Unpack it, and start gems-gpu-kit/run."
}
