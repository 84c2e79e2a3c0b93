// Package terminal prints tables, JSON and progress, in which text from a program stays text.
package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Text spells out, as Go's escapes, whatever a terminal might obey or not show.
func Text(text string) string {
	var shown strings.Builder
	for len(text) > 0 {
		r, length := utf8.DecodeRuneInString(text)
		if strconv.IsGraphic(r) && r != utf8.RuneError {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.Quote(text[:length]), `"`))
		}
		text = text[length:]
	}
	return shown.String()
}

// Bytes gives a size such as "96 B" or "1.5 MB". Units are powers of 1024.
func Bytes[N ~uint64 | ~int64](size N) string {
	if size < 0 {
		return "-" + Bytes(uint64(-size))
	}
	return strings.Replace(humanize.IBytes(uint64(size)), "i", "", 1)
}

// Count gives a number such as "1,200,000".
func Count[N ~uint64 | ~int64 | ~uint32 | ~int](count N) string { return humanize.Comma(int64(count)) }

// Counted gives "1 block" or "2,000 blocks".
func Counted[N ~uint64 | ~int64 | ~uint32 | ~int](count N, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return Count(count) + " " + noun + "s"
}

// JSON writes a value, indented. It escapes the controls that encoding/json lets through.
func JSON(to io.Writer, value any) error {
	var encoded, shown bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r == '\n' || strconv.IsGraphic(r) {
			shown.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&shown, `\u%04x`, unit)
		}
	}
	_, err := shown.WriteTo(to)
	return err
}
