#include "textflag.h"
#include "stubs.h"

// DX is the closure register. A copy is 4 + 2 bytes and leaves the arguments alone.
#define STUB(i) MOVQ 8(DX), DX; JMP (DX)

TEXT forwarding<>(SB), NOSPLIT|NOFRAME, $0-0
	STUBS

TEXT ·forwardingAddress(SB), NOSPLIT, $0-16
	MOVQ i+0(FP), AX
	IMULQ $6, AX
	LEAQ forwarding<>(SB), BX
	ADDQ BX, AX
	MOVQ AX, ret+8(FP)
	RET
