# SPDX-License-Identifier: MIT

subdir('vgpu')
