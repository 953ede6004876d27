//go:build mips64 || mips64le

#include "textflag.h"

TEXT ·GetID(SB), NOSPLIT, $0-8
	MOVV g, ret+0(FP)
	RET
