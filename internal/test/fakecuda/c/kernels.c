// Modules and kernels. An image's code is never read: a kernel is known by its name.
enum { MAX_PARAMS = 5 };

typedef struct {
	CUfunction function;
	uint64_t threads, args[MAX_PARAMS];
} launch;

typedef struct {
	const char* name;
	size_t sizes[MAX_PARAMS + 1];
	CUresult (*run)(const launch*); // called without the lock
} code;

// A module is early if its kernels begin by waiting for their predecessors.
struct CUmod_st { CUcontext context; int unloaded, early; void* table; };
struct CUfunc_st { const code* code; CUmodule module; int max_dynamic_shared; };

static uint32_t* words(uint64_t address, size_t count) {
	LOCKED;
	return holder(address, 4 * count) ? (uint32_t*)address : NULL;
}

static size_t span(const launch* l, int n) { return n < 0 ? 0 : (uint64_t)n < l->threads ? (size_t)n : l->threads; }

static CUresult advance(const launch* l) {
	size_t n = span(l, l->args[2]);
	uint32_t* x = words(l->args[0], n);
	if (n && !x) return CUDA_ERROR_ILLEGAL_ADDRESS;
	for (size_t i = 0; i < n; i++) x[i] = x[i] * 31 + l->args[1];
	return CUDA_SUCCESS;
}

static CUresult combine(const launch* l) {
	size_t n = span(l, l->args[3]);
	uint32_t *out = words(l->args[0], n), *a = words(l->args[1], n), *b = words(l->args[2], n);
	if (n && !(out && a && b)) return CUDA_ERROR_ILLEGAL_ADDRESS;
	for (size_t i = 0; i < n; i++) out[i] = a[i] * 3 + b[i];
	return CUDA_SUCCESS;
}

static CUresult churn(const launch* l) {
	uint32_t* x = words(l->args[0], 1);
	if (!x) return CUDA_ERROR_ILLEGAL_ADDRESS;
	uint32_t v = *x;
	for (uint64_t r = 0; r < l->args[1]; r++) v = (v ^ v >> 7) * 1664525 + 1013904223;
	*x = v;
	return CUDA_SUCCESS;
}

static CUresult trample(const launch* l) { return words(l->args[0] + 4 * l->args[1], 1) ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS; }
static CUresult insist(const launch* l) { return l->args[0] ? CUDA_SUCCESS : CUDA_ERROR_ASSERT; }

// hold keeps the one thread that plays the GPUs, so nothing else runs until the host sets the flag.
static CUresult hold(const launch* l) {
	uint32_t* flag = words(l->args[0], 1);
	while (flag && !__atomic_load_n(flag, __ATOMIC_ACQUIRE)) usleep(100);
	return flag ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS;
}

static CUresult gpuq_copy(const launch* l) {
	uint32_t *dst = words(l->args[0], l->args[2] / 4), *src = words(l->args[1], l->args[2] / 4);
	RULE(4 * l->threads >= l->args[2] && (l->args[0] | l->args[1] | l->args[2]) % 4 == 0, "the copy is cut short or misaligned");
	return dst && src ? (memcpy(dst, src, l->args[2]), CUDA_SUCCESS) : CUDA_ERROR_ILLEGAL_ADDRESS;
}

static CUresult gpuq_fill(const launch* l) {
	uint32_t* dst = words(l->args[0], l->args[2] / 4);
	RULE(4 * l->threads >= l->args[2] && (l->args[0] | l->args[2]) % 4 == 0, "the fill is cut short or misaligned");
	for (size_t i = 0; dst && i < l->args[2] / 4; i++) dst[i] = l->args[1];
	return dst ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS;
}

static CUresult gpuq_stamp(const launch* l) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	for (int i = 0; i < 3; i++) __atomic_store_n((uint64_t*)l->args[i], now.tv_sec * 1000000000ull + now.tv_nsec, __ATOMIC_SEQ_CST);
	return CUDA_SUCCESS;
}

static uint64_t signaled_point(const launch* l) {
	return l->args[1] + (l->args[2] ? __atomic_load_n((uint64_t*)l->args[0], __ATOMIC_SEQ_CST) : 0);
}

static CUresult gpuq_signal(const launch* l) {
	const uint64_t point = signaled_point(l);
	RULE(__atomic_exchange_n((uint64_t*)l->args[0], point, __ATOMIC_SEQ_CST) < point, "a timeline has gone backwards");
	return CUDA_SUCCESS;
}

// These are the kernels of the stress tests' hidden.hip. Each mixes one word into another.
static CUresult mix(uint64_t dst, uint64_t src, uint64_t salt) {
	uint32_t *to = words(dst, 1), *from = words(src, 1);
	return to && from ? (*to = *to * 31 + *from + salt, CUDA_SUCCESS) : CUDA_ERROR_ILLEGAL_ADDRESS;
}

