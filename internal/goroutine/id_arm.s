#include "textflag.h"

TEXT ·GetID(SB), NOSPLIT, $0-4
	MOVW g, ret+0(FP)
	RET
