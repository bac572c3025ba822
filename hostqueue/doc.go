// Package hostqueue decides when commands run.
//
// In an in-order [Queue] a command waits for its wait list and for everything earlier. In one made with
// [OutOfOrder] it waits only for its list and for earlier barriers. Nothing needs flushing: enqueued work runs.
//
// The goroutine that enqueues submits to the device itself. When short commands arrive back to back, the queue gathers
// them and hands the device whole batches, which it does when a batch is full, when anybody looks at an event, and
// otherwise about 0.1 ms after the last one.
//
// A failed command fails all that depends on it, without running it. In an in-order queue that is every later
// command, until [Queue.Resume].
//
// # How it works
//
// The rest is for readers of the source, which uses these terms:
//
//   - A stream is the back end's in-order queue. It has a timeline, a number that only rises, and each command on
//     it takes the next value, which is its point.
//   - A marker is a signal in a stream that raises the timeline to a point. A command.Marker is always spelled out.
//   - A batch is the commands under one marker. They retire together, once the timeline has reached it.
//   - A submission is one call of the back end's Submit. A batch may take several.
//   - A held command waits on the host for a dependency. A gathered one waits for a fuller batch. A held batch waits
//     in the back end, for other streams' batches.
//   - A burst is a run of Enqueues that come back to back, with nobody looking at an event in between.
//
// A command goes through these phases. The host's route may skip AwaitingEarlier, and a command that fails or has
// no work may retire from any phase.
//
//	NotAdmitted → AwaitingDeps → OnStream → Retired
//	                           → AwaitingEarlier → OnGoroutine → Retired
//	                           → OnGoroutine → OnStream → Retired       (a command.InStream; see lend.go, and lookahead.go for a series)
//
// A launch passes through the files in this order:
//
//  1. backpressure.go makes a caller that is far ahead of the device wait.
//  2. enqueue.go claims the command and its buffers, and appends it to the list in pending.go.
//  3. admission.go lets it start once no earlier command holds it back. Each dependency becomes a wait on the
//     device (streamwait.go), or holds the command on the host.
//  4. place.go lowers it to operations, and gives it a point (timeline.go) on one of the queue's streams
//     (stream.go). The operations join that stream's open batch (batch.go), and marker.go adds the signals.
//     A command that is about to be waited for goes straight to the stream instead (roundtrip.go).
//  5. dispatch.go submits the batch, unless gather.go says that more launches are worth waiting for.
//  6. retire.go ends the command. That is done by whoever first sees the timeline pass its marker: a waiter
//     (wait.go), a later Enqueue, or the stream's watcher (watcher.go).
//
// If no call follows, flusher.go does steps 5 and 6. Host functions and large transfers leave after step 3, and run
// on a goroutine (host.go). share.go lets streams submit together, and crowd.go changes steps 5 and 6 when many goroutines
// wait at once. run.go has [Queue.Run], and requestline.go, ready.go and lineserver.go its way through a crowd.
package hostqueue
