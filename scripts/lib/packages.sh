# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Sourced by setup.sh: how to tell that a dependency is there, and what other
# distributions call it. The scripts name each by its Debian package.

# Debian's package | a command that finds what it provides | Fedora's | Arch's
# A package that is not listed is a program, with the same name everywhere.
# "-" marks one that we can use only as Debian packages it.
package_table='
gcc                  | has_program cc                 | gcc                         | gcc
g++                  | has_program c++                | gcc-c++                     | gcc
ninja-build          | has_program ninja              | ninja-build                 | ninja
pkg-config           | has_program pkg-config         | pkgconf-pkg-config          | pkgconf
xz-utils             | has_program xz                 | xz                          | xz
python3              | has_program python3            | python3                     | python
python3-mako         | has_python mako                | python3-mako                | python-mako
python3-yaml         | has_python yaml                | python3-pyyaml              | python-yaml
python3-packaging    | has_python packaging           | python3-packaging           | python-packaging
libgtest-dev         | has_module gtest               | gtest-devel                 | gtest
glslang-tools        | has_program glslangValidator   | glslang                     | glslang
spirv-tools          | has_program spirv-as           | spirv-tools                 | spirv-tools
spirv-tools-dev      | has_module SPIRV-Tools         | spirv-tools-devel           | spirv-tools
libdrm-dev           | has_module libdrm              | libdrm-devel                | libdrm
libexpat1-dev        | has_module expat               | expat-devel                 | expat
libglvnd-dev         | has_module libglvnd            | libglvnd-devel              | libglvnd
zlib1g-dev           | has_module zlib                | zlib-devel                  | zlib
libwayland-dev       | has_module wayland-client      | wayland-devel               | wayland
libwayland-egl-backend-dev | has_module wayland-egl-backend | wayland-devel               | wayland
wayland-protocols    | has_module wayland-protocols   | wayland-protocols-devel     | wayland-protocols
libx11-xcb-dev       | has_module x11-xcb             | libX11-devel                | libx11
libxext-dev          | has_module xext                | libXext-devel               | libxext
libxrandr-dev        | has_module xrandr              | libXrandr-devel             | libxrandr
libxshmfence-dev     | has_module xshmfence           | libxshmfence-devel          | libxshmfence
libxxf86vm-dev       | has_module xxf86vm             | libXxf86vm-devel            | libxxf86vm
libxcb-dri3-dev      | has_module xcb-dri3            | libxcb-devel                | libxcb
libxcb-glx0-dev      | has_module xcb-glx             | libxcb-devel                | libxcb
libxcb-present-dev   | has_module xcb-present         | libxcb-devel                | libxcb
libxcb-randr0-dev    | has_module xcb-randr           | libxcb-devel                | libxcb
libxcb-shm0-dev      | has_module xcb-shm             | libxcb-devel                | libxcb
libxcb-sync-dev      | has_module xcb-sync            | libxcb-devel                | libxcb
libxcb-xfixes0-dev   | has_module xcb-xfixes          | libxcb-devel                | libxcb
libegl-dev           | has_module egl                 | libglvnd-devel              | libglvnd
libgles-dev          | has_module glesv2              | libglvnd-devel              | libglvnd
libpng-dev           | has_module libpng              | libpng-devel                | libpng
libvulkan-dev        | has_header vulkan/vulkan.h     | vulkan-loader-devel         | vulkan-headers vulkan-icd-loader
libvulkan1           | has_library libvulkan.so.1     | vulkan-loader               | vulkan-icd-loader
libegl1              | has_library libEGL.so.1        | libglvnd-egl                | libglvnd
libgl1               | has_library libGL.so.1         | libglvnd-glx                | libglvnd
libgles2             | has_library libGLESv2.so.2     | libglvnd-gles               | libglvnd
libegl-mesa0         | has_library libEGL_mesa.so.0   | mesa-libEGL                 | mesa
libgl1-mesa-dri      | has_file /usr/lib*/dri/swrast_dri.so /usr/lib/*/dri/swrast_dri.so | mesa-dri-drivers | mesa
mesa-vulkan-drivers  | has_file /usr/share/vulkan/icd.d/lvp_icd*.json | mesa-vulkan-drivers | vulkan-swrast
llvm-dev             | has_llvm_header llvm-c/Core.h  | llvm-devel                  | llvm
libclang-dev         | has_llvm_header clang/Basic/Version.h | clang-devel                 | clang
libllvmspirvlib-dev  | has_module LLVMSPIRVLib        | spirv-llvm-translator-devel | spirv-llvm-translator
libclc-dev           | has_module libclc              | libclc-devel                | libclc
libclang-rt-dev      | has_sanitizers                 | compiler-rt                 | compiler-rt
clang-format         | has_program clang-format       | clang-tools-extra           | clang
clang-tidy           | has_program clang-tidy         | clang-tools-extra           | clang
flake8               | has_program flake8             | python3-flake8              | flake8
mypy                 | has_program mypy               | python3-mypy                | mypy
shellcheck           | has_program shellcheck         | ShellCheck                  | shellcheck
clang-15             | has_program clang-15           | -                           | -
llvm-spirv-15        | has_program llvm-spirv-15      | -                           | -
piglit               | has_file /usr/lib/*/piglit/bin | -                           | -
redeclipse           | has_file /usr/games/redeclipse | -                           | -
g++-aarch64-linux-gnu | has_program aarch64-linux-gnu-g++ | -                        | -
qemu-user            | has_program qemu-aarch64       | qemu-user                   | qemu-user
dpkg                 | has_program dpkg-query         | -                           | -
'

