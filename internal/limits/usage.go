package limits

import (
	"strings"

	"tansu/internal/sys"
)

// Usage is zero if procfs cannot be read. It leaves out cached files, which the kernel can drop.
type Usage struct {
	AddressSpace, Own sys.Size
	// Shared is for all that the Soft bound applies to, and no less than Own.
	Shared sys.Size
}

// Usage measures the memory in use now.
func (r *Reader) Usage() (u Usage) {
	r.eachLine("/proc/self/statm", func(line string) {
		pages := func(index int) sys.Size { return sys.Size(number(field(line, index))) * sys.PageSize }
		u.AddressSpace, u.Own = pages(0), pages(1).Less(pages(2))
	})
	if u.Shared = u.Own; r.Soft.Amount == 0 {
		return u
	}
	r.path = r.Soft.File
	r.path.length = strings.LastIndexByte(r.path.String(), '/') + 1
	var group sys.Size
	sys.EachLine(r.path.add("memory.stat").String(), r.text[:], func(line []byte) {
		if name, value := cut(sys.Text(line), ' '); name == "anon" || name == "total_rss" {
			group = sys.Size(number(value))
		}
	})
	u.Shared = max(u.Own, group)
	return u
}

// HasSwap reports whether the machine has any.
func (r *Reader) HasSwap() (has bool) {
	r.eachLine("/proc/swaps", func(line string) { has = has || strings.HasPrefix(line, "/") })
	return has
}
