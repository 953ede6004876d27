package resultfile

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// Windows keeps readers out of a locked range, so the lock is on a byte far
// beyond the end: a file can be reported while its run goes on.
func tryLock(f *os.File) (isHeld bool, err error) {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err = windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: math.MaxInt32})
	return errors.Is(err, windows.ERROR_LOCK_VIOLATION), err
}
