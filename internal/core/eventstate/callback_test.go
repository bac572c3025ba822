package eventstate

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

type named string

func (named) Call(Status, error) {}

func takeDue(c *callbackList, reached Status) (names []named) {
	for s, ok := c.due(uint32(reached)); ok; s, ok = c.due(uint32(reached)) {
		names = append(names, c.take(s).(named))
	}
	return names
}

func TestCallbacksComeByStatusAndThenByAge(t *testing.T) {
	var c callbackList
	c.add(Queued, named("alone"))
	assert.Empty(t, takeDue(&c, Created))
	assert.Equal(t, []named{"alone"}, takeDue(&c, Queued))

	c.add(Complete, named("first"))
	c.add(Submitted, named("submitted"))
	c.add(Complete, named("second"))
	assert.Equal(t, []named{"submitted"}, takeDue(&c, Running))
	c.add(Complete, named("third"))
	c.add(Queued, named("late"))
	assert.Equal(t, []named{"late", "first", "second", "third"}, takeDue(&c, Complete))
}
