//go:build !linux

package gotest

import (
	"errors"
	"os"
)

// A packetPipe exists only on Linux. Elsewhere every measurement is a whole run.
type packetPipe struct{}

func newPacketPipe() (*packetPipe, *os.File, error) { return nil, nil, errors.ErrUnsupported }
func (*packetPipe) peekNext() (string, error)       { return "", errors.ErrUnsupported }
func (*packetPipe) close()                          {}
