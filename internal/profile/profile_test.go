package profile_test

import (
	"math"
	"testing"

	"tansu/internal/profile"
	"tansu/internal/sys"
)

// Two sites take turns in one bin, whose refills always begin with the first site's object.
func TestSamplesFollowNoRhythm(t *testing.T) {
	for _, size := range []sys.Size{16, 48, 4096} {
		const total, bin = 8 * sys.GiB, 8
		var p profile.Profile
		var credited [2]sys.Size
		refill := 16 * sys.KiB / (2 * size) * (2 * size)
		for allocated := sys.Size(0); allocated < total; {
			turn := allocated / size % 2
			credited[turn] += p.TakeOwed(bin)
			switch before, weight := p.Advance(refill, size); {
			case before == 0:
				credited[turn] += weight
				allocated += refill
			case weight != 0:
				p.Owe(bin, weight)
				fallthrough
			default:
				allocated += before
			}
		}
		for _, got := range credited {
			if math.Abs(float64(got)/float64(total/2)-1) > 0.06 {
				t.Errorf("objects of %d bytes: a site has %d of %d", size, got, total/2)
			}
		}
	}
}

func TestStacksAreRecognisedByTheirFrames(t *testing.T) {
	var sites profile.Sites
	memory := sys.New[[16]sys.Addr]()
	stack := sys.AddrOf(memory).Span(sys.SizeOf[[16]sys.Addr]())
	push := func(returns map[int]sys.Addr) (frames []profile.Frame) {
		for i := range memory {
			if memory[i] = returns[i]; memory[i] != 0 {
				frames = append(frames, profile.Frame{Return: memory[i], Place: sys.AddrOf(&memory[i])})
			}
		}
		return frames
	}
	seen := map[profile.Site]map[int]sys.Addr{}
	for _, returns := range []map[int]sys.Addr{{0: 100, 3: 200, 8: 300}, {0: 100, 3: 200, 8: 301}, {0: 100, 3: 201, 5: 300}} {
		frames := push(returns)
		if site := sites.Recognise(stack.Start, stack); site != 0 {
			t.Errorf("the new stack %v was taken for site %d", returns, site)
		}
		seen[sites.Add(frames)] = returns
	}
	if len(seen) != 3 {
		t.Errorf("the stacks have the sites %v", seen)
	}
	for site, returns := range seen {
		push(returns)
		if got, cut := sites.Recognise(stack.Start, stack), sites.Recognise(stack.Start, stack.Start.Span(32)); got != site || cut != 0 {
			t.Errorf("site %d was taken for %d, and for %d on a shorter stack", site, got, cut)
		}
	}
}
