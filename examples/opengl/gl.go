//go:build linux

package main

import (
	"errors"
	"fmt"
	"image"

	"github.com/ebitengine/purego"
)

// This file is the OpenGL side, which knows nothing of gpuq. A program with a window would use a binding such as go-gl.

const (
	eglNone, eglOpenGLAPI, eglPlatformDevice     = 0x3038, 0x30A2, 0x313F
	eglMajorVersion, eglMinorVersion             = 0x3098, 0x30FB
	glArrayBuffer, glDynamicDraw, glFloat        = 0x8892, 0x88E8, 0x1406
	glFramebuffer, glRenderbuffer, glAttachment0 = 0x8D40, 0x8D41, 0x8CE0
	glRGBA, glRGBA8, glUnsignedByte              = 0x1908, 0x8058, 0x1401
	glVertexShader, glFragmentShader             = 0x8B31, 0x8B30
	glColorBufferBit, glTriangleFan              = 0x4000, 6
)

var shaders = map[uint32]string{
	glVertexShader: `#version 330
layout(location = 0) in vec4 vertex; // x and y, then red and green
out vec2 tint;
void main() { gl_Position = vec4(vertex.xy, 0, 1), tint = vertex.zw; }`,
	glFragmentShader: `#version 330
in vec2 tint;
out vec4 colour;
void main() { colour = vec4(tint, 1, 1); }`,
}

var procAddress func(name string) uintptr

// bind returns a function of EGL or OpenGL.
func bind[F any](name string) (f F) {
	purego.RegisterFunc(&f, procAddress(name))
	return f
}

// call calls one whose parameters are all integers.
func call(name string, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(procAddress(name), args...)
	return result
}

func generate(function string) uintptr {
	var name uint32
	bind[func(int32, *uint32)](function)(1, &name)
	return uintptr(name)
}

// makeContext makes a context current on this thread, with no display, until destroy is called.
func makeContext() (destroy func(), err error) {
	library, err := purego.Dlopen("libEGL.so.1", purego.RTLD_NOW)
	if err != nil {
		return nil, fmt.Errorf("install EGL, such as Debian's libegl1, libegl-mesa0 and libgl1-mesa-dri: %w", err)
	}
	purego.RegisterLibFunc(&procAddress, library, "eglGetProcAddress")
	var devices [16]uintptr
	var count int32
	if procAddress("eglQueryDevicesEXT") != 0 {
		bind[func(int32, *uintptr, *int32)]("eglQueryDevicesEXT")(int32(len(devices)), &devices[0], &count)
	}
	for _, device := range devices[:count] {
		display := call("eglGetPlatformDisplayEXT", eglPlatformDevice, device, 0)
		if uint32(call("eglInitialize", display, 0, 0)) == 0 {
			continue
		}
		call("eglBindAPI", eglOpenGLAPI)
		version := []int32{eglMajorVersion, 3, eglMinorVersion, 3, eglNone}
		context := bind[func(display, config, share uintptr, attributes *int32) uintptr]("eglCreateContext")(display, 0, 0, &version[0])
		if context != 0 && uint32(call("eglMakeCurrent", display, 0, 0, context)) != 0 {
			return func() {
				call("eglMakeCurrent", display, 0, 0, 0)
				call("eglDestroyContext", display, context)
			}, nil
		}
	}
	return nil, errors.New("none of EGL's devices gives a context of OpenGL 3.3")
}

// setUp prepares to draw a fan of so many vertices into a square picture, and returns the name of their buffer.
func setUp(side, vertices uintptr) uint32 {
	target := generate("glGenRenderbuffers")
	call("glBindRenderbuffer", glRenderbuffer, target)
	call("glRenderbufferStorage", glRenderbuffer, glRGBA8, side, side)
	call("glBindFramebuffer", glFramebuffer, generate("glGenFramebuffers"))
	call("glFramebufferRenderbuffer", glFramebuffer, glAttachment0, glRenderbuffer, target)
	call("glViewport", 0, 0, side, side)

	program := call("glCreateProgram")
	for kind, source := range shaders {
		shader, text := call("glCreateShader", uintptr(kind)), &[]byte(source + "\x00")[0]
		bind[func(shader uintptr, count int32, texts **byte, lengths *int32)]("glShaderSource")(shader, 1, &text, nil)
		call("glCompileShader", shader)
		call("glAttachShader", program, shader)
	}
	call("glLinkProgram", program)
	call("glUseProgram", program)

	buffer := generate("glGenBuffers")
	call("glBindVertexArray", generate("glGenVertexArrays"))
	call("glBindBuffer", glArrayBuffer, buffer)
	call("glBufferData", glArrayBuffer, 16*vertices, 0, glDynamicDraw)
	call("glVertexAttribPointer", 0, 4, glFloat, 0, 0, 0)
	call("glEnableVertexAttribArray", 0)
	return uint32(buffer)
}

// draw returns the picture with OpenGL's bottom row first.
func draw(side, vertices int) (*image.RGBA, error) {
	call("glClear", glColorBufferBit)
	call("glDrawArrays", glTriangleFan, 0, uintptr(vertices))
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	bind[func(x, y, width, height, format, channel int, pixels *byte)]("glReadPixels")(0, 0, side, side, glRGBA, glUnsignedByte, &picture.Pix[0])
	if code := uint32(call("glGetError")); code != 0 {
		return nil, fmt.Errorf("OpenGL reports the error %#x", code)
	}
	return picture, nil
}
