package workloads

import "github.com/fjbench/fjbench/forkjoin"

// newUnbalancedWorkload sums a hash over the nodes of an irregular binary tree,
// which the seed defines and nothing stores. A task's size is its number of nodes.
func newUnbalancedWorkload() Workload {
	return Workload{
		Name:       "unbalanced",
		Sizes:      []int{200_000, 2_000, 20_000},
		MaxSize:    2_000_000_000,
		Thresholds: []int{200_000, 50_000, 5_000, 500, 50, 1},
		New: func(size int, _ string, seed uint64) (Instance, error) {
			u := &unbalanced{root: subtree{firstID: mixBits(seed), nodeCount: size}}
			// Nodes are numbered consecutively, so the expected sum needs no tree.
			for i := range uint64(size) {
				u.expected += int64(hashNode(u.root.firstID + i))
			}
			return u, nil
		},
	}
}

type unbalanced struct {
	scalarResult
	root subtree
}

func (u *unbalanced) Sequential() { u.actual = int64(sumTree(u.root)) }

func (u *unbalanced) Parallel(w *forkjoin.Worker, threshold int) {
	u.actual = int64(forkSumTree(w, treeArguments{u.root, threshold}))
}

// A subtree holds consecutively numbered nodes, the first of which is its root.
type subtree struct {
	firstID   uint64
	nodeCount int
}

// splitAtRoot hashes the root and lets the hash split the other nodes. At half of all
// nodes, one child gets less than a sixteenth of them.
func (t subtree) splitAtRoot() (hash uint64, left, right subtree) {
	hash = hashNode(t.firstID)
	fraction := hash >> 48 // of 2¹⁶; its fourth power is a fraction of 2⁶⁴
	nodeCount := int(scaleToRange(uint64(t.nodeCount), fraction*fraction*fraction*fraction))
	if hash&1 == 1 {
		nodeCount = t.nodeCount - 1 - nodeCount
	}
	return hash, subtree{t.firstID + 1, nodeCount}, subtree{t.firstID + 1 + uint64(nodeCount), t.nodeCount - 1 - nodeCount}
}

func hashNode(id uint64) uint64 {
	for range 16 {
		id = mixBits(id)
	}
	return id
}

type treeArguments struct {
	subtree
	threshold int
}

func forkSumTree(w *forkjoin.Worker, p treeArguments) uint64 {
	if p.nodeCount <= p.threshold {
		return sumTree(p.subtree)
	}
	hash, left, right := p.splitAtRoot()
	a, b := forkjoin.Join(w, forkSumTree, treeArguments{left, p.threshold}, treeArguments{right, p.threshold})
	return hash + a + b
}

//go:noinline
func sumTree(t subtree) uint64 {
	if t.nodeCount == 0 {
		return 0
	}
	hash, left, right := t.splitAtRoot()
	return hash + sumTree(left) + sumTree(right)
}
