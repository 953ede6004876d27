package subject

import (
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
)

// An Executable is a program file, identified by its contents.
type Executable struct {
	Path string // absolute
	Hash string

	info os.FileInfo
}

// OpenExecutable hashes the program at path.
func OpenExecutable(path string) (Executable, error) {
	path, err := filepath.Abs(path) // a bare name must not be looked up in PATH
	if err != nil {
		return Executable{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return Executable{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Executable{}, err
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return Executable{}, err
	}
	return Executable{Path: path, Hash: hex.EncodeToString(hash.Sum(nil)[:8]), info: info}, nil
}

// CheckUnchanged keeps a rebuild during a run from mixing the samples of two
// programs under one hash.
func (e Executable) CheckUnchanged() error {
	info, err := os.Stat(e.Path)
	if err != nil || !os.SameFile(info, e.info) || !info.ModTime().Equal(e.info.ModTime()) {
		return fmt.Errorf("%s was replaced or removed during the run; run a copy of it while you rebuild", e.Path)
	}
	return nil
}

// ReadToolchain returns the Go version that built the program, or "" if it is
// unknown, and whether the program has the race detector.
func (e Executable) ReadToolchain() (goVersion string, hasRaceDetector bool) {
	info, err := buildinfo.ReadFile(e.Path)
	if err != nil {
		return "", false
	}
	return info.GoVersion, slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
