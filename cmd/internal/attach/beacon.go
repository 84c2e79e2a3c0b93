package attach

import (
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"tansu/internal/snapshot/format"
)

// A target is one heap of a running process.
type target struct {
	process taskID
	// witness is a living thread. The first may have exited, and then has no memory to read.
	witness  taskID
	mappings []mapping
	beacon   format.Beacon
	beaconAt address
}

func findTarget(id taskID, choice Choice) (*target, error) {
	status, err := id.fields("status")
	if err != nil {
		return nil, err
	}
	t := &target{process: taskID(status.number("Tgid"))}
	threads, err := t.process.threads()
	if err != nil {
		return nil, err
	}
	living := slices.IndexFunc(threads, func(thread taskID) bool { return !thread.hasEnded() })
	if living < 0 {
		return nil, unix.ESRCH
	}
	t.witness = threads[living]
	if t.mappings, err = t.witness.mappings(); err != nil {
		return nil, err
	}
	if isKernelThread := status["VmSize"] == "" && status.number("PPid") <= 2; len(t.mappings) == 0 && !isKernelThread {
		return nil, badMoment("was exiting")
	}
	return t, t.findBeacon(choice)
}

func (t *target) findBeacon(choice Choice) error {
	hasCollected := false
	for _, m := range t.mappings {
		if m.start < format.BeaconsStart || m.start >= format.BeaconsEnd || m.permissions[0] != 'r' || strings.HasPrefix(m.name, "/") {
			continue
		}
		beacon, err := peek[format.Beacon](t.witness, m.start)
		switch {
		case err != nil && !errors.Is(err, unix.EFAULT):
			return err
		case beacon.Magic != format.BeaconMagic:
		case beacon.Protocol != format.Protocol:
			return refuse("uses another release of Tansu (protocol %d, not %d): use the tansu command that came with it",
				beacon.Protocol, format.Protocol)
		case beacon.Heap != format.Collected || choice == PreferCollected:
			if t.beaconAt == 0 || beacon.Heap == format.Collected {
				t.beacon, t.beaconAt = beacon, m.start
			}
		default:
			hasCollected = true
		}
	}
	switch {
	case t.beaconAt != 0:
		return nil
	case hasCollected:
		return refusal(`uses Tansu, but not for malloc: start it with "tansu run --malloc=report"`)
	case slices.ContainsFunc(t.mappings, func(m mapping) bool { return strings.Contains(m.name, "/tansu/libgc.so") }):
		return refusal("does not use Tansu yet: it has loaded the library, but allocated nothing from it")
	}
	return refusal(`does not use Tansu: start it with "tansu run"`)
}

func (t *target) isCollecting() bool {
	lock, _ := peek[uint32](t.witness, t.beacon.Lock)
	return lock != 0
}

// awaitRest waits a little for the collector to finish what it is doing, so as not to stop the process in vain.
func (t *target) awaitRest() {
	for deadline := time.Now().Add(time.Second); t.isCollecting() && time.Now().Before(deadline); {
		time.Sleep(pollInterval)
	}
}

// whileStopped calls act with every thread stopped, if the beacon is still there.
func (t *target) whileStopped(act func(*world) error) error {
	stopped := &world{target: t}
	defer stopped.release()
	err := stopped.stop()
	if len(stopped.threads) > 0 {
		t.witness = stopped.threads[0].id
		beacon, _ := peek[format.Beacon](t.witness, t.beaconAt)
		stopped.hasBeacon = beacon == t.beacon
	}
	switch {
	case err != nil:
		return err
	case !stopped.hasBeacon:
		return badMoment("was starting another program")
	}
	return act(stopped)
}
