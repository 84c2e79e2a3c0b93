package doctor

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"
)

type files map[string]string

func fake(t *testing.T, contents files) machine {
	t.Helper()
	tree, root := fstest.MapFS{}, t.TempDir()
	for path, text := range contents {
		tree[path[1:]] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	if err := os.CopyFS(root, tree); err != nil {
		t.Fatal(err)
	}
	return machine{root}
}

// expect takes parts of the state and the advice. Empty advice means that there must be none.
func expect(t *testing.T, got finding, state, advice string) {
	t.Helper()
	if !strings.Contains(got.state, state) || !strings.Contains(got.advice, advice) || advice == "" && got.advice != "" {
		t.Errorf("got %q, want %q and %q", got, state, advice)
	}
}

func TestTheTightestAncestorLimitsVersion2(t *testing.T) {
	m := fake(t, files{
		"/proc/meminfo":        "MemTotal:  8388608 kB",
		"/proc/self/cgroup":    "0::/pod/app",
		"/proc/self/mountinfo": `30 1 0:26 / /c\040g rw shared:4 - cgroup2 cgroup2 rw`,

		"/c g/pod/cpu.max":         "150000 100000",
		"/c g/pod/memory.max":      "536870912",
		"/c g/pod/app/cpu.max":     "max 100000",
		"/c g/pod/app/memory.max":  "1073741824",
		"/c g/pod/app/memory.high": "max",
		"/c g/other/memory.max":    "4096",
	})
	expect(t, m.cores(8), "8, with a CPU quota of 1.5 (/c g/pod/cpu.max)", "covers: 2")
	expect(t, m.cores(1), "1", "own threads")
	expect(t, m.memory(unix.RLIM_INFINITY), "8.0 GB, limited to 512 MB (/c g/pod/memory.max)", "--memory")
}

func TestAContainerSeesOnlyItsPartOfVersion1(t *testing.T) {
	tree := files{
		"/proc/self/cgroup": "5:cpuset:/\n4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n0::/",
		"/proc/self/mountinfo": "1 0 0:1 /docker/a /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct\n" +
			"2 0 0:2 /docker/a /cg/memory ro - cgroup cgroup rw,memory\n" +
			"3 0 0:2 /docker/b /neighbour ro - cgroup cgroup rw,memory",

		"/cg/cpu/cpu.cfs_quota_us":         "25000",
		"/cg/cpu/cpu.cfs_period_us":        "50000",
		"/cg/memory/memory.limit_in_bytes": "2147483648",
		"/neighbour/memory.limit_in_bytes": "4096",
	}
	expect(t, fake(t, tree).cores(4), "quota of 0.5", "covers: 1")
	expect(t, fake(t, tree).memory(3<<30), "2.0 GB (/cg/memory/memory.limit_in_bytes), address space limited to 3.0 GB", "ulimit -v")

	tree["/cg/cpu/cpu.cfs_quota_us"] = "-1"
	tree["/cg/memory/memory.limit_in_bytes"] = "9223372036854771712"
	expect(t, fake(t, tree).cores(4), "4", "")
	expect(t, fake(t, tree).memory(unix.RLIM_INFINITY), "no limit", "")
}

func TestNeitherProcNorSys(t *testing.T) {
	expect(t, fake(t, nil).cores(2), "2", "")
	expect(t, fake(t, nil).memory(unix.RLIM_INFINITY), "no limit found", "")
	expect(t, fake(t, nil).hugePages(), "unknown", "not mounted")
}

func TestHugePages(t *testing.T) {
	const all, sized = hugePageSettings + "/enabled", hugePageSettings + "/hugepages-2048kB/enabled"
	const on, off = "always [madvise] never", "always madvise [never]"
	expect(t, fake(t, files{all: on}).hugePages(), "yes (madvise)", "")
	expect(t, fake(t, files{all: off, sized: "always [inherit] never"}).hugePages(), "no:", ">"+all)
	expect(t, fake(t, files{all: on, sized: off}).hugePages(), "no:", ">"+sized)
	expect(t, fake(t, files{all: on, "/proc/self/status": "THP_enabled:\t0"}).hugePages(), "no:", "PR_SET_THP_DISABLE")
}
