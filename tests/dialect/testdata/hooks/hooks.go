// Package hooks is laid over internal. No entry point names its closure, whose address is only stored.
package hooks

var (
	Text   string
	Double = func() { Text += Text }
	Length = len(Text) * 2
)
