package command

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/core/staging"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/tap"
	"github.com/gpuq-go/gpuq/platform"
)

// FileError is the failure of a [WriteFrom] or a [ReadTo] in the file.
type FileError struct {
	Done, Total int64 // bytes that were read from or written to the file, and that should have been
	Err         error // io.ErrUnexpectedEOF if the file is too short

	_ struct{}
}

func (e *FileError) Error() string {
	return fmt.Sprintf("after %d of %d bytes: %v", e.Done, e.Total, e.Err)
}

func (e *FileError) Unwrap() error { return e.Err }

// WriteFrom fills dst with the bytes of src from offset on. Reading a chunk overlaps sending the one before.
// If src fails or ends early, the command fails with a [*FileError].
func WriteFrom[T any](dst *platform.Buffer[T], src io.ReaderAt, offset int64) *Command {
	const kind = "WriteFrom"
	if src == nil {
		return invalid(kind, hal.Invalid("the reader is nil"))
	}
	return fileTransfer(kind, staging.ToDevice, viewOf(dst), offset, func(chunk []byte, at int64) (int, error) {
		n, err := src.ReadAt(chunk, at)
		switch {
		case n == len(chunk):
			err = nil // a reader may report io.EOF with its last bytes
		case err == nil || err == io.EOF:
			err = io.ErrUnexpectedEOF
		}
		return n, err
	})
}

// ReadTo writes the bytes of src to dst from offset on. Writing a chunk overlaps fetching the next.
// If dst fails, the command fails with a [*FileError].
func ReadTo[T any](dst io.WriterAt, offset int64, src *platform.Buffer[T]) *Command {
	const kind = "ReadTo"
	if dst == nil {
		return invalid(kind, hal.Invalid("the writer is nil"))
	}
	return fileTransfer(kind, staging.FromDevice, viewOf(src), offset, func(chunk []byte, at int64) (int, error) {
		n, err := dst.WriteAt(chunk, at)
		if err == nil && n < len(chunk) {
			err = io.ErrShortWrite
		}
		return n, err
	})
}

// directChunk is the size of one read or write where the host reaches the buffer itself. It bounds how long a
// cancellation goes unnoticed.
const directChunk = 4 << 20

func fileTransfer(
	kind cmdstate.Kind, direction staging.Direction, view resource.View, offset int64, access func([]byte, int64) (int, error),
) *Command {
	if !view.Valid() {
		return invalid(kind, errNilBuffer)
	}
	total := int64(view.Size)
	if offset < 0 || offset > math.MaxInt64-total {
		return invalid(kind, hal.Invalid("the offset %d is out of range", offset))
	}
	uses := []cmdstate.Use{{View: view, Write: direction == staging.ToDevice}}
	action := &fileAction{userCode{Base: cmdstate.Using(uses)}}
	action.run = func(ctx context.Context, t *cmdstate.Target, uses []cmdstate.Use) error {
		var done int64
		each := func(chunk []byte) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			n, err := access(chunk, offset+done)
			done += int64(n)
			if err != nil {
				return &FileError{Done: done, Total: total, Err: err}
			}
			return nil
		}
		region := uses[0].Region
		if total > 0 && region.Bytes() == nil {
			return t.Device.Stager.Stream(direction, region, each)
		}
		for chunk := range slices.Chunk(region.Bytes(), directChunk) {
			if err := each(chunk); err != nil {
				return err
			}
		}
		return nil
	}
	return newCommand(kind, action)
}

// fileAction counts as the user's code, because the reader or writer is.
type fileAction struct{ userCode }

func (f *fileAction) Clone() cmdstate.Recordable { return &fileAction{userCode{f.CloneBase(), f.run}} }

func (*fileAction) UsesSlices() bool { return true }

func (f *fileAction) Note(c *tap.Command) { c.Bytes = f.Resources().Uses[0].View.Size }
