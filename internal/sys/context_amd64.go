package sys

// RedZone is how far below its stack pointer a function may keep data.
const RedZone Size = 128

// A SignalContext is the start of the ucontext_t that the kernel pushes for a handler.
// The vector registers lie above it, in the same frame.
type SignalContext struct {
	_      [2]uint64
	Stack  SignalStack
	_      [15]Addr
	SP, PC Addr
}
