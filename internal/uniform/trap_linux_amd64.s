#include "textflag.h"

// func trap(number, a, b, c uintptr) int
TEXT ·trap(SB), NOSPLIT|NOFRAME, $0-40
	MOVQ number+0(FP), AX
	MOVQ a+8(FP), DI
	MOVQ b+16(FP), SI
	MOVQ c+24(FP), DX
	XORL R10, R10
	XORL R8, R8
	SYSCALL
	MOVQ AX, ret+32(FP)
	RET
