package main

import (
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/internal/sys/hsa"
)

// The tests for leaks count a process's descriptors, and the shim's sockets are among them.
func TestSimultaneousIoctlsLeaveNoDescriptors(t *testing.T) {
	if role() == "" {
		output, status := simulate(t, "client")
		require.Zero(t, status, output)
		return
	}
	require.NoError(t, hsa.Init())
	agents := must(hsa.Agents())
	gpu := agents[len(agents)-1]
	descriptors := func() int { return len(must(os.ReadDir("/proc/self/fd"))) }
	before := descriptors()

	var threads sync.WaitGroup
	for range 64 {
		threads.Go(func() {
			for range 100 {
				must(hsa.AgentInfo[uint64](gpu, hsa.AgentFreeMemory)) // ROCr asks the driver each time
			}
		})
	}
	threads.Wait()
	require.Equal(t, before, descriptors())
}
