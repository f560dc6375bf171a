# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154  # setup.sh sets $cache.
#
# Sourced after setup.sh: builds for arm64, and runs the result, on another
# machine.
#
#   need_arm64_tools     Debian's cross compiler and libraries, and qemu-user
#                        set up as a Mac
#   write_cross_file     prints Meson's description of them
#   emulate COMMAND...   runs a command that may start arm64 programs

arm64_libraries=$cache/arm64-libraries-1

download_arm64_packages() {
   local foreign=(-o APT::Architecture=arm64 -o APT::Architectures::=arm64)
   apt-get "${foreign[@]}" update -qq && apt-get "${foreign[@]}" download -qq "$@"
}

# They are unpacked, since to install them would give the system a second
# architecture.
fetch_arm64_libraries() {
   local package
   log "fetching libraries for arm64"
   debian_archive deb "$(debian_codename)" download_arm64_packages \
      libgtest-dev libdrm-dev libdrm2 || return

   for package in *.deb; do
      dpkg-deb --extract "$package" "${arm64_libraries##*/}" || return
   done
}

need_arm64_tools() {
   [[ $(uname -m) != aarch64 ]] || die "this machine is arm64 itself: use another profile"
   need_packages dpkg g++-aarch64-linux-gnu qemu-user
   make_once "$arm64_libraries" fetch_arm64_libraries ||
      die "cannot fetch Debian's libraries for arm64"

   # Linux on a Mac has 16 KiB pages. The default processor would spend most of
   # its time on pointer authentication.
   export QEMU_PAGESIZE=16384 QEMU_CPU=neoverse-n1 QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
   export QEMU_SET_ENV=LD_LIBRARY_PATH=$arm64_libraries/usr/lib/aarch64-linux-gnu
}

write_cross_file() {
   local ccache='' usr=$arm64_libraries/usr
   ! command -v ccache >/dev/null || ccache="'ccache', "

   cat <<END
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'

[binaries]
c = [$ccache'aarch64-linux-gnu-gcc']
cpp = [$ccache'aarch64-linux-gnu-g++']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkg-config = 'pkg-config'
exe_wrapper = 'qemu-aarch64'

[properties]
sys_root = '$arm64_libraries'
pkg_config_libdir = '$usr/lib/aarch64-linux-gnu/pkgconfig'

[built-in options]
c_args = ['-isystem$usr/include']
cpp_args = c_args
c_link_args = ['-L$usr/lib/aarch64-linux-gnu', '-Wl,-rpath-link,$usr/lib/aarch64-linux-gnu']
cpp_link_args = c_link_args
END
}

# Tests start programs that start others, so the kernel has to hand each to
# qemu. Since Linux 6.7 a user namespace can ask for that, for itself alone.
emulate() {
   # An ELF header's start, up to the machine, which is 183
   local magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
   local mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'

   if "$QEMU_LD_PREFIX"/lib/ld-linux-aarch64.so.1 --version &>/dev/null; then
      "$@"
      return
   fi

   # shellcheck disable=SC2016  # These are the inner shell's arguments.
   unshare --map-root-user --mount sh -c '
      folder=/proc/sys/fs/binfmt_misc
      mount -t binfmt_misc none $folder && printf %s "$0" >$folder/register && exec "$@"
      echo "agxc: this needs Linux 6.7, or the package qemu-user-binfmt" >&2
      exit 1' ":arm64:M::$magic:$mask:$(command -v qemu-aarch64):" "$@"
}
