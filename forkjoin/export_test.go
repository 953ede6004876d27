package forkjoin

// EnableYieldInBubble lets a test observe preemption in virtual time. It must
// be called before the first job.
func (p *Pool) EnableYieldInBubble() { p.canYield = true }
