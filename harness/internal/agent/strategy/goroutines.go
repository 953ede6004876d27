package strategy

import (
	"sync"

	"github.com/fjbench/fjbench/internal/schedulerhook"
)

// goroutinePerFork leaves scheduling to the Go runtime. Only GOMAXPROCS bounds it.
type goroutinePerFork struct{}

func (goroutinePerFork) NewGroup() schedulerhook.Group { return new(goroutineGroup) }
func (goroutinePerFork) Block(wait func())             { wait() }

type goroutineGroup struct{ tasks sync.WaitGroup }

func (g *goroutineGroup) Fork(task func()) { g.tasks.Go(task) }
func (g *goroutineGroup) Join()            { g.tasks.Wait() }
