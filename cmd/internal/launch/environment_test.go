package launch

import "testing"

func TestAddPreload(t *testing.T) {
	const library = "/p/libgc.so.1"
	for list, want := range map[string]string{
		"":                              library,
		" : ":                           library,
		"libasan.so.8 /x/b.so":          "libasan.so.8:/x/b.so:" + library,
		"a.so:/old/libgc.so.1.5.6:b.so": "a.so:" + library + ":/old/libgc.so.1.5.6:b.so",
		"libgcc_s.so.1":                 "libgcc_s.so.1:" + library,
		"a.so:" + library:               "a.so:" + library,
		aliasName:                       library + ":" + aliasName,
	} {
		if got := addPreload(list, library); got != want {
			t.Errorf("addPreload(%q) = %q, want %q", list, got, want)
		}
	}
}
