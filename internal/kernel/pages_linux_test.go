package kernel

import (
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
	"unsafe"
)

// A vector that reaches past its slice faults only at the edge of a mapping.
func TestKernelsStayWithinTheirPages(t *testing.T) {
	page := os.Getpagesize()
	mapped, err := syscall.Mmap(-1, 0, 3*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Munmap(mapped)
	usable := mapped[page : 2*page]
	if err := syscall.Mprotect(usable, syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	atBothEdges(t, Sets8, usable)
	atBothEdges(t, Sets16, usable)
	atBothEdges(t, Sets32, usable)
	atBothEdges(t, Sets64, usable)
}

func atBothEdges[K Key](t *testing.T, sets []*Set[K], page []byte) {
	r := rand.New(rand.NewPCG(1, 2))
	all := unsafe.Slice((*K)(unsafe.Pointer(&page[0])), len(page)/int(unsafe.Sizeof(K(0))))
	for _, k := range sets {
		for n := 1; n < 300; n++ {
			for _, s := range [][]K{all[:n], all[len(all)-n:]} {
				for _, check := range checks[K]() {
					copy(s, randomKeys[K](r, n))
					check(t, k, r, s)
				}
			}
		}
	}
}
