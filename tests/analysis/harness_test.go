// Package analysis_test takes snapshots of real programs, and reads them with the tansu command.
package analysis_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

// A folder is where one test's shell scripts run. They find the sources in $DATA.
type folder struct {
	*testing.T
	path string
}

// newFolder makes the test parallel, and skips it if a tool is missing.
func newFolder(t *testing.T, tools ...string) folder {
	t.Helper()
	t.Parallel()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
	}
	// These make go test's cache depend on what the scripts use.
	ctest.Tansu.Library(t)
	if _, err := os.Stat(ctest.Path("build", "bin", "tansu")); err != nil {
		t.Fatal(err)
	}
	if _, err := os.ReadDir("testdata"); err != nil {
		t.Fatal(err)
	}
	return folder{t, t.TempDir()}
}

// compile is followed by a source file and flags.
const compile = `compile() { cc -O2 -g -Wall -Wextra -Werror -D_GNU_SOURCE -DGC_THREADS "$@" $(pkg-config --cflags --libs tansu); }; compile `

func (f folder) try(script string) ctest.Result {
	f.Helper()
	return ctest.Default.Run(f.T, ctest.Command{
		Args: []string{"sh", "-ec", `cd "$HOME"; PATH="$BUILD/bin:$PATH"; ` + script},
		Env: []string{
			"HOME=" + f.path, "BUILD=" + ctest.Path("build"), "DATA=" + ctest.Path("tests", "analysis", "testdata"),
			"PKG_CONFIG_PATH=" + ctest.Path("build", "lib", "pkgconfig"),
		},
	})
}

func (f folder) run(script string) string {
	f.Helper()
	result := f.try(script)
	if result.Err != nil {
		f.Fatalf("%s: %v", script, result)
	}
	return result.Stdout
}

// shows checks that a script prints some phrases in order, however they are spaced.
func (f folder) shows(script string, phrases ...string) {
	f.Helper()
	output := f.run(script)
	rest := strings.Join(strings.Fields(output), " ")
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			f.Fatalf("%s does not show %q in its place:\n%s", script, phrase, output)
		}
	}
}

// A row is one of any table.
type row struct {
	Name, Example, Address, Root     string
	Retained, Shared, Bytes, Objects int64
	Groups                           []row
}

// A report has the fields that tests use of any command's JSON.
type report struct {
	Roots, Groups, Holders []row
	Live                   int64
	Memory                 map[string]int64
	Doubtful               bool
	Path                   struct {
		Root  string
		Steps []row
	}
}

func (f folder) ask(arguments string) (answer report) {
	f.Helper()
	if err := json.Unmarshal([]byte(f.run("tansu "+arguments+" --json")), &answer); err != nil {
		f.Fatal(err)
	}
	return answer
}
