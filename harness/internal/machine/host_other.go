//go:build !linux && !darwin && !windows

package machine

func describeHost() (*Machine, layout, error) { return new(Machine), newLayoutFromCPUID(), nil }

func readHostIdentity() string { return getHostname() }
