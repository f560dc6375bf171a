; SPDX-License-Identifier: MIT
; Doubles the float at u0_u1[thread] until it is at least 16.
   get_sr r1 index=global_id_x
   device_load r2, du0, r1 format=i32 mask=x
   mov_imm r0l, 0
   wait slot=0
again:
   fmul r2, r2, 2.0
   while_fcmp r2, 16.0 cond=lt nest=1
   jmp_exec_any again
   pop_exec nest=1
   device_store r2, du0, r1 format=i32 mask=x
   stop
   .align 16
   .byte 1, 2 # data
   .short 0x1234
   .long 0xdeadbeef
   .zero 6
   fadd r0l.cache, r1h.abs.neg.discard, -0.25 // modifiers
   iadd dr4, dr6, u3.sx shift=2
   local_store r2_r3, r0l, 0 format=i32 mask=xy
   mov_imm r1, -1.5
   stop
   trap
