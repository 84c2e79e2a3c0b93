package settings_test

import (
	"fmt"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/settings"
	"tansu/internal/sys"
)

func TestSizesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]sys.Size{
		"0": 0, "65536": 65536, "007": 7, "100b": 100, "100 B": 100,
		"64k": 64 << 10, "64K": 64 << 10, "64kB": 64 << 10, "64KiB": 64 << 10,
		"512m": 512 << 20, "64 MB": 64 << 20, "512Mi": 512 << 20, " \t8M\t ": 8 << 20,
		"2G": 2 << 30, "1.5GiB": 3 << 29, ".5g": 1 << 29, "2.g": 2 << 30, "0.001k": 1, "4T": 4 << 40,
	} {
		if got, ok := settings.ParseSize(text); !ok || got != want {
			t.Errorf("ParseSize(%q) = %d, %v; want %d", text, got, ok, want)
		}
	}
}

func TestBadSizes(t *testing.T) {
	for _, text := range []string{
		"", " ", ".", "M", ".M", "-1", "-1M", "lots", "12x", "1MM", "1Mbb", "1ib", "1 2", "1M 2", "1.2.3", "1,5G", "1e9", "0x10",
		"18446744073709551616", "99999999999999999999999k", "16777216T", "8388608T", "0.00000000000000000000001",
	} {
		if got, ok := settings.ParseSize(text); ok {
			t.Errorf("ParseSize(%q) = %d", text, got)
		}
	}
}

func TestSizesAreExactOrRefusedAsTooLarge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := fmt.Sprint(rapid.Uint64().Draw(t, "whole")) + rapid.StringMatching(`(\.[0-9]{1,15})?`).Draw(t, "fraction")
		power := rapid.IntRange(0, 4).Draw(t, "power")
		exact, _ := new(big.Rat).SetString(number)
		want := new(big.Int).Lsh(exact.Num(), uint(10*power))
		want.Quo(want, exact.Denom())

		text := number + []string{"", "k", " MB", "GiB", "t"}[power]
		got, ok := settings.ParseSize(text)
		if ok && (!want.IsUint64() || want.Uint64() != uint64(got)) || !ok && want.BitLen() <= 62 {
			t.Fatalf("ParseSize(%q) = %d, %v; want %v", text, got, ok, want)
		}
	})
}

func TestCounts(t *testing.T) {
	for text, want := range map[string]int{"0": 0, "4": 4, " 16 ": 16, "010": 10} {
		if got, ok := settings.ParseCount(text); !ok || got != want {
			t.Errorf("ParseCount(%q) = %d, %v; want %d", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "-1", "two", "4k", "1.5", "1 2", "9223372036854775808", "18446744073709551617"} {
		if got, ok := settings.ParseCount(text); ok {
			t.Errorf("ParseCount(%q) = %d", text, got)
		}
	}
}
