package override

import (
	"sync"
	"time"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

func sleep(d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-machine.Interruption():
		machine.Stop()
	}
}

func lock(m *sync.Mutex) {
	if !m.TryLock() {
		await(m.Lock, m.Unlock)
	}
}

func lockToWrite(m *sync.RWMutex) {
	if !m.TryLock() {
		await(m.Lock, m.Unlock)
	}
}

func lockToRead(m *sync.RWMutex) {
	if !m.TryRLock() {
		await(m.RLock, m.RUnlock)
	}
}

// unlock survives what running a cell twice easily does, and Go finds fatal.
func unlock(m *sync.Mutex) {
	wasUnlocked := m.TryLock()
	m.Unlock()
	if wasUnlocked {
		machine.Fail(&machine.Failure{Kind: machine.Fatal, Message: "sync: unlock of unlocked mutex"})
	}
}

// await calls wait so that an interrupt ends it. If wait returns after that,
// undo gives back what it took.
func await(wait, undo func()) {
	interrupted := machine.Interruption()
	if interrupted == nil {
		wait()
		return
	}
	done := make(chan any)
	go func() {
		defer func() {
			select {
			case done <- recover():
			case <-interrupted:
				undo()
			}
		}()
		wait()
	}()
	select {
	case p := <-done:
		if p != nil {
			panic(p)
		}
	case <-interrupted:
		machine.Stop()
	}
}
