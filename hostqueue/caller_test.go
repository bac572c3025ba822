package hostqueue

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuq-go/gpuq/internal/sys/goroutine"
)

func TestMoreFunctionsThanSlotsAreEachFound(t *testing.T) {
	table := &functionTable{byGoroutine: map[goroutine.ID]*hostTask{}}
	count := 3 * len(table.slots)
	var entered, all sync.WaitGroup
	entered.Add(count)
	for range count {
		all.Go(func() {
			task := new(hostTask)
			table.enter(task)
			entered.Done()
			entered.Wait()
			assert.Same(t, task, table.current())
			table.leave(task)
			assert.Nil(t, table.current())
		})
	}
	all.Wait()
	assert.Empty(t, table.byGoroutine)
}
