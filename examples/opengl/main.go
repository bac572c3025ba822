//go:build linux

// Opengl has a kernel fill a vertex buffer that OpenGL draws into a PNG, with no display. It checks each frame's outline.
//
//	opengl [-device ID] [-out flower.png]
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"image"
	"image/png"
	"log"
	"math"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/device/host"
	"github.com/gpuq-go/gpuq/hostqueue"
	"github.com/gpuq-go/gpuq/opengl"
	"github.com/gpuq-go/gpuq/platform"
)

const (
	side     = 512
	vertices = 1024 // the centre, and then the outline, whose last is its first again
)

func outline(angle float64, petals int32) float64 { return 0.65 + 0.3*math.Cos(float64(petals)*angle) }

var forms = []platform.Source{
	platform.HIP{Name: "flower.hip", Code: `
__global__ void flower(float4* v, int petals) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	float angle = 6.2831853f * (i - 1) / 1022, r = i ? 0.65f + 0.3f * cosf(petals * angle) : 0;
	v[i] = make_float4(r * cosf(angle), r * sinf(angle), r, 1 - r);
}`},
	platform.OpenCL{Name: "flower.cl", Code: `
kernel void flower(global float4* v, int petals) {
	int i = get_global_id(0);
	float angle = 6.2831853f * (i - 1) / 1022, r = i ? 0.65f + 0.3f * cos(petals * angle) : 0;
	v[i] = (float4)(r * cos(angle), r * sin(angle), r, 1 - r);
}`},
	platform.Go{"flower": func(w *host.Work, v [][4]float32, petals int32) {
		for i, end := w.Span(); i < end; i++ {
			angle := 2 * math.Pi * float64(i-1) / (vertices - 2)
			r := outline(angle, petals) * float64(min(i, 1))
			v[i] = [4]float32{float32(r * math.Cos(angle)), float32(r * math.Sin(angle)), float32(r), float32(1 - r)}
		}
	}},
}

func main() {
	id := flag.String("device", "", "the `ID` of a device (default: the best)")
	output := flag.String("out", "", "the PNG `file` to write (default: in a new temporary folder)")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; name the output with -out", flag.Arg(0))
	}
	device := must(chooseDevice(*id))
	runtime.LockOSThread() // an OpenGL context belongs to a thread
	destroy := must(makeContext())
	defer destroy()
	picture, how, err := render(context.Background(), device)
	check(err)

	if *output == "" {
		*output = filepath.Join(must(os.MkdirTemp("", "opengl-")), "flower.png")
	}
	var file bytes.Buffer
	check(png.Encode(&file, picture))
	check(os.WriteFile(*output, file.Bytes(), 0o666))
	fmt.Printf("ok: drew %s from vertices on %v, %s\n", *output, device, how)
}

func chooseDevice(id string) (*platform.Device, error) {
	if id == "" {
		return platform.Default(forms...)
	}
	return platform.Find(id)
}

// render draws flowers of more and more petals. It returns the last, and how the vertices got to OpenGL.
func render(ctx context.Context, device *platform.Device) (picture *image.RGBA, how string, err error) {
	gpu := must(platform.NewContext(device))
	defer gpu.Close()
	flower, q := must(must(gpu.Build(ctx, forms...)).Kernel("flower")), must(hostqueue.New(gpu))
	shared := must(opengl.RegisterBuffer[[4]float32](gpu, setUp(side, vertices), opengl.WriteOnly))
	defer shared.Close()

	for petals := int32(3); petals <= 7 && err == nil; petals++ {
		v := must(shared.Acquire(q))
		must(q.Enqueue(command.Launch(flower, command.Grid(command.Dim(vertices/64), command.Dim(64)), v, petals)))
		check(shared.Release(ctx))
		picture = must(draw(side, vertices))
		err = verify(picture, petals)
	}
	if inPlace, why := shared.InPlace(); !inPlace {
		return picture, "copied because " + why, err
	}
	return picture, "shared in place", err
}

// verify checks which pixels are covered, except on the outline itself.
func verify(picture *image.RGBA, petals int32) error {
	for i := range side * side {
		x, y := (float64(i%side)+0.5)*2/side-1, (float64(i/side)+0.5)*2/side-1
		inside := outline(math.Atan2(y, x), petals) - math.Hypot(x, y)
		if covered := picture.Pix[4*i+3] != 0; math.Abs(inside) > 0.005 && covered != (inside > 0) {
			return fmt.Errorf("with %d petals, the pixel at %d, %d is wrong", petals, i%side, i/side)
		}
	}
	return nil
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
