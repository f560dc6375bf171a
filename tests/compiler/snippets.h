/* SPDX-License-Identifier: MIT */

/* Pieces of text that the tests of several passes build programs from. */

#pragma once

#include "pass.h"

/* Counts %10 up from 0, and leaves once it passes the low bits of %1. */
inline std::string
loop_around(const std::string &body)
{
   return "%9 = bitop %1, 3 table=8; loop:; %10 = phi 0, %11;" + body +
          "; %11 = iadd %10, 1; if_icmp %11, %9 cond=ugt nest=1;"
          "then:; break; else:; endif:; endloop:;";
}

/* An if with no else, whose condition differs between lanes */
inline std::string
if_around(const std::string &body)
{
   return "if_icmp %1, 99 cond=ult nest=1; then:;" + body + "; else:; endif:;";
}

/* A use of a value that no pass removes or moves. It needs a register. */
inline std::string
stored(const std::string &value)
{
   const char *format = value.back() == 'l' ? "i16" : "i32";

   return "local_store " + value + ", 0l, 0l format=" + format + " mask=x;";
}

/* As for_each from `first` on, but the count may be 0. */
inline std::string
repeated(int count, const std::string &text, int first = 1)
{
   return count > 0 ? for_each(first, first + count - 1, text) : "";
}
