# SPDX-License-Identifier: MIT

subdir('upstream')
