#include "go_asm.h"
#include "textflag.h"

// func toWrite(s Span)
TEXT ·toWrite(SB), NOSPLIT, $0-16
	MOVQ s_start+0(FP), AX
	MOVQ s_end+8(FP), BX

next:
	CMPQ AX, BX
	JAE  done
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08 // PREFETCHW (AX), which the assembler lacks
	ADDQ $const_lineBytes, AX
	JMP  next

done:
	RET

// func toRead(s Span)
TEXT ·toRead(SB), NOSPLIT, $0-16
	MOVQ s_start+0(FP), AX
	MOVQ s_end+8(FP), BX

next:
	CMPQ       AX, BX
	JAE        done
	PREFETCHT0 (AX)
	ADDQ       $const_lineBytes, AX
	JMP        next

done:
	RET
