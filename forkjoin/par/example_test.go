package par_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
)

// Inside a task, pass its Worker, and the work stays on that task's pool.
func Example_ownPool() {
	pool := forkjoin.NewPool(forkjoin.Config{Workers: 4})
	defer pool.Close()

	shout := func(w *forkjoin.Worker, words []string) []string {
		return par.Map(w, words, strings.ToUpper)
	}
	fmt.Println(forkjoin.Invoke(context.Background(), pool, shout, []string{"fork", "join"}))
	// Output: [FORK JOIN] <nil>
}

func ExampleSortFunc() {
	names := []string{"rayon", "Cilk", "lace", "TBB"}
	par.SortFunc(nil, names, func(a, b string) int {
		return strings.Compare(strings.ToLower(a), strings.ToLower(b))
	})
	fmt.Println(names)
	// Output: [Cilk lace rayon TBB]
}

func ExampleSortStableFunc() {
	words := []string{"steal", "join", "task", "queue", "fork"}
	par.SortStableFunc(nil, words, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	fmt.Println(words)
	// Output: [join task fork steal queue]
}

func ExampleFor() {
	squares := make([]int, 6)
	par.For(nil, len(squares), func(_ *forkjoin.Worker, lo, hi int) {
		for i := lo; i < hi; i++ {
			squares[i] = i * i
		}
	})
	fmt.Println(squares)
	// Output: [0 1 4 9 16 25]
}

// A body forks through the Worker that it receives.
func ExampleFor_nested() {
	rows := [][]int{{3, 1, 2}, {9, 8}}
	par.For(nil, len(rows), func(w *forkjoin.Worker, lo, hi int) {
		for _, row := range rows[lo:hi] {
			par.SortFunc(w, row, cmp.Compare)
		}
	})
	fmt.Println(rows)
	// Output: [[1 2 3] [8 9]]
}

func ExampleMap() {
	fmt.Println(par.Map(nil, []string{"a", "deque", "of", "tasks"}, func(s string) int { return len(s) }))
	// Output: [1 5 2 5]
}

func ExampleFilter() {
	fmt.Println(par.Filter(nil, []int{5, 8, 3, 2, 6}, func(n int) bool { return n%2 == 0 }))
	// Output: [8 2 6]
}

func ExampleReduce() {
	fmt.Println(par.Reduce(nil, []int{2, 3, 7}, 1, func(a, b int) int { return a * b }))
	// Output: 42
}

func ExampleMapReduce() {
	lines := []string{"work is split", "and then joined again"}
	countWords := func(line string) int { return len(strings.Fields(line)) }
	fmt.Println(par.MapReduce(nil, lines, countWords, 0, func(a, b int) int { return a + b }))
	// Output: 7
}
