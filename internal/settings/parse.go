// Package settings reads the values of environment variables.
package settings

import (
	"math"
	"math/bits"

	"tansu/internal/sys"
)

func trimSpace(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	for text != "" && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	return text
}

// readDigits reads a decimal number. Its length is 0 if there is none, or it is too large.
func readDigits(text string) (value uint64, length int) {
	for ; length < len(text) && '0' <= text[length] && text[length] <= '9'; length++ {
		if value > math.MaxInt64/10-1 {
			return 0, 0
		}
		value = value*10 + uint64(text[length]-'0')
	}
	return value, length
}

// ParseCount reads a whole number that is not negative.
func ParseCount(text string) (int, bool) {
	text = trimSpace(text)
	value, length := readDigits(text)
	return int(value), length > 0 && length == len(text)
}

// ParseSize reads a size such as 65536, 512m, 2G, 64 MB or 1.5GiB. All units are powers of 1024.
func ParseSize(text string) (sys.Size, bool) {
	text = trimSpace(text)
	whole, wholeLength := readDigits(text)
	text = text[wholeLength:]
	fraction, fractionLength := uint64(0), 0
	if text != "" && text[0] == '.' {
		fraction, fractionLength = readDigits(text[1:])
		text = text[1+fractionLength:]
	}
	unit, ok := parseUnit(trimSpace(text))
	const mostDecimals = 18
	if !ok || wholeLength+fractionLength == 0 || fractionLength > mostDecimals || whole >= math.MaxInt64/unit {
		return 0, false
	}
	denominator := uint64(1)
	for range fractionLength {
		denominator *= 10
	}
	high, low := bits.Mul64(fraction, unit)
	part, _ := bits.Div64(high, low, denominator)
	return sys.Size(whole*unit + part), true
}

func parseUnit(text string) (unit uint64, ok bool) {
	const lowerCase, prefixes = 0x20, "kmgt"
	skip := func(letter byte) bool {
		found := text != "" && text[0]|lowerCase == letter
		if found {
			text = text[1:]
		}
		return found
	}
	unit = 1
	for i := range len(prefixes) {
		if skip(prefixes[i]) {
			unit <<= 10 * (i + 1)
			skip('i')
			break
		}
	}
	skip('b')
	return unit, text == ""
}