static CUresult mix_words(const launch* l) { return mix(l->args[0], l->args[1], l->args[2]); }
static CUresult mix_loaded(const launch* l) { return mix(((uint64_t*)l->args[0])[l->args[3]], l->args[1], l->args[2]); }
static CUresult mix_to_table(const launch* l) { return mix((uintptr_t)l->function->module->table, l->args[0], l->args[1]); }
static CUresult mix_from_table(const launch* l) { return mix(l->args[0], (uintptr_t)l->function->module->table, l->args[1]); }

// nearest is the kernel of examples/server, which has a block of 256 threads for each query of 32 bytes.
static CUresult nearest(const launch* l) {
	const size_t count = l->threads / 256, n = l->args[3];
	uint64_t* best = (uint64_t*)words(l->args[0], 2 * count);
	const uint8_t *queries = (uint8_t*)words(l->args[1], 8 * count), *points = (uint8_t*)words(l->args[2], 8 * n);
	if (!best || !queries || !points) return CUDA_ERROR_ILLEGAL_ADDRESS;
	for (size_t q = 0; q < count; q++) {
		best[q] = UINT64_MAX;
		for (size_t p = 0; p < n; p++) {
			uint64_t sum = 0;
			for (int i = 0; i < 32; i++) sum += (queries[32 * q + i] - points[32 * p + i]) * (queries[32 * q + i] - points[32 * p + i]);
			if ((sum << 32 | p) < best[q]) best[q] = sum << 32 | p;
		}
	}
	return CUDA_SUCCESS;
}

// go_advance is gokernels.Advance, which takes a slice's length behind it and a record for its panics last.
static CUresult go_advance(const launch* l) { return advance(&(launch){l->function, l->threads, {l->args[0], l->args[3], l->args[2]}}); }

// go_other is any other generated kernel. A package's kernels are all looked up when it is built.
static CUresult go_other(const launch* l) { return CUDA_ERROR_NOT_SUPPORTED; }

// unlisted are found by name only.
static const code unlisted[] = {
	{"gpuq_copy", {8, 8, 8}, gpuq_copy}, {"gpuq_fill", {8, 8, 8}, gpuq_fill}, {"gpuq_stamp", {8, 8, 8}, gpuq_stamp},
	{"gpuq_signal", {8, 8, 8}, gpuq_signal}, {"together", {8, 4, 4}, advance}, {"nearest", {8, 8, 8, 4}, nearest},
	{"mix_words", {8, 8, 4, 4}, mix_words}, {"mix_const", {8, 8, 4, 4}, mix_words}, {"mix_number", {8, 8, 4, 4}, mix_words},
	{"mix_loaded", {8, 8, 4, 4}, mix_loaded}, {"mix_to_table", {8, 4, 4}, mix_to_table}, {"mix_from_table", {8, 4, 4}, mix_from_table},
	{"go_Advance", {8, 8, 8, 4, 8}, go_advance}, {"go_", {0}, go_other},
};

// relax is the kernel of examples/jacobi.
static CUresult relax(const launch* l) {
	const size_t width = l->args[2], cells = span(l, l->args[3] * width);
	float *next = (float*)words(l->args[0], cells + 2 * width), *now = (float*)words(l->args[1], cells + 2 * width);
	if (!next || !now) return CUDA_ERROR_ILLEGAL_ADDRESS;
	for (size_t i = width; i < width + cells; i++) {
		if (i % width && (i + 1) % width) next[i] = 0.25f * ((now[i - 1] + now[i + 1]) + (now[i - width] + now[i + width]));
	}
	return CUDA_SUCCESS;
}

static const code codes[] = {
	{"advance", {8, 4, 4}, advance}, {"combine", {8, 8, 8, 4}, combine}, {"churn", {8, 4}, churn},
	{"trample", {8, 8}, trample}, {"insist", {4}, insist}, {"hold", {8}, hold}, {"relax", {8, 8, 4, 4}, relax},
};
enum { CODES = sizeof codes / sizeof *codes };

// has_waits looks for the wait in PTX, and in a cubin for the kernel that gpuq puts before the twins.
static int has_waits(const char* image) {
	if (memcmp(image, "\177ELF", 4)) return image[0] == '.' && strstr(image, "griddepcontrol.wait");
	return memmem(image, *(const uint64_t*)(image + 0x28) /* where its section headers start */, "gpuq_first", 10) != NULL;
}

