// Goroutineid writes the amd64 assembly of package goroutine. It is in this
// module to share the dependency on avo.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tlsRegister is the assembler's TLS pseudo-register, which avo lacks.
type tlsRegister struct{ reg.Physical }

func (tlsRegister) Asm() string { return "TLS" }

func main() {
	build.TEXT("GetID", build.NOSPLIT, "func() uintptr")
	id := build.GP64()
	build.MOVQ(operand.Mem{Base: tlsRegister{reg.StaticBase}}, id)
	build.Store(id, build.ReturnIndex(0))
	build.RET()
	build.Generate()
}
