// Fjbench measures how the speedup of divide-and-conquer code depends on
// threshold, pool size and CPU topology.
package main

import (
	"github.com/fjbench/fjbench/harness"
	"github.com/fjbench/fjbench/workloads"
)

func main() { harness.Main(workloads.All()...) }