has_program() {
   command -v "$1"
}

has_python() {
   python3 -c "import $1"
}

has_module() {
   pkg-config --exists "$1"
}

has_header() {
   cc -E -include "$1" - </dev/null
}

has_library() {
   [[ $(PATH=$PATH:/usr/sbin:/sbin ldconfig -p) == *$'\t'"$1 "* ]]
}

has_file() {
   local file
   for file; do
      [[ ! -e $file ]] || return 0
   done
   return 1
}

# Several versions of LLVM may be installed, each with its own llvm-config.
has_llvm_header() {
   local program
   for program in $(compgen -c llvm-config); do
      [[ ! -f $("$program" --includedir)/$1 ]] || return 0
   done
   return 1
}

has_sanitizers() {
   compgen -G "$(clang --print-resource-dir)/lib/*/libclang_rt.asan*"
}

# package_column NAME NUMBER prints a column of the table, or else fails.
package_column() {
   local columns words
   while IFS='|' read -ra columns; do
      if [[ ${columns[0]:-} == "$1 "* ]]; then
         read -ra words <<<"${columns[$2]}"
         echo "${words[*]}"
         return
      fi
   done <<<"$package_table"
   return 1
}

is_provided() {
   local probe
   if probe=$(package_column "$1" 1); then
      $probe
   elif [[ $1 == python3-* ]]; then
      has_python "${1#python3-}"
   else
      has_program "$1"
   fi
} &>/dev/null

# Says how to get Debian's packages on a system without apt.
advise_packages() {
   local column installer package names wanted=() debian_only=() advice=

   if has_program dnf >/dev/null; then
      column=2 installer="sudo dnf install"
   elif has_program pacman >/dev/null; then
      column=3 installer="sudo pacman -S --needed"
   else
      echo "install this system's equivalents of these Debian packages: $*"
      return
   fi

   for package; do
      names=$(package_column "$package" $column) || names=$package
      if [[ $names == - ]]; then
         debian_only+=("$package")
      elif [[ " ${wanted[*]} " != *" $names "* ]]; then
         wanted+=("$names")
      fi
   done

   ((${#debian_only[@]} == 0)) ||
      advice="this needs Debian, for its packages ${debian_only[*]}"
   ((${#wanted[@]} == 0)) ||
      advice+="${advice:+, and other }packages are missing. Run: $installer ${wanted[*]}"
   echo "$advice"
}
