# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Sourced by the scripts: gets packages, Meson and Mesa on first use.
#
#   $root, $cache          the checkout, and the folder that checkouts share
#   log TEXT, die TEXT     write to standard error
#   locked FILE COMMAND... runs a command while holding a lock
#   need_packages NAME...  installs Debian packages, or says how to get them
#   need_build_tools       the compiler, Ninja, Mesa's Python modules, `meson`
#   need_google_test NAME  configures that profile with its GoogleTest programs
#   need_mesa              sets $mesa_source, a Mesa tree never to be changed
#   unpack_mesa FOLDER     makes a Mesa tree of the caller's own
#   need_corpus            sets $AGXC_SHARED, a folder that holds `corpus`
#   debian_archive ...     runs apt on another suite, leaving the system's alone

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/agxc

# Mesa tries python3.16, python3.15 and so on, and a version manager's shim for
# one that is not installed ends its search with an error.
PATH=$(tr : '\n' <<<"$PATH" | sed '\|/shims$|d' | paste -sd:)
[[ :$PATH: != *:/usr/bin:* ]] || PATH=/usr/bin:/bin:$PATH

# With paths taken from the checkout's root, all checkouts share their objects.
export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
export CCACHE_MAXSIZE=${CCACHE_MAXSIZE:-15G}

log() {
   printf 'agxc: %s\n' "$*" >&2
}

die() {
   log "$@"
   exit 1
}

locked() (
   mkdir -p "$(dirname "$1")"
   exec 9>"$1"
   if ! flock --nonblock 9; then
      log "waiting for another process that holds $1"
      flock 9
   fi
   "${@:2}" 9>&-
)

# Packages

# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"

