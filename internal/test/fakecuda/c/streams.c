// Streams and events. One thread plays all GPUs, and picks at random among the streams that can go on.
enum { STREAM_DEPTH = 1024 }; // at about this many calls, the driver blocks its caller

typedef struct op {
	enum { LAUNCH, COPY, FILL, WRITE, WAIT, RECORD, NOTHING, EXTERNAL } verb;
	int ends_call;
	struct op* next;
	launch launch;
	uintptr_t dst, src;
	uint64_t value, size, rows, layers, dst_row, dst_layer, src_row, src_layer;
	CUevent event;
	void* staged;
	int (*advance)(void*); // of an EXTERNAL, which waits for other processes: reports whether its work has ended
	void* work;
} op;

struct CUstream_st {
	CUcontext context;
	op *head, *tail;
	op* unflushed; // the first that the driver still keeps to itself, as it does under Windows
	int calls, destroyed;
	CUstream next_busy;

	CUgraph capture; // that its work goes into, if any
	CUgraphNode* ends; // the nodes of that graph which its next work waits for
	size_t end_count;
	int spoiled;
};

struct CUevent_st {
	CUcontext context;
	CUstream stream; // of its last record
	unsigned flags;
	long recorded, passed;
	double milliseconds;
	int destroyed;
};

static CUstream busy;

static void pass(CUevent e) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	e->milliseconds = now.tv_sec * 1e3 + now.tv_nsec / 1e6, e->passed++;
}

static size_t extent(const op* o, uint64_t row, uint64_t layer) { return (o->layers - 1) * layer + (o->rows - 1) * row + o->size; }

// execute lets go of the lock while it works.
static CUresult execute(const op* o) {
	CUresult result = CUDA_SUCCESS;
	if (o->verb == WRITE) RULE(__atomic_exchange_n((uint64_t*)o->dst, o->value, __ATOMIC_SEQ_CST) <= o->value, "a timeline has gone backwards");
	if (o->verb == RECORD) pass(o->event);
	if (o->verb > FILL) return result;
	pthread_mutex_unlock(&lock);
	if (o->verb == LAUNCH) result = o->launch.function->code->run(&o->launch);
	for (uint64_t i = 0; o->verb == FILL && i < o->rows; i++) memcpy((char*)o->dst + i * o->size, &o->value, o->size);
	for (uint64_t i = 0; o->verb == COPY && i < o->rows * o->layers; i++) {
		uint64_t y = i % o->rows, z = i / o->rows;
		memcpy((char*)o->dst + z * o->dst_layer + y * o->dst_row, (char*)o->src + z * o->src_layer + y * o->src_row, o->size);
	}
	pthread_mutex_lock(&lock);
	return result;
}

static int polling; // an EXTERNAL is waiting

static CUstream choose(void) {
	static unsigned seed;
	CUstream chosen = NULL;
	int ready = polling = 0;
	for (CUstream s = busy; s && !COUNT("paused"); s = s->next_busy) {
		int parked = s->head->verb == WAIT && (int64_t)(*(uint64_t*)s->head->dst - s->head->value) < 0;
		if (s->head->verb == EXTERNAL && s->head->advance(s->head->work)) s->head->verb = NOTHING;
		if (s->head->verb == EXTERNAL) parked = polling = 1;
		if (!parked && s->head != s->unflushed && !s->context->fault && rand_r(&seed) % ++ready == 0) chosen = s;
	}
	return chosen;
}

static void* play(void* unused) {
	LOCKED;
	for (CUstream s;;) {
		while (!(s = choose())) {
			if (polling) pthread_mutex_unlock(&lock), usleep(200), pthread_mutex_lock(&lock);
			else pthread_cond_wait(&submitted, &lock);
		}
		op* o = s->head;
		if (!(s->context->fault = execute(o))) {
			s->calls -= o->ends_call, s->context->unfinished--;
			if (!(s->head = o->next)) {
				CUstream* link = &busy;
				while (*link != s) link = &(*link)->next_busy;
				*link = s->next_busy;
			}
		}
		if (!s->head || s->context->fault || o->verb == RECORD) pthread_cond_broadcast(&progressed);
		if (!s->context->fault) free(o->staged), free(o);
	}
}

static void append(CUstream s, op o, int ends_call) {
	static pthread_t player;
	if (!player) { // Go's signal handlers must not run on a thread that Go does not know
		sigset_t all, before;
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		RULE(!pthread_create(&player, NULL, play, NULL), "no thread");
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	}
	RULE(s->calls < STREAM_DEPTH, "the stream is full, and the driver would block its caller");
	op* added = malloc(sizeof o);
	*added = o, added->ends_call = ends_call;
	if (s->head) s->tail->next = added;
	else s->head = added, s->next_busy = busy, busy = s;
	if (!s->unflushed && COUNT("work needs a flush")) s->unflushed = added;
	s->tail = added, s->calls += ends_call, s->context->unfinished++;
	pthread_cond_signal(&submitted);
}

static CUresult capture_op(CUstream s, op o);

