package live

import (
	"slices"
	"testing"

	"tansu/tests/internal/ctest"
)

func TestEveryCommandHasAManualPage(t *testing.T) {
	t.Parallel()
	prefix := t.TempDir()
	succeeds(t, run(t, "make", "-s", "-C", ctest.Path(), "--old-file=all", "install", "PREFIX="+prefix))
	pages := []string{"tansu.1"}
	for _, command := range found(`(?m)^  ([a-z]+)  +[A-Z]`, succeeds(t, tansu(t, "--help")).Stdout) {
		if !slices.Contains([]string{"help", "completion"}, command) {
			pages = append(pages, "tansu-"+command+".1")
		}
	}
	holdsOnly(t, prefix+"/share/man/man1", pages...)
}
