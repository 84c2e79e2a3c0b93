package sys_test

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/sys"
)

func TestVecAgreesWithSlice(t *testing.T) {
	type item [3]int // no power of two in size
	rapid.Check(t, func(t *rapid.T) {
		var vec sys.Vec[item]
		var want []item
		defer vec.Release()
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				for i := range rapid.IntRange(1, 300).Draw(t, "count") {
					want = append(want, item{i, len(want), -1})
					vec.Push(want[len(want)-1])
				}
			},
			"pop": func(t *rapid.T) {
				if len(want) == 0 {
					t.Skip()
				}
				if got := vec.Pop(); got != want[len(want)-1] {
					t.Fatalf("popped %v", got)
				}
				want = want[:len(want)-1]
			},
			"reserve": func(t *rapid.T) {
				if extra := rapid.IntRange(0, 20000).Draw(t, "extra"); !vec.Reserve(extra) || cap(vec.Items) < len(want)+extra {
					t.Fatalf("the capacity is %d", cap(vec.Items))
				}
			},
			"clear":   func(*rapid.T) { vec.Clear(); want = nil },
			"release": func(*rapid.T) { vec.Release(); want = nil },
			"": func(t *rapid.T) {
				if vec.Len() != len(want) || !slices.Equal(vec.Items, want) {
					t.Fatalf("got %v, want %v", vec.Items, want)
				}
			},
		})
	})
}

func TestTableAgreesWithMap(t *testing.T) {
	const keyCount = 400
	rapid.Check(t, func(t *rapid.T) {
		var table sys.Table[int]
		defer table.Release()
		want := map[sys.Addr]int{}
		old := map[sys.Addr]bool{} // unchanged since a review
		stride := rapid.SampledFrom([]sys.Addr{1, 8, 48, 4096, 1 << 32}).Draw(t, "stride")
		eachOfSomeKeys := func(do func(t *rapid.T, key sys.Addr, present bool)) func(*rapid.T) {
			return func(t *rapid.T) {
				first := rapid.IntRange(0, keyCount-1).Draw(t, "first")
				for i := range rapid.IntRange(1, keyCount).Draw(t, "count") {
					key := sys.Addr((first+i)%keyCount) * stride
					_, present := want[key]
					do(t, key, present)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": eachOfSomeKeys(func(_ *rapid.T, key sys.Addr, present bool) {
				if !present {
					want[key] = len(want)
					table.Add(key, want[key])
				}
			}),
			"remove": eachOfSomeKeys(func(t *rapid.T, key sys.Addr, present bool) {
				if table.Remove(key) != present {
					t.Fatalf("Remove(%#x) should return %v", key, present)
				}
				delete(want, key)
				delete(old, key)
			}),
			"change": eachOfSomeKeys(func(_ *rapid.T, key sys.Addr, present bool) {
				if present && key%3 == 0 {
					want[key]++
					*table.Change(key)++
					delete(old, key)
				}
			}),
			"review": func(t *rapid.T) {
				divisor := rapid.IntRange(1, 4).Draw(t, "divisor")
				table.Review(true, func(entry *sys.Entry[int]) bool { return entry.Value%divisor == 0 })
				table.EndReview()
				maps.DeleteFunc(want, func(key sys.Addr, value int) bool { return value%divisor != 0 && !old[key] })
				for key := range want {
					old[key] = true
				}
			},
			"retain": func(t *rapid.T) {
				divisor := rapid.IntRange(1, 40).Draw(t, "divisor")
				table.Retain(func(entry *sys.Entry[int]) bool { return entry.Value%divisor == 0 })
				maps.DeleteFunc(want, func(_ sys.Addr, value int) bool { return value%divisor != 0 })
				clear(old)
			},
			"": func(t *rapid.T) {
				listed, found := map[sys.Addr]int{}, map[sys.Addr]int{}
				for _, entry := range table.Entries() {
					listed[entry.Key] = entry.Value
				}
				for i := range sys.Addr(keyCount) {
					if value := table.Find(i * stride); value != nil {
						found[i*stride] = *value
					}
				}
				if table.Len() != len(want) || !maps.Equal(listed, want) || !maps.Equal(found, want) {
					t.Fatalf("listed %v and found %v, want %v", listed, found, want)
				}
			},
		})
	})
}

func TestRangeSetAgreesWithMap(t *testing.T) {
	const limit = 100
	ranges := rapid.Custom(func(t *rapid.T) sys.Range {
		return sys.Addr(rapid.IntRange(0, limit).Draw(t, "start")).Span(sys.Size(rapid.IntRange(1, 30).Draw(t, "size")))
	})
	rapid.Check(t, func(t *rapid.T) {
		var set sys.RangeSet[int]
		defer set.Clear()
		ends := map[sys.Addr]sys.Addr{}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				for _, r := range rapid.SliceOf(ranges).Draw(t, "ranges") {
					set.Add(r)
					ends[r.Start] = max(ends[r.Start], r.End)
				}
			},
			"remove": func(t *rapid.T) {
				if node := set.AtOrBelow(ranges.Draw(t, "near").Start); node != nil {
					delete(ends, node.Start)
					set.Remove(node)
				}
			},
			"removeWithin": func(t *rapid.T) {
				outer := ranges.Draw(t, "outer")
				set.RemoveWithin(outer)
				maps.DeleteFunc(ends, func(start, end sys.Addr) bool { return outer.Start <= start && end <= outer.End })
			},
			"": func(t *rapid.T) { compareRangeSet(t, &set, ends, limit) },
		})
	})
}

func compareRangeSet(t *rapid.T, set *sys.RangeSet[int], ends map[sys.Addr]sys.Addr, limit sys.Addr) {
	var got, want []sys.Range
	for node := range set.All {
		got = append(got, node.Range)
	}
	for _, start := range slices.Sorted(maps.Keys(ends)) {
		want = append(want, sys.Range{Start: start, End: ends[start]})
	}
	if !slices.Equal(got, want) || set.Empty() != (len(want) == 0) {
		t.Fatalf("got %v, want %v", got, want)
	}
	rangeOf := func(node *sys.RangeNode[int]) sys.Range {
		if node == nil {
			return sys.Range{}
		}
		return node.Range
	}
	for a := range limit + 2 {
		var below, above sys.Range
		for _, r := range want {
			if r.Start <= a {
				below = r
			}
			if r.Start >= a && above.Empty() {
				above = r
			}
		}
		if rangeOf(set.AtOrBelow(a)) != below || rangeOf(set.AtOrAbove(a)) != above || set.Covers(a.Span(3)) != (a+3 <= below.End) {
			t.Fatalf("the neighbours of %d should be %v and %v", a, below, above)
		}
	}
}
