package resource

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/gpuq-go/gpuq/internal/compile/gpuheaders"
	"github.com/gpuq-go/gpuq/internal/hal"
)

// Object is the underlying type of platform.Texture and platform.Surface.
//
// The object itself is a [Buffer] too, whose address on each device is the handle that kernels take: a driver's object, or
// a descriptor for the software sampler. A launch uses both that and the pixels, so either may be closed first.
type Object struct {
	object, pixels View
	err            error
}

// FailedObject returns an object of which every use gives err.
func FailedObject(err error) Object { return Object{err: err} }

// Views returns what a launch with the object uses.
func (o Object) Views() (object, pixels View, err error) {
	if o.err == nil && !o.object.Valid() {
		return object, pixels, hal.Invalid("the texture or surface is a zero value; get one from an image")
	}
	return o.object, o.pixels, o.err
}

// Close does nothing for an object that belongs to its image.
func (o Object) Close() { o.object.Close() }

// Handle returns what kernels know the object by. It and its pixels then count as used as [View.Address] says.
func (o Object) Handle() (uint64, error) {
	object, pixels, err := o.Views()
	if err != nil {
		return 0, err
	}
	if len(object.Buffer.Context.Devices) > 1 {
		return 0, fmt.Errorf("%w: it has another handle on each of its context's devices; use a context of one device", hal.ErrUnsupported)
	}
	var handle Address
	for _, v := range [...]View{pixels, object} {
		if handle, err = v.Address(); err != nil {
			if v.Buffer.Closed() {
				err = v.Buffer.ClosedError()
			}
			return 0, err
		}
	}
	return uint64(handle), nil
}

// plainSamplers counts the ways to sample with one address mode and no border colour.
const plainSamplers = 2 * 2 * 4

// CheckSampling reports what is wrong with s, whatever it is used on.
func CheckSampling(s *hal.Sampling) error {
	switch most := slices.Max(s.Address[:]); {
	case most > hal.Mirror:
		return hal.Invalid("%d is no address mode", most)
	case most >= hal.Repeat && !s.NormalizedCoordinates:
		return hal.Invalid("Repeat and Mirror need NormalizedCoordinates")
	}
	return nil
}

func checkTexture(t *hal.Texture) error {
	if t.Linear && !t.Format.ReadsFloats() {
		return hal.Invalid("a linear filter needs floats, and pixels of %v read as integers; those of 8 or 16 bits can be normalised", t.Format)
	}
	return cmp.Or(CheckSampling(&t.Sampling), checkNormalized(t.Format))
}

func (m *Image) texture(s hal.Sampling) hal.Texture {
	return hal.Texture{ImageDesc: m.ImageDesc, RowPitch: m.Pitch().Row, Sampling: s}
}

// PlainTexture returns the image's own texture for s, which has one address mode and no border colour.
func (v View) PlainTexture(s hal.Sampling) (Object, error) {
	t := v.Buffer.Image.texture(s)
	if err := checkTexture(&t); err != nil {
		return Object{}, err
	}
	index := int(s.Address[0])
	if s.Linear {
		index |= 4
	}
	if s.NormalizedCoordinates {
		index |= 8
	}
	return v.ownObject(index, s)
}

// Surface returns the image's surface.
func (v View) Surface() (Object, error) { return v.ownObject(plainSamplers, hal.Sampling{}) }

// ownObject returns one of the objects that last as long as the image.
func (v View) ownObject(index int, s hal.Sampling) (Object, error) {
	m := v.Buffer.Image
	if object := m.objects[index].Load(); object != nil {
		return Object{object: *object, pixels: v}, nil
	}
	if !v.Buffer.Acquire() {
		return Object{}, v.Buffer.ClosedError()
	}
	defer v.Buffer.Release()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.objects[index].Load() == nil {
		object, err := v.newObject(m.texture(s), index == plainSamplers)
		if err != nil {
			return Object{}, err
		}
		object.Keep()
		object.Owner = false
		m.objects[index].Store(&object)
	}
	return Object{object: *m.objects[index].Load(), pixels: v}, nil
}

// NewTexture returns a texture of the image v that is the caller's to close.
func (v View) NewTexture(s hal.Sampling, normalized bool) (Object, error) {
	t := v.Buffer.Image.texture(s)
	t.Format.Normalized = t.Format.Normalized || normalized
	if err := checkTexture(&t); err != nil {
		return Object{}, err
	}
	if !v.Buffer.Acquire() {
		return Object{}, v.Buffer.ClosedError()
	}
	defer v.Buffer.Release()
	object, err := v.newObject(t, false)
	return Object{object: object, pixels: v}, err
}

