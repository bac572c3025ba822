package resource

import "slices"

// A context's buffers are in a slice, and each knows its place there. A map would be a sixth of the cost of an allocation from
// the pool.

func (c *Context) addBuffer(b *Buffer) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Closed() {
		return ErrContextClosed
	}
	c.buffers = append(c.buffers, b)
	b.place = int32(len(c.buffers))
	return nil
}

// removeBuffer does nothing for a buffer that was never added.
func (c *Context) removeBuffer(b *Buffer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b.place == 0 {
		return
	}
	last := len(c.buffers) - 1
	moved := c.buffers[last]
	c.buffers[b.place-1], moved.place = moved, b.place
	c.buffers[last], c.buffers, b.place = nil, c.buffers[:last], 0
}

func (c *Context) listBuffers() []*Buffer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.buffers)
}
