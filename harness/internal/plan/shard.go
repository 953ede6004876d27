package plan

import (
	"fmt"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// shardTopologies are the topologies that every set of N CPUs has, with equal
// sizes. Whether a set has the others depends on which CPUs are in it.
var shardTopologies = []string{All, "one"}

// SelectShard returns a shard's groups. They are assigned round-robin, so that
// costly workloads spread evenly. Each group is measured exactly once only if
// every shard has planned the same groups; see [Request.IsSharded].
func SelectShard[Group any](groups []Group, shard model.Shard) ([]Group, error) {
	if shard.Count == 0 {
		return groups, nil
	}
	if shard.Count > len(groups) {
		return nil, fmt.Errorf("--shard %d/%d: this matrix splits into at most %d; use fewer shards", shard.Index, shard.Count, len(groups))
	}
	var selected []Group
	for index := shard.Index - 1; index < len(groups); index += shard.Count {
		selected = append(selected, groups[index])
	}
	return selected, nil
}
