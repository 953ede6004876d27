package main

import (
	"math/rand/v2"
	"runtime"
)

// burnCPU takes about 1 ns per step.
//
//go:noinline
func burnCPU(stepCount int) {
	var state uint64
	for range stepCount {
		state = state*6364136223846793005 + 1
	}
	runtime.KeepAlive(state)
}

// newRandomCycle links lineCount cache lines into one cycle, in random order.
func newRandomCycle(lineCount int) (next []uint32) {
	const stride = 64 / 4
	order, next := rand.New(rand.NewPCG(1, 2)).Perm(lineCount), make([]uint32, lineCount*stride)
	for i, line := range order {
		next[line*stride] = uint32(order[(i+1)%lineCount] * stride)
	}
	return next
}

//go:noinline
func chasePointers(next []uint32, stepCount int) (index uint32) {
	for range stepCount {
		index = next[index]
	}
	return index
}

type node struct {
	left, right *node
	payload     [4]int
}

func newTree(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{left: newTree(depth - 1), right: newTree(depth - 1)}
}

// insertKey adds key to a binary search tree.
func insertKey(link **node, key int) {
	for *link != nil {
		if key < (*link).payload[0] {
			link = &(*link).left
		} else {
			link = &(*link).right
		}
	}
	*link = &node{payload: [4]int{key}}
}

// callEvery returns a function that calls action on every period-th call.
func callEvery(period int, action func()) func() {
	callCount := 0
	return func() {
		if callCount++; callCount%period == 0 {
			action()
		}
	}
}

// liveHeap is what every garbage collection must mark.
var liveHeap *node
