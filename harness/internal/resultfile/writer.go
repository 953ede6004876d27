package resultfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// A Writer appends batches to a result file, each in one write.
type Writer struct {
	output          io.Writer
	file            *os.File // nil for a stream
	committedLength int64    // bytes up to the end of the last complete write
	runID           string
	indexByCell     map[model.Cell]int
}

// Create starts a result file at path, which must not exist, and holds its
// lock until Close.
func Create(path string, header model.RunHeader) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s: %w, and a result file is never replaced; choose another name, or finish its run with --resume", path, fs.ErrExist)
	}
	if err != nil {
		return nil, err
	}
	w := &Writer{output: file, file: file}
	if err = lockFile(file); err == nil {
		err = w.writeHeader(header)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(path))
	}
	return w, nil
}

// NewWriter starts a result file on a stream, such as standard output.
func NewWriter(out io.Writer, header model.RunHeader) (*Writer, error) {
	w := &Writer{output: out}
	if err := w.writeHeader(header); err != nil {
		return nil, err
	}
	return w, nil
}

// Resume locks the result file at path and returns its run, with whole batches
// only. What follows them is cut off by the next write, so a caller that finds
// the run complete, or not its own, closes the Writer and has changed nothing.
func Resume(path string) (*Writer, *Run, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	w := &Writer{output: file, file: file}
	run, err := w.readCommittedRun()
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return w, run, nil
}

func (w *Writer) readCommittedRun() (*Run, error) {
	path := w.file.Name()
	if err := lockFile(w.file); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(w.file)
	if err != nil {
		return nil, err
	}
	w.committedLength = findCommittedLength(text)
	if w.committedLength == 0 {
		return nil, fmt.Errorf("%s: no whole fjbench header as a run writes it, so there is nothing to resume; start a new run under another name", path)
	}
	file, err := parse(bytes.NewReader(text[:w.committedLength]), path)
	if err != nil {
		return nil, err
	}
	if len(file.Problems) > 0 {
		return nil, fmt.Errorf("%v; a damaged file can be reported, but not resumed", file.Problems[0])
	}
	run, err := file.getOnlyRun()
	if err != nil {
		return nil, err
	}
	w.setRun(run.RunHeader)
	return run, nil
}

// findCommittedLength finds the end of the last line that ends the header, a batch or the run.
func findCommittedLength(text []byte) (length int64) {
	var offset int64
	for line := range bytes.Lines(text) {
		offset += int64(len(line))
		for _, end := range []string{headerEnd, directivePrefix + batchKey + ":", directivePrefix + completeKey + ":"} {
			if bytes.HasPrefix(line, []byte(end)) && line[len(line)-1] == '\n' {
				length = offset
			}
		}
	}
	return length
}

func (w *Writer) writeHeader(header model.RunHeader) error {
	w.setRun(header)
	var e encoder
	e.writeHeader(header)
	return w.write(&e)
}

func (w *Writer) setRun(header model.RunHeader) {
	w.runID, w.indexByCell = getRunID(&header), make(map[model.Cell]int, len(header.Matrix))
	for i, c := range header.Matrix {
		w.indexByCell[c] = i
	}
}

// Append writes a batch, with its samples in matrix order, which benchstat
// keeps. It refuses a time that is not positive, and a negative
// value of a known metric.
func (w *Writer) Append(batch model.Batch) error {
	batch.Samples = slices.Clone(batch.Samples)
	slices.SortStableFunc(batch.Samples, func(x, y model.Sample) int { return cmp.Compare(w.indexByCell[x.Cell], w.indexByCell[y.Cell]) })
	var e encoder
	e.writeBatch(batch, w.runID)
	return w.write(&e)
}

// Finish marks the run as complete.
func (w *Writer) Finish() error {
	var e encoder
	writeDirective(&e, completeKey, true)
	return w.write(&e)
}

// Fail records why the run ends early, such as a wrong answer, for reports to show.
func (w *Writer) Fail(reason string) error {
	var e encoder
	writeDirective(&e, failedKey, truncateReason(reason))
	return w.write(&e)
}

// FailCell records why the run continues without cell.
func (w *Writer) FailCell(cell model.Cell, reason string) error {
	var e encoder
	writeDirective(&e, failedCellKey, failedCellRecord{newCellRecord(cell), truncateReason(reason)})
	return w.write(&e)
}

// truncateReason keeps a directive well below benchstat's limit for a line.
func truncateReason(reason string) string {
	const maxLength = 2000
	return reason[:min(len(reason), maxLength)]
}

// Close releases the file. Without Finish before it, the run stays incomplete.
func (w *Writer) Close() error {
	if w.file == nil {
		return nil
	}
	return w.file.Close()
}

func (w *Writer) write(e *encoder) error {
	if e.err != nil {
		return e.err
	}
	if w.file == nil {
		_, err := w.output.Write(e.Bytes())
		return err
	}
	if err := w.truncateTornWrite(); err != nil {
		return err
	}
	if _, err := w.output.Write(e.Bytes()); err != nil {
		return errors.Join(err, w.truncateTornWrite())
	}
	w.committedLength += int64(e.Len())
	return w.file.Sync()
}

func (w *Writer) truncateTornWrite() error {
	if err := w.file.Truncate(w.committedLength); err != nil {
		return err
	}
	_, err := w.file.Seek(w.committedLength, io.SeekStart)
	return err
}

// lockFile holds the lock until the file is closed or the process dies.
func lockFile(file *os.File) error {
	isHeld, err := tryLock(file)
	if isHeld {
		return fmt.Errorf("%s: another run is writing this file; wait for it, or choose another name", file.Name())
	}
	if err != nil {
		return fmt.Errorf("%s: locking against a second writer: %w; choose another file system, or use --out -", file.Name(), err)
	}
	return nil
}
