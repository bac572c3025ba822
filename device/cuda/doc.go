// Package cuda is the back end for NVIDIA GPUs. It exports nothing: package platform offers its devices as
// "cuda:N". It needs the driver (CUDA 12.0 or later) at run time, and NVRTC only to compile source.
//
// # How a submission becomes hardware work
//
// A stream is a non-blocking CUstream in the device's primary context, so libraries such as cuBLAS share its memory.
//
// Consecutive launches go out as one replay of a CUDA graph (plan.go), whose nodes are patched with the new arguments
// (graph.go, patcher.go). That costs about a quarter of launching them, and about half for a single launch. techniques.go lists the
// files that bring other operations and other streams into such a graph, and that let its nodes overlap.
// A launch that comes alone takes a shorter way to its graph (lone.go). Whatever joins no graph is one call of the driver.
//
// A recorded graph is a CUDA graph with the same edges (recording.go), made by capturing a stream (capture.go).
//
// The timeline is a word of pinned memory (timeline.go). A Signal is cuStreamWriteValue64 to it, so polling calls
// nothing, and a wait for another stream is cuStreamWaitValue64 on that stream's word. A Signal that is made for such
// a wait, or that follows a long copy, records a CUevent instead (eventsignal.go). After a fault the word never
// moves, so Wait also asks the driver.
//
// Collectives are NCCL's, on a communicator that does not block (nccl.go). Exports are the driver's IPC handles (ipc.go).
//
// # Contexts
//
// Goroutines change threads, and CUDA keeps its current context per thread. Calls that need one push and pop it on
// a locked thread. From CUDA 13 on, the calls on a stream need none. Whatever might disturb another library's stream
// capture is called in the relaxed capture mode (context.go).
//
// # Locks
//
// A group's mu comes first, then a turn's, then those of the group before it, and then a stream's mu. Under that, one of these
// may be taken, and no other lock under that:
//
//   - eventSignals.mu, of the same stream or of one that it waits for;
//   - output.mu, of the same stream;
//   - the mu of a sharedGraph that it replays;
//   - the device's clock.mu, progressPool.mu or pollers.mu.
//
// No lock is waited for under device.mu, sharing.mu or carrierPool.mu, and no goroutine holds the mu of two streams.
package cuda
