package gotest

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// A packetPipe is the read end of a pipe that holds a single write. The next
// write blocks until that one is removed.
type packetPipe struct {
	reader *os.File
	// tee(2) copies a packet to this second pipe without removing it.
	copyReader, copyWriter *os.File

	buffer    []byte // a packet is at most a page
	hasPeeked bool
}

// newPacketPipe also returns the write end. The error wraps
// errors.ErrUnsupported if the kernel lacks packet pipes, as gVisor does.
func newPacketPipe() (*packetPipe, *os.File, error) {
	var descriptors [2]int
	if err := unix.Pipe2(descriptors[:], unix.O_DIRECT|unix.O_CLOEXEC); err == unix.EINVAL {
		return nil, nil, errors.ErrUnsupported
	} else if err != nil {
		return nil, nil, os.NewSyscallError("pipe2", err)
	}
	_, sizeErr := unix.FcntlInt(uintptr(descriptors[0]), unix.F_SETPIPE_SZ, os.Getpagesize())
	modeErr := unix.SetNonblock(descriptors[0], true)
	copyReader, copyWriter, copyErr := os.Pipe()
	pipe := &packetPipe{
		reader: os.NewFile(uintptr(descriptors[0]), "|0"), copyReader: copyReader, copyWriter: copyWriter,
		buffer: make([]byte, os.Getpagesize()),
	}
	writer := os.NewFile(uintptr(descriptors[1]), "|1")
	if err := errors.Join(sizeErr, modeErr, copyErr); err != nil {
		pipe.close()
		writer.Close()
		return nil, nil, fmt.Errorf("cannot create a packet pipe: %w", err)
	}
	return pipe, writer, nil
}

// peekNext removes the packet that the previous call returned, waits for the
// next one, and returns it without removing it.
func (p *packetPipe) peekNext() (string, error) {
	if p.hasPeeked {
		p.hasPeeked = false
		if _, err := p.reader.Read(p.buffer); err != nil {
			return "", err
		}
	}
	connection, err := p.reader.SyscallConn()
	if err != nil {
		return "", err
	}
	var byteCount int64
	var teeErr error
	err = connection.Read(func(descriptor uintptr) bool {
		for teeErr = unix.EINTR; teeErr == unix.EINTR; {
			byteCount, teeErr = unix.Tee(int(descriptor), int(p.copyWriter.Fd()), len(p.buffer), unix.SPLICE_F_NONBLOCK)
		}
		return teeErr != unix.EAGAIN
	})
	if err = errors.Join(err, teeErr); err != nil {
		return "", err
	} else if byteCount == 0 {
		return "", io.EOF
	}
	p.hasPeeked = true
	_, err = io.ReadFull(p.copyReader, p.buffer[:byteCount])
	return string(p.buffer[:byteCount]), err
}

func (p *packetPipe) close() {
	p.reader.Close()
	p.copyReader.Close()
	p.copyWriter.Close()
}
