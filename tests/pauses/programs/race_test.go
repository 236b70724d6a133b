// The race of race.c.
package race

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

var isReady, value atomic.Int32

//go:noinline
func fill() {
	value.Store(42) // the window
}

func TestValue(t *testing.T) {
	go func() {
		isReady.Store(1)
		fill()
	}()
	for isReady.Load() == 0 {
		runtime.Gosched()
	}
	for tries := 0; value.Load() == 0; tries++ {
		if tries == 4 {
			t.Fatal("FAIL: the value is missing")
		}
		time.Sleep(500 * time.Microsecond)
	}
}
