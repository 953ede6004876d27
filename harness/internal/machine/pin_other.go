//go:build !linux && !windows

package machine

import (
	"errors"
	"os/exec"
)

func canPin() bool { return false }

func getAffinity() ([]int, error) { return nil, errors.ErrUnsupported }

func startProcess(cmd *exec.Cmd, _ []int) (release func(), err error) { return func() {}, cmd.Start() }
