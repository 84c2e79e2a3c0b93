package limits

import "tansu/internal/sys"

// A Path is a file's name. One that is too long is cut short, and then names no file of a cgroup.
type Path struct {
	length int
	bytes  [1024]byte
}

// String views the path. A zero byte follows it.
func (p *Path) String() string {
	p.bytes[p.length] = 0
	return sys.Text(p.bytes[:p.length])
}

func (p *Path) add(text string) *Path {
	p.length += copy(p.bytes[p.length:len(p.bytes)-1], text)
	return p
}

// addEscaped reads the octal escapes of the kernel's list of mounts.
func (p *Path) addEscaped(text string) *Path {
	for text != "" && p.length < len(p.bytes)-1 {
		b, length := text[0], 1
		if b == '\\' && len(text) >= 4 {
			b, length = (text[1]-'0')<<6|(text[2]-'0')<<3|(text[3]-'0'), 4
		}
		p.bytes[p.length], text = b, text[length:]
		p.length++
	}
	return p
}