// NewBufferTexture is NewTexture for a view of a buffer, whose elements have the type pixel. A height of 0 makes it linear.
func (v View) NewBufferTexture(pixel reflect.Type, width, height, pitch uint64, s hal.Sampling, normalized bool) (Object, error) {
	format, err := FormatOf(pixel, false, normalized)
	if err != nil {
		return Object{}, err
	}
	t := hal.Texture{ImageDesc: hal.ImageDesc{Format: format, Kind: hal.ImagePitched, Size: [3]uint64{width, height, 1}}, Sampling: s}
	if height == 0 {
		t.Kind, t.Size[1], t.Sampling, pitch = hal.ImageLinear, 1, hal.Sampling{}, width
	}
	length := v.Size / format.Bytes()
	switch {
	case pitch < width:
		return Object{}, hal.Invalid("the pitch %d is less than the width %d; both count pixels", pitch, width)
	case pitch > length || t.Size[1] > length/pitch:
		return Object{}, hal.Invalid("the buffer has %d pixels, too few for %d row(s) of %d", length, t.Size[1], pitch)
	}
	t.RowPitch = pitch * format.Bytes()
	if err := checkTexture(&t); err != nil {
		return Object{}, err
	}
	if !v.Buffer.Acquire() {
		return Object{}, ErrBufferClosed
	}
	defer v.Buffer.Release()
	if err := v.prepareForTexture(&t); err != nil {
		return Object{}, err
	}
	object, err := v.newObject(t, false)
	return Object{object: object, pixels: v}, err
}

// prepareForTexture fixes the buffer's address, and checks t against each device.
func (v View) prepareForTexture(t *hal.Texture) error {
	b := v.Buffer
	for _, d := range b.Context.Devices {
		if err := cmp.Or(d.checkObjects(), d.checkImage(&t.ImageDesc)); err != nil {
			return err
		}
	}
	whole, err := b.onlyStorage()
	if err != nil {
		return err
	}
	for _, d := range b.Context.Devices {
		limits, _ := d.ImageLimits()
		switch alignment := max(limits.Alignment, t.Format.Type.Bytes()); {
		case (whole.Address()+v.Offset)%alignment != 0:
			return hal.Invalid("the view starts at byte %d, and a texture on %s at an address that is a multiple of %d", v.Offset, d.ID, alignment)
		case t.Kind == hal.ImagePitched && t.RowPitch%limits.PitchAlignment != 0:
			return hal.Invalid("the pitch is %d bytes, and on %s it must be a multiple of %d", t.RowPitch, d.ID, limits.PitchAlignment)
		}
	}
	if b.Host != nil { // a back end sees only the object among a launch's arguments, and must know of host memory
		_, err = v.Address()
	}
	return err
}

// checkObjects reports if the device's kernels take no textures or surfaces.
func (d *Device) checkObjects() error {
	_, hasObjects := d.Native.(hal.Texturer)
	if _, native := d.Native.(hal.Imager); native && !hasObjects {
		return fmt.Errorf("%w: %s has no textures or surfaces; an OpenCL kernel takes the *platform.Image itself, and a platform.Sampler", hal.ErrUnsupported, d.ID)
	}
	return nil
}

// newObject makes a texture or a surface of v, to which the caller holds a reference.
func (v View) newObject(t hal.Texture, surface bool) (View, error) {
	c := v.Buffer.Context
	b := &Buffer{Context: c, Size: gpuheaders.DescriptorBytes, isObject: true, copies: make([]storage, len(c.Devices))}
	var err error
	for slot := 0; slot < len(c.Devices) && err == nil; slot++ {
		v.Buffer.mu.Lock()
		t.Pixels = v.Buffer.copies[slot].region.Sub(v.Offset, v.Size)
		v.Buffer.mu.Unlock()
		err = c.Devices[slot].allocObject(&b.copies[slot], &t, surface)
	}
	if err == nil {
		err = c.addBuffer(b)
	}
	if err != nil {
		b.Close()
		return View{}, err
	}
	return Own(b), nil
}

func (d *Device) allocObject(s *storage, t *hal.Texture, surface bool) (err error) {
	if err := cmp.Or(d.checkObjects(), d.Lost()); err != nil {
		return err
	}
	if texturer, ok := d.Native.(hal.Texturer); ok {
		return d.allocUnpooled(s, gpuheaders.DescriptorBytes, func() (hal.Memory, error) {
			if surface {
				return texturer.NewSurface(t.Pixels.Memory.(hal.Array))
			}
			return texturer.NewTexture(t)
		})
	}
	if s.block, err = d.alloc(hal.DeviceMemory, gpuheaders.DescriptorBytes); err != nil {
		return err
	}
	s.region = hal.Region{Memory: s.block.Memory, Size: gpuheaders.DescriptorBytes}
	return d.writeDescriptor(s.block.Memory, t)
}
