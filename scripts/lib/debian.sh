# shellcheck shell=bash
# Unpacks packages of another Debian release or architecture into a folder. It needs no root, and installs nothing.

# make_once FOLDER MAKER [ARG...]: runs MAKER on the empty FOLDER, unless that has finished before.
make_once() {
  [[ ! -e $1/complete ]] || return 0
  say "Installing ${1##*/} into ${1%/*}"
  rm -rf "$1"
  mkdir -p "${1%/*}"
  "$2" "$1" "${@:3}"
  touch "$1/complete"
}

# apt_for FOLDER SUITE ARCH ARGS...: apt-get with this machine's settings, but with lists of its own, kept in FOLDER.
apt_for() {
  local state=$1/apt options='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
  mkdir -p "$state"/{lists,archives}/partial
  touch "$state/status"
  printf "%s $options ${RVVGEMM_DEBIAN_MIRROR:-http://deb.debian.org/debian} $2 main\n" deb deb-src >"$state/sources.list"
  apt-get -qq -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
    -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o APT::Architecture="$3" -o APT::Architectures="$3" -o Acquire::Languages=none "${@:4}" >&2
}

# unpack_debian FOLDER SUITE ARCH PACKAGE...: the packages, with all that they depend on.
unpack_debian() {
  local package
  apt_for "${@:1:3}" update --error-on=any
  apt_for "${@:1:3}" install --yes --download-only --no-install-recommends "${@:4}"
  mkdir -p "$1/usr/lib"
  ln -s usr/lib "$1/lib"
  for package in "$1"/apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink --no-same-owner -C "$1"
    rm "$package"
  done
}

# unpack_debian_source FOLDER SUITE ARCH PACKAGE: upstream's sources go to FOLDER/src/PACKAGE, after unpack_debian.
unpack_debian_source() {
  mkdir -p "$1/src/$4"
  (cd "$1/apt" && apt_for "${@:1:3}" source --download-only --tar-only "$4")
  tar -xf "$1/apt/$4"_*.orig.tar.?z --strip-components=1 --no-same-owner -C "$1/src/$4"
}

# unpack_for_host FOLDER PACKAGE...: Debian 13's packages for this machine. FOLDER/run PROGRAM [ARG...] then runs one of
# their programs on their own C library.
unpack_for_host() {
  local libraries loader
  unpack_debian "$1" trixie "$(dpkg --print-architecture)" "${@:2}"
  rm -rf "$1/apt"
  libraries=$1/usr/lib/$(uname -m)-linux-gnu
  loader=("$libraries"/ld-linux*.so.?)
  printf '#!/bin/bash\nexec %q --library-path %q "$@"\n' "${loader[0]}" "$libraries" >"$1/run"
  chmod +x "$1/run"
}
