// Package profile keeps the call stacks at which objects were allocated, and what is known of each.
//
// Methods need the collector's lock.
package profile

import "tansu/internal/sys"

// A Site is a call stack. Sites are numbered from 1, and each extends an earlier one outwards by a frame.
type Site uint32

// A Frame is a return address, and where it lies on the stack. It mirrors struct tansu_frame.
type Frame struct{ Return, Place sys.Addr }

// A Node is the outermost frame of a Site.
type Node struct {
	Return sys.Addr
	Inner  Site
	// toNext is how far above this return address the next lay, when the stack was last unwound.
	toNext uint32
}

// These take the place of a distance.
const (
	unknown   = 0
	outermost = 1
)

// Sites is a trie of call stacks.
type Sites struct{ nodes sys.Table[Node] }

func keyOf(inner Site, address sys.Addr) sys.Addr {
	return sys.Addr(sys.Mix(uint64(address)) + uint64(inner)*0x9e3779b97f4a7c15)
}

// Nodes views the sites, in order.
func (s *Sites) Nodes() []sys.Entry[Node] { return s.nodes.Entries() }

func (s *Sites) find(inner Site, address sys.Addr) (Site, *Node) {
	if index := s.nodes.IndexOf(keyOf(inner, address)); index >= 0 {
		return Site(index + 1), &s.Nodes()[index].Value
	}
	return 0, nil
}

// Recognise returns the site of the stack whose innermost return address lies at place, if it has been
// added before, or else 0. It steps by the frame sizes seen then, which is far quicker than unwinding.
func (s *Sites) Recognise(place sys.Addr, stack sys.Range) Site {
	for site := Site(0); stack.Has(place); {
		found, node := s.find(site, place.Load())
		if found == 0 || node.toNext == unknown {
			break
		}
		if node.toNext == outermost {
			return found
		}
		site, place = found, place.Plus(sys.Size(node.toNext))
	}
	return 0
}

// Add returns the site of a stack, or of as much of it as there was memory for.
func (s *Sites) Add(frames []Frame) (site Site) {
	for i, frame := range frames {
		found, node := s.find(site, frame.Return)
		if found == 0 {
			if !s.nodes.Add(keyOf(site, frame.Return), Node{Return: frame.Return, Inner: site}) {
				break
			}
			found, node = s.find(site, frame.Return)
		}
		if site, node.toNext = found, outermost; i+1 < len(frames) {
			if node.toNext = unknown; frames[i+1].Place-frame.Place < 1<<31 {
				node.toNext = uint32(frames[i+1].Place - frame.Place)
			}
		}
	}
	return site
}
