package hip

import (
	"github.com/gpuq-go/gpuq/ipc"
	"github.com/gpuq-go/gpuq/platform"
)

// IpcMemHandle is hipIpcMemHandle_t. Only gpuq opens it; see package ipc.
type IpcMemHandle = ipc.Handle

// IpcEventHandle is hipIpcEventHandle_t.
type IpcEventHandle = ipc.Handle

// IpcMemFlags are the options of [IpcOpenMemHandle].
type IpcMemFlags uint

// IpcMemLazyEnablePeerAccess has no effect: access is always enabled where it is needed.
const IpcMemLazyEnablePeerAccess IpcMemFlags = 1

// IpcGetMemHandle exports device memory, or a view of it. After [Free] the memory lasts until every importer has closed it.
func IpcGetMemHandle[T any](buffer *platform.Buffer[T]) (IpcMemHandle, error) {
	h, err := ipc.Export(buffer)
	return h, report("IpcGetMemHandle", err)
}

// IpcOpenMemHandle opens exported memory on the current device.
func IpcOpenMemHandle[T any](handle IpcMemHandle, flags IpcMemFlags) (buffer *platform.Buffer[T], err error) {
	p, err := startCurrent()
	if err == nil && flags&^IpcMemLazyEnablePeerAccess != 0 {
		err = unknownFlags(flags)
	}
	if err == nil {
		buffer, err = ipc.Import[T](p.context, handle)
	}
	if err == nil {
		p.imports.Store(buffer, true)
	}
	return buffer, report("IpcOpenMemHandle", err)
}

// IpcCloseMemHandle is [Free] for what [IpcOpenMemHandle] returned.
func IpcCloseMemHandle[T any](buffer *platform.Buffer[T]) error {
	if p := ownerOf(buffer); p != nil {
		if _, open := p.imports.LoadAndDelete(buffer); open {
			p.releaseWhenIdle(holdOf(buffer))
			return buffer.Close()
		}
	}
	return report("IpcCloseMemHandle", ErrorInvalidValue.because("the buffer is closed already, or did not come from IpcOpenMemHandle"))
}

// IpcGetEventHandle exports an event that was made with [EventInterprocess].
func IpcGetEventHandle(e *Event) (IpcEventHandle, error) {
	_, err := e.generation()
	if err == nil && e.shared == nil {
		err = ErrorInvalidHandle.because("the event was made without EventInterprocess")
	}
	if err != nil {
		return IpcEventHandle{}, report("IpcGetEventHandle", err)
	}
	return e.shared.Handle(), nil
}

// IpcOpenEventHandle opens an exported event, for the current device's streams. Any process may record it. The exporter
// must keep it until the others have issued their last wait.
func IpcOpenEventHandle(handle IpcEventHandle) (*Event, error) {
	e, err := EventCreateWithFlags(EventDisableTiming)
	if err != nil {
		return nil, err
	}
	if e.shared, err = ipc.ImportEvent(handle); err != nil {
		return nil, report("IpcOpenEventHandle", err)
	}
	return e, nil
}

func (e *Event) export() (err error) {
	if e.flags&EventDisableTiming == 0 {
		return ErrorInvalidValue.because("EventInterprocess needs EventDisableTiming")
	}
	e.shared, err = ipc.NewEvent()
	return err
}

// publishEnd tells other processes that a record of this one has ended, since it may exit as soon as it has seen that.
func (e *Event) publishEnd(g *generation) {
	if e.shared != nil && g == e.latest.Load() {
		_, _ = e.shared.Latest() // it does that first, and the rest does not matter here
	}
}

// publish tells other processes of a record.
func (e *Event) publish(g *generation) error {
	if e.shared == nil || g.marker == nil {
		return nil
	}
	return e.shared.Record(g.marker)
}