static CUresult enqueue(CUstream s, op o) { return s->capture ? capture_op(s, o) : (append(s, o, 1), CUDA_SUCCESS); }

static CUresult need_context_of(CUcontext owner) {
	if (current() != owner && (DRIVER_VERSION < 13000 || COUNT("streams need a context"))) {
		COUNT("calls without a context")++;
		return CUDA_ERROR_INVALID_CONTEXT;
	}
	return owner->fault;
}

static CUresult need_stream(CUstream s) {
	RULE(s && !s->destroyed, "the stream is null or destroyed");
	return need_context_of(s->context);
}

#define CALL_ON(stream) CALL; TRY(need_stream(stream))

static void flush(CUstream s) {
	s->unflushed = NULL;
	pthread_cond_signal(&submitted);
}

static CUresult drain(CUstream s) {
	if (s->capture) return s->spoiled = 1, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
	flush(s);
	while (s->head && !s->context->fault) pthread_cond_wait(&progressed, &lock);
	return s->context->fault;
}

CUresult cuStreamCreateWithPriority(CUstream* out, unsigned flags, int priority) {
	CALL_IN_CONTEXT;
	RULE(flags == CU_STREAM_NON_BLOCKING, "it would wait for other libraries' null stream");
	TRY(need_room(current()));
	*out = calloc(1, sizeof **out); // never freed, so that a use after destroying shows
	(*out)->context = current(), COUNT("live streams")++, COUNT("last priority") = priority;
	return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream s) { CALL_ON(s); s->destroyed = 1, COUNT("live streams")--; return CUDA_SUCCESS; }
CUresult cuStreamQuery(CUstream s) { CALL_ON(s); TRY(unsafe_call()); flush(s); return s->head ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream s) { CALL_ON(s); TRY(unsafe_call()); return drain(s); }

CUresult cuStreamWriteValue64(CUstream s, CUdeviceptr word, cuuint64_t value, unsigned flags) {
	CALL_ON(s);
	RULE(holder(word, 8) && flags == CU_STREAM_WRITE_VALUE_DEFAULT, "the word is not mapped, or the write has no barrier");
	return enqueue(s, (op){WRITE, .dst = word, .value = value});
}

CUresult cuStreamWaitValue64(CUstream s, CUdeviceptr word, cuuint64_t value, unsigned flags) {
	CALL_ON(s);
	RULE(holder(word, 8) && flags == CU_STREAM_WAIT_VALUE_GEQ, "the word is not mapped, or the wait could miss its value");
	int promised = *(uint64_t*)word >= value;
	for (CUstream other = busy; other && !promised; other = other->next_busy) {
		for (op* o = other->head; o; o = o->next) {
			promised |= o->verb == WRITE && o->dst == word && o->value >= value;
			promised |= o->verb == LAUNCH && o->launch.function->code->run == gpuq_signal && o->launch.args[0] == word && signaled_point(&o->launch) >= value;
		}
	}
	RULE(promised, "nothing that is submitted writes the value, so the GPU would be parked on the host");
	return enqueue(s, (op){WAIT, .dst = word, .value = value});
}

CUresult cuEventCreate(CUevent* out, unsigned flags) {
	CALL_IN_CONTEXT;
	*out = calloc(1, sizeof **out);
	(*out)->context = current(), (*out)->flags = flags, COUNT("live events")++;
	return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent e) {
	CALL_IN_CONTEXT;
	RULE(!e->destroyed++, "it is destroyed already");
	COUNT("live events")--;
	return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent e, CUstream s) {
	CALL_ON(s);
	RULE(!e->destroyed && e->context == s->context, "the event is destroyed, or of another GPU");
	e->recorded++, e->stream = s;
	return enqueue(s, (op){RECORD, .event = e});
}

CUresult cuEventQuery(CUevent e) {
	CALL;
	RULE(!e->destroyed, "the event is destroyed");
	TRY(need_context_of(e->context));
	TRY(unsafe_call());
	return e->passed < e->recorded ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream s, CUevent e, unsigned flags) {
	CALL_ON(s);
	RULE(!e->destroyed && e->recorded && !flags, "the event is destroyed, or holds nothing to wait for");
	return enqueue(s, (op){WAIT, .dst = (uintptr_t)&e->passed, .value = e->recorded});
}

CUresult cuEventSynchronize(CUevent e) {
	CALL_IN_CONTEXT;
	TRY(unsafe_call());
	if (e->stream) flush(e->stream);
	for (long last = e->recorded; e->passed < last && !e->context->fault;) pthread_cond_wait(&progressed, &lock);
	return e->context->fault;
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* out, CUevent from, CUevent to) {
	CALL_IN_CONTEXT;
	TRY(unsafe_call());
	if (!from->recorded || !to->recorded || (from->flags | to->flags) & CU_EVENT_DISABLE_TIMING) return CUDA_ERROR_INVALID_HANDLE;
	if (from->passed < from->recorded || to->passed < to->recorded) return CUDA_ERROR_NOT_READY;
	*out = to->milliseconds - from->milliseconds;
	return CUDA_SUCCESS;
}
