#include "textflag.h"
#include "stubs.h"

// R26 is the closure register. A copy is three instructions and leaves the arguments alone.
#define STUB(i) MOVD 8(R26), R26; MOVD (R26), R27; JMP (R27)

TEXT forwarding<>(SB), NOSPLIT|NOFRAME, $0-0
	STUBS

TEXT ·forwardingAddress(SB), NOSPLIT, $0-16
	MOVD i+0(FP), R0
	MOVD $12, R2
	MUL  R2, R0, R0
	MOVD $forwarding<>(SB), R1
	ADD  R1, R0, R0
	MOVD R0, ret+8(FP)
	RET
