#include "textflag.h"

// func trap(number, a, b, c, d uintptr) int
TEXT ·trap(SB), NOSPLIT|NOFRAME, $0-48
	MOVQ number+0(FP), AX
	MOVQ a+8(FP), DI
	MOVQ b+16(FP), SI
	MOVQ c+24(FP), DX
	MOVQ d+32(FP), R10
	XORL R8, R8
	XORL R9, R9
	SYSCALL
	MOVQ AX, ret+40(FP)
	RET
