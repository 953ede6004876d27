// Package forkjoin runs divide-and-conquer code on a work-stealing pool.
//
//	func fib(w *forkjoin.Worker, n int) int {
//		if n < 2 {
//			return n
//		}
//		a, b := forkjoin.Join(w, fib, n-1, n-2)
//		return a + b
//	}
//
// A job is one call from outside a pool ([Invoke], [Submit] or [Go]) with all
// the tasks that it forks ([Join], [JoinPair], [Do], [Fork] and [InScope]). It ends only
// when every one of those tasks has ended. In the sense of Go's memory model, a
// fork happens before its task, and the task before its join returns.
//
// A task that waits in a join runs only descendants of the task that it waits
// for. If there are none it parks, and another goroutine uses its run permit. So a
// task may hold a lock across a join wherever the serial program could, and its
// stack grows with the depth of the task tree alone.
//
// # Cancellation
//
// Cancellation is cooperative. A job that has not started is dropped. In one
// that has, every task still runs, [Worker.Cancelled] turns true, and tasks may
// return early. The job then ends with the context's error and no result. A task
// cancels its own job, with an error of its choice, through [Worker.FailJob].
//
// # Panics
//
// A panic that leaves a task fails its job and turns [Worker.Cancelled] true.
// It propagates through the joins: each skips its unstarted half and waits for
// its running one. The job ends with one [PanicError], which holds the first
// value and stack. To survive a panic, recover inside the task that raises it;
// recovering around a join may leave the job failed.
package forkjoin
