package limit

import (
	"errors"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/fault"
)

func TestLiveDataCountAgainstACeilingAndGarbageDoesNot(t *testing.T) {
	container := ceiling{1e9, "under the limit of this container or job"}
	held := make([]byte, 600e6)
	err := container.check("the model", 500e6)
	runtime.KeepAlive(held)
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "the model needs about 500 MB of memory") || !strings.HasSuffix(err.Error(), container.source) {
		t.Errorf("beside 600 MB: %v", err)
	}
	if err := container.check("the model", 500e6); err != nil {
		t.Errorf("once those are garbage: %v", err)
	}
	if container.check("the model", math.NaN()) == nil {
		t.Error("a size that is no number fits")
	}
}

func TestTheMachineHasACeiling(t *testing.T) {
	if err := CheckMemory("the model", 1e18); !errors.Is(err, fault.ErrInput) {
		t.Errorf("a billion GB: %v", err)
	}
	if err := CheckMemory("the model", 1e6); err != nil {
		t.Error(err)
	}
}
