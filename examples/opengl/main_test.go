//go:build linux

package main

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/internal/test/formtest"
	"github.com/gpuq-go/gpuq/internal/test/testenv"
	"github.com/gpuq-go/gpuq/platform"
)

func TestEachFormDrawsTheFlower(t *testing.T) {
	formtest.Each(t, &forms, func(t *testing.T, device *platform.Device) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread() // if the thread ended, Mesa's clean-up for it could race with that for the process
		destroy, err := makeContext()
		testenv.Require(t, "opengl", err)
		defer destroy()
		picture, how, err := render(t.Context(), device)
		require.NoError(t, err)
		assert.Error(t, verify(picture, 6))
		if device.Supports(platform.FeatureOpenGL) == platform.Fallback {
			assert.Contains(t, how, "copied because "+device.ID())
		}
	})
}
