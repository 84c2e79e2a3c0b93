package sys_test

import (
	"hash/crc32"
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/sys"
)

func TestCRC32CAgreesWithGos(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sum, data := rapid.Uint32().Draw(t, "sum"), rapid.SliceOf(rapid.Byte()).Draw(t, "data")
		if got, want := sys.CRC32C(sum, data), crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data); got != want {
			t.Fatalf("got %#x, want %#x", got, want)
		}
	})
}