missing_packages() {
   local installed package
   installed=$(dpkg-query -Wf '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null) || true
   for package; do
      [[ $installed$'\n' == *"installed $package"$'\n'* &&
         $installed$'\n' != *"not-installed $package"$'\n'* ]] ||
         is_provided "$package" || echo "$package"
   done
}

has_apt() {
   command -v apt-get >/dev/null
}

can_install() {
   has_apt && ((EUID == 0))
}

install_packages() {
   log "installing $*"
   apt-get update -qq || log "some package lists could not be updated"
   DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
      -o DPkg::Lock::Timeout=600 "$@"
} >&2 </dev/null

need_packages() {
   local missing
   mapfile -t missing < <(missing_packages "$@")
   ((${#missing[@]})) || return 0

   if can_install; then
      locked "$cache/packages.lock" install_packages "${missing[@]}" ||
         die "could not install: ${missing[*]}"
   elif has_apt; then
      die "packages are missing. Run: sudo apt-get install ${missing[*]}"
   else
      die "$(advise_packages "${missing[@]}")"
   fi
}

# For packages that the work can go on without.
want_packages() {
   if can_install; then
      need_packages "$@"
   fi
}

debian_codename() {
   sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

debian_mirror() {
   # shellcheck disable=SC2016  # These are apt's own variables.
   apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
      awk -v name="$(debian_codename)" \
         '!found && ($1 == name || $1 == "stable") { found = 1; print $2 }'
}

# debian_archive deb|deb-src SUITE COMMAND...
# In the command, apt-get and apt-cache see that suite alone. It needs no root.
debian_archive() (
   local keyring=/usr/share/keyrings/debian-archive-keyring.gpg mirror state
   has_apt && mirror=$(debian_mirror) && [[ $mirror ]] || exit 1

   state=$(mktemp -d)
   trap 'rm -rf "$state"' EXIT
   mkdir -p "$state/lists/partial" "$state/cache" "$state/parts"
   echo "$1 [signed-by=$keyring] $mirror $2 main" >"$state/sources.list"
   cat >"$state/apt.conf" <<END
Dir::Etc::sourcelist "$state/sources.list";
Dir::Etc::sourceparts "$state/parts";
Dir::State::Lists "$state/lists";
Dir::Cache "$state/cache";
APT::Sandbox::User "$(id -un)";
END
   export APT_CONFIG=$state/apt.conf
   apt-get update -qq && "${@:3}"
) >&2 </dev/null

# Makes $1 by running a command in an empty folder, where it must create a file
# or folder of the same name. Other processes see all of it or none.
make_once() {
   [[ -e $1 ]] || locked "$1.lock" make_in_scratch "$@"
}

make_in_scratch() (
   [[ ! -e $1 ]] || exit 0
   scratch=$(mktemp -d "$1.XXXXXX")
   trap 'rm -rf "$scratch"' EXIT
   cd "$scratch" && "${@:2}" && mv "$(basename "$1")" "$1"
)

# Meson

meson_is_recent() {
   command -v meson >/dev/null &&
      printf '1.4\n%s\n' "$(meson --version)" | sort --check=quiet --version-sort
}

fetch_meson() {
   local codename suite
   has_apt || return
   codename=$(debian_codename)
   suite=$codename
   [[ $codename != bookworm ]] || suite=bookworm-backports

   log "fetching Meson from Debian's $suite"
   debian_archive deb "$suite" apt-get download -qq meson &&
      dpkg-deb --extract meson_*.deb meson
}

need_meson() {
   if [[ ! -d $cache/meson ]] && meson_is_recent; then
      return
   fi

   make_once "$cache/meson" fetch_meson ||
      die "install Meson 1.4 or later, for instance with: pipx install meson"
   PATH=$cache/meson/usr/bin:$PATH
   export PYTHONPATH=$cache/meson/usr/lib/python3/dist-packages
}

# A script that needs more can ask for these too, so that one command gets all.
build_packages=(gcc g++ ninja-build pkg-config xz-utils python3 python3-mako
   python3-yaml python3-packaging)
has_apt || [[ -d $cache/meson ]] || build_packages+=(meson)

need_build_tools() {
   need_packages "${build_packages[@]}"
   want_packages ccache
   need_meson
}

# Mesa

mesa_pin() {
   sed -n "s/^$1 = //p" "$root/subprojects/mesa.wrap"
}

mesa_name=$(mesa_pin directory)
mesa_version=${mesa_name#mesa-}
mesa_archive=$cache/$(mesa_pin source_filename)

is_pinned_archive() {
   [[ $(sha256sum <"$1") == "$(mesa_pin source_hash) "* ]]
}

download_mesa_package() {
   local version
   version=$(apt-cache showsrc mesa |
      awk -v pin="$mesa_version-" '/^Version:/ && index($2, pin) == 1 { print $2 }')
   [[ $version ]] &&
      apt-get source -qq --download-only --tar-only "mesa=${version%%$'\n'*}" &&
      mv "mesa_$mesa_version.orig.tar.xz" "$1"
}

download_mesa_release() {
   python3 -c 'import socket, sys, urllib.request
socket.setdefaulttimeout(60)
try:
    urllib.request.urlretrieve(*sys.argv[1:])
except OSError as error:
    sys.exit(f"{sys.argv[1]}: {error}")' "$(mesa_pin source_url)" "$1"
}

fetch_mesa() {
   local file=${mesa_archive##*/}
   log "fetching Mesa $mesa_version"
   debian_archive deb-src trixie-backports download_mesa_package "$file" &&
      is_pinned_archive "$file" && return
   download_mesa_release "$file" && is_pinned_archive "$file"
}

unpack_mesa() {
   local archive=$mesa_archive
   if [[ -f ${AGXC_MESA:-} ]]; then
      archive=$AGXC_MESA
   else
      make_once "$archive" fetch_mesa ||
         die "cannot fetch Mesa. Download $(mesa_pin source_url) and set AGXC_MESA to its path."
   fi

   is_pinned_archive "$archive" ||
      die "$archive is not Mesa $mesa_version: its SHA-256 should be $(mesa_pin source_hash)"
   log "unpacking $archive"
   mkdir -p "$1" && tar -xf "$archive" -C "$1" --strip-components=1 --no-same-owner
}

# AGXC_MESA may name Mesa's release archive, or a tree unpacked from it.
need_mesa() {
   if [[ ${AGXC_MESA:-} ]]; then
      [[ -e $AGXC_MESA ]] || die "AGXC_MESA: $AGXC_MESA does not exist"
      AGXC_MESA=$(realpath "$AGXC_MESA")
   fi

   if [[ -d ${AGXC_MESA:-} ]]; then
      mesa_source=$AGXC_MESA
      [[ $(cat "$mesa_source/VERSION" 2>/dev/null) == "$mesa_version" ]] ||
         die "AGXC_MESA: $mesa_source is not a tree of Mesa $mesa_version"
   else
      mesa_source=$cache/$mesa_name
      make_once "$mesa_source" unpack_mesa "$mesa_name"
   fi
}

# Test data

if [[ -z ${AGXC_SHARED:-} && -d $root/../shared/corpus ]]; then
   AGXC_SHARED=$(realpath "$root/../shared")
   export AGXC_SHARED
fi

need_corpus() {
   [[ ${AGXC_SHARED:-} ]] || AGXC_SHARED=$("$root/scripts/corpus" --standard)
   export AGXC_SHARED
}

# A folder configured before GoogleTest was installed lacks the tests that use it.
need_google_test() {
   local folder=$root/build/$1
   need_packages libgtest-dev
   need_build_tools
   "$root/scripts/build" "$1" build.ninja
   grep -q '"name": "gtest' "$folder/meson-info/intro-dependencies.json" ||
      locked "$folder.lock" meson setup --reconfigure --clearcache "$folder" "$root" >"$folder.log"
}
