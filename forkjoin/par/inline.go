package par

import "time"

// indirectCallTime is about what a callback costs more where it is not inlined,
// with a margin so that a loop forks only for a clear gain.
const indirectCallTime = 3 * time.Nanosecond

// callInlined calls body. A function whose only statement is this call stays
// within the compiler's inlining budget, because a function literal has a fixed
// cost and a call of a parameter is cheap. The loops of body then become part of
// the caller, where the compiler can inline the user's callback into them. It
// does not inline into a function literal that is passed on, such as a task.
func callInlined(body func()) { body() }
