// This file is laid over libgc. Each function breaks the dialect in one way.
package main

import (
	"strings"
	"syscall"

	"tansu/internal/hooks"
)

var planted struct {
	bytes   []byte
	squares map[int]int
	number  int
	err     error
	toBytes func(string) ([]byte, error)
}

// The linker would drop functions that nothing uses.
func init() {
	for _, violate := range plantedViolations {
		violate(hooks.Length)
	}
	hooks.Double()
}

var plantedViolations = []func(int){
	plantedAllocation, plantedMap, plantedFloat, plantedPageSize, plantedCall, plantedItab, plantedFunctionValue,
}

func plantedAllocation(n int) { planted.bytes = make([]byte, n) }

func plantedMap(n int) { planted.squares[n] = n * n }

func plantedFloat(n int) { planted.number = int(float64(n) * 1.1) }

func plantedPageSize(int) { planted.number = syscall.Getpagesize() }

func plantedCall(n int) { planted.number = len(strings.Repeat("ab", n)) }

func plantedItab(int) { planted.err = syscall.EINVAL }

func plantedFunctionValue(int) { planted.toBytes = syscall.ByteSliceFromString }