CUresult cuModuleLoadDataEx(CUmodule* out, const void* image, unsigned count, CUjit_option* options, void** values) {
	LOCKED;
	char* log = NULL;
	size_t size = 0;
	for (unsigned i = 0; i < count; i++) {
		if (options[i] == CU_JIT_ERROR_LOG_BUFFER) log = values[i];
		if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) size = (uintptr_t)values[i];
	}
	CUresult result = count_call(COUNTER(__func__));
	if (result == CUDA_ERROR_INVALID_PTX && log) snprintf(log, size, "line 7: the double says no");
	TRY(result);
	TRY(need_context());
	TRY(unsafe_call());
	TRY(need_room(current()));
	*out = calloc(1, sizeof **out); // never freed, so that a use after unloading shows
	(*out)->context = current(), COUNT("live modules")++;
	(*out)->early = has_waits(image);
	return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule m) {
	CALL_IN_CONTEXT;
	TRY(unsafe_call());
	wait_for_device(m->context);
	RULE(!m->unloaded++, "it is unloaded already");
	COUNT("live modules")--;
	return m->table ? release((uintptr_t)m->table, DEVICE, DEVICE) : CUDA_SUCCESS;
}

static CUfunction new_function(CUmodule m, const code* c) {
	CUfunction f = malloc(sizeof *f);
	*f = (struct CUfunc_st){c, m, 48 << 10};
	return f;
}

CUresult cuModuleGetFunction(CUfunction* out, CUmodule m, const char* name) {
	CALL_IN_CONTEXT;
	TRY(need_room(current()));
	for (const code* c = codes; c < codes + CODES; c++) {
		if (strstr(name, c->name)) return *out = new_function(m, c), CUDA_SUCCESS;
	}
	for (const code* c = unlisted; c < unlisted + sizeof unlisted / sizeof *c; c++) {
		if (strstr(name, c->name)) return *out = new_function(m, c), CUDA_SUCCESS;
	}
	return CUDA_ERROR_NOT_FOUND;
}

// Every module has one variable, unsigned table[64].
CUresult cuModuleGetGlobal(CUdeviceptr* out, size_t* size, CUmodule m, const char* name) {
	CALL_IN_CONTEXT;
	if (strcmp(name, "table")) return CUDA_ERROR_NOT_FOUND;
	*size = 64 * sizeof(unsigned);
	if (!m->table) TRY(allocate(&m->table, *size, DEVICE));
	*out = (uintptr_t)m->table;
	return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction f) {
	CALL_IN_CONTEXT;
	*value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024
		: which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ? f->max_dynamic_shared : 0;
	return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction f, CUfunction_attribute which, int value) {
	CALL_IN_CONTEXT;
	if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > SHARED_BYTES) return CUDA_ERROR_INVALID_VALUE;
	f->max_dynamic_shared = value;
	return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* out, CUfunction f, int threads, size_t shared) {
	CALL_IN_CONTEXT;
	*out = 2048 / threads;
	return CUDA_SUCCESS;
}

#if DRIVER_VERSION >= 12040
CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule m) { CALL_IN_CONTEXT; *count = CODES; return CUDA_SUCCESS; }
CUresult cuFuncLoad(CUfunction f) { CALL_IN_CONTEXT; return CUDA_SUCCESS; }
CUresult cuFuncGetName(const char** name, CUfunction f) { CALL; *name = f->code->name; return CUDA_SUCCESS; }

CUresult cuModuleEnumerateFunctions(CUfunction* out, unsigned count, CUmodule m) {
	CALL_IN_CONTEXT;
	for (unsigned i = 0; i < count && i < CODES; i++) out[i] = new_function(m, &codes[i]);
	return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction f, size_t i, size_t* offset, size_t* size) {
	CALL;
	if (i > MAX_PARAMS || !f->code->sizes[i]) return CUDA_ERROR_INVALID_VALUE;
	*offset = 0, *size = f->code->sizes[i];
	for (size_t j = 0; j < i; j++) *offset += f->code->sizes[j];
	return CUDA_SUCCESS;
}
#endif

// capture copies a launch's arguments, as the driver does during the call.
static CUresult capture(launch* l, const CUDA_KERNEL_NODE_PARAMS* p) {
	RULE(p->func && !p->func->module->unloaded && !p->extra, "the kernel is not loaded");
	uint64_t threads = (uint64_t)p->blockDimX * p->blockDimY * p->blockDimZ;
	if (!threads || threads > 1024 || !p->gridDimX || !p->gridDimY || !p->gridDimZ) return CUDA_ERROR_INVALID_VALUE;
	if (p->sharedMemBytes > (unsigned)p->func->max_dynamic_shared) return CUDA_ERROR_INVALID_VALUE;
	*l = (launch){p->func, (uint64_t)p->gridDimX * p->blockDimX};
	for (int i = 0; p->func->code->sizes[i]; i++) memcpy(&l->args[i], p->kernelParams[i], p->func->code->sizes[i]);
	return CUDA_SUCCESS;
}
