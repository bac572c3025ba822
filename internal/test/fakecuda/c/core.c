// What all calls share: the lock, counting, injected errors, contexts, and what a test can ask.
#define _GNU_SOURCE
#include <cuda.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { GPUS = 2, MAX_DEPTH = 8 };

struct CUctx_st {
	CUresult fault; // lasts for good
	size_t allocated, limits[3];
	long unfinished;
	int reaches_peer;
};

static struct CUctx_st contexts[GPUS];
static __thread CUcontext stack[MAX_DEPTH];
static __thread int depth;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t submitted = PTHREAD_COND_INITIALIZER, progressed = PTHREAD_COND_INITIALIZER;

#define RULE(holds, text) \
	do { \
		if (!(holds)) { \
			fprintf(stderr, "libcuda double: %s: %s\n", __func__, text); \
			_exit(3); \
		} \
	} while (0)

// A counter is a number that a test can read or set by name: the calls of a function, live objects, a switch.
typedef struct {
	char name[64];
	long value, fail_at; // every call fails if fail_at is negative
	CUresult failure;
} counter;

static counter* named(const char* name) {
	static counter all[200];
	counter* c = all;
	while (c->name[0] && strcmp(c->name, name)) c++;
	RULE(c < all + 199 && strlen(name) < sizeof c->name, "too many names");
	strcpy(c->name, name);
	return c;
}

#define COUNTER(name) ({ static counter* c; c ? c : (c = named(name)); })
#define COUNT(name) (COUNTER(name)->value)

static void unlock(int* unused) { pthread_mutex_unlock(&lock); }
#define LOCKED int locked __attribute__((cleanup(unlock))) = pthread_mutex_lock(&lock)

#define TRY(call) do { CUresult r = (call); if (r) return r; } while (0)

static CUresult count_call(counter* c) { return ++c->value == c->fail_at || c->fail_at < 0 ? c->failure : CUDA_SUCCESS; }
static CUcontext current(void) { return depth ? stack[depth - 1] : NULL; }
static CUresult need_context(void) { return current() ? current()->fault : CUDA_ERROR_INVALID_CONTEXT; }

// Each entry point begins with one of these.
#define CALL LOCKED; TRY(count_call(COUNTER(__func__)))
#define CALL_IN_CONTEXT CALL; TRY(need_context())

// While a stream is captured in the global mode, NVIDIA forbids "potentially unsafe" calls on every thread that is in
// the default mode. Such a call fails, and the capture is spoiled. NVIDIA gives no list, so the double counts all
// that allocate, free, load, query or synchronise.
static __thread CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
static CUstream captured;
static int capture_spoiled;

static CUresult unsafe_call(void) {
	if (!captured || capture_mode != CU_STREAM_CAPTURE_MODE_GLOBAL) return CUDA_SUCCESS;
	capture_spoiled = 1;
	return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
	CALL;
	CUstreamCaptureMode before = capture_mode;
	capture_mode = *mode, *mode = before;
	COUNT("relaxed threads") += (capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED) - (before == CU_STREAM_CAPTURE_MODE_RELAXED);
	return CUDA_SUCCESS;
}

long double_get(const char* name) {
	LOCKED;
	return named(name)->value;
}

void double_set(const char* name, long value) {
	LOCKED;
	named(name)->value = value;
	pthread_cond_signal(&submitted);
}

void double_fail(const char* function, long nth, CUresult failure) {
	LOCKED;
	counter* c = named(function);
	c->fail_at = nth ? c->value + nth : -1, c->failure = failure;
}

CUresult cuInit(unsigned flags) { CALL; return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { *version = DRIVER_VERSION; return CUDA_SUCCESS; }

// NVRTC asks the driver for its cache, and calls this without checking that it exists.
CUresult cuGetExportTable(const void** table, const CUuuid* id) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuGetErrorName(CUresult error, const char** name) {
#define NAME(code) case code: *name = #code; return CUDA_SUCCESS;
	switch (error) {
		NAME(CUDA_ERROR_INVALID_VALUE) NAME(CUDA_ERROR_OUT_OF_MEMORY) NAME(CUDA_ERROR_NO_DEVICE)
		NAME(CUDA_ERROR_INVALID_CONTEXT) NAME(CUDA_ERROR_INVALID_PTX) NAME(CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
		NAME(CUDA_ERROR_ILLEGAL_ADDRESS) NAME(CUDA_ERROR_ASSERT) NAME(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
		NAME(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED) NAME(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED) NAME(CUDA_ERROR_UNKNOWN)
		default: *name = NULL; return CUDA_ERROR_INVALID_VALUE;
	}
}

CUresult cuGetErrorString(CUresult error, const char** text) { return cuGetErrorName(error, text); }
CUresult cuDeviceGetCount(int* count) { CALL; *count = GPUS; return CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { CALL; *device = ordinal; return CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* name, int size, CUdevice d) { snprintf(name, size, "Test double"); return CUDA_SUCCESS; }
CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice d) { snprintf(id, size, "0000:A%d:00.0", d); return CUDA_SUCCESS; }

static const size_t memory_bytes = (size_t)2 << 30;
enum { SHARED_BYTES = 232448 };

// need_room stands for the memory that the driver takes for itself: a kernel's stack, its code, a stream.
static CUresult need_room(CUcontext context) {
	return memory_bytes - context->allocated < (size_t)COUNT("free bytes needed") ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice d) { *bytes = memory_bytes; return CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice d) {
#define ATTRIBUTE(name, is) case CU_DEVICE_ATTRIBUTE_##name: *value = is; return CUDA_SUCCESS;
	switch (which) {
		ATTRIBUTE(MAX_THREADS_PER_BLOCK, 1024) ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR, 2048)
		ATTRIBUTE(MAX_BLOCK_DIM_X, 1024) ATTRIBUTE(MAX_BLOCK_DIM_Y, 1024) ATTRIBUTE(MAX_BLOCK_DIM_Z, 64)
		ATTRIBUTE(MAX_GRID_DIM_X, INT32_MAX) ATTRIBUTE(MAX_GRID_DIM_Y, 65535) ATTRIBUTE(MAX_GRID_DIM_Z, 65535)
		ATTRIBUTE(WARP_SIZE, 32) ATTRIBUTE(MULTIPROCESSOR_COUNT, 4) ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, SHARED_BYTES)
		ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR, 9) ATTRIBUTE(COMPUTE_CAPABILITY_MINOR, 0)
		ATTRIBUTE(UNIFIED_ADDRESSING, 1) ATTRIBUTE(CAN_USE_64_BIT_STREAM_MEM_OPS, 1) ATTRIBUTE(COOPERATIVE_LAUNCH, 1)
		ATTRIBUTE(CONCURRENT_MANAGED_ACCESS, 1) ATTRIBUTE(STREAM_PRIORITIES_SUPPORTED, 1)
		ATTRIBUTE(TEXTURE_ALIGNMENT, 256) ATTRIBUTE(TEXTURE_PITCH_ALIGNMENT, 32)
		ATTRIBUTE(MAXIMUM_TEXTURE1D_WIDTH ... CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS, 16384)
		ATTRIBUTE(MAXIMUM_TEXTURE1D_LAYERED_WIDTH ... CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS, 16384)
		ATTRIBUTE(MAXIMUM_TEXTURE1D_LINEAR_WIDTH ... CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, 16384)
		default: return CUDA_ERROR_INVALID_VALUE;
	}
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice d) { CALL; *context = &contexts[d]; return CUDA_SUCCESS; }

CUresult cuCtxPushCurrent(CUcontext context) {
	CALL;
	RULE(context && depth < MAX_DEPTH, "no context, or contexts pile up on a thread");
	stack[depth++] = context, COUNT("pushed contexts")++;
	return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
	CALL;
	RULE(context && depth > 0, "a context is set that no pop will take off the thread");
	stack[depth - 1] = context;
	return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
	CALL;
	RULE(depth > 0, "this thread pushed no context");
	if (context) *context = current();
	depth--, COUNT("pushed contexts")--;
	return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) { *context = current(); return CUDA_SUCCESS; }
CUresult cuCtxGetLimit(size_t* value, CUlimit l) { CALL_IN_CONTEXT; *value = current()->limits[l]; return CUDA_SUCCESS; }
CUresult cuCtxSetLimit(CUlimit l, size_t value) { CALL_IN_CONTEXT; current()->limits[l] = value; return CUDA_SUCCESS; }
CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) { CALL_IN_CONTEXT; *least = 0, *greatest = -5; return CUDA_SUCCESS; }
CUresult cuProfilerStart(void) { CALL_IN_CONTEXT; COUNT("profiling") = 1; return CUDA_SUCCESS; }
CUresult cuProfilerStop(void) { CALL_IN_CONTEXT; COUNT("profiling") = 0; return CUDA_SUCCESS; }
CUresult cuDeviceCanAccessPeer(int* can, CUdevice d, CUdevice peer) { CALL; *can = d != peer; return CUDA_SUCCESS; }

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
	CALL_IN_CONTEXT;
	RULE(peer && peer != current() && !flags, "the peer is no other context");
	return current()->reaches_peer++ ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED : CUDA_SUCCESS;
}

// Freeing memory and unloading a module wait for the whole device.
static void wait_for_device(CUcontext context) {
	while (context->unfinished && !context->fault) pthread_cond_wait(&progressed, &lock);
}
