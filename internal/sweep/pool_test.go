package sweep

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/cuda"
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
)

func TestCoresAndGPUsAreDivided(t *testing.T) {
	gpus := func() ([]gengap.Device, error) { return []gengap.Device{cuda.Device{}, cuda.Device{Index: 1}}, nil }
	for _, c := range []struct {
		device            string
		jobs, runs, cores int
		want              string
	}{
		{"cpu", 0, 9, 2, "2 <nil>;"}, {"cpu", 2, 9, 2, "1 <nil>;1 <nil>;"}, {"cpu", 3, 9, 2, "1 <nil>;1 <nil>;1 <nil>;"},
		{"cpu", 4, 1, 64, "8 <nil>;"}, {"cpu", 2, 0, 2, ""},
		{"cuda", 0, 9, 8, "4 cuda;4 cuda:1;"}, {"cuda:tf32", 3, 9, 8, "2 cuda;2 cuda:1;2 cuda;"},
		{"cuda:1,tf32", 0, 9, 8, "8 <nil>;"}, {"cuda:2", 0, 9, 8, "refused"},
	} {
		tasks := make([]Task, c.runs)
		for i := range tasks {
			tasks[i].device = c.device
		}
		slots, err := Local{Jobs: c.jobs, GPUs: gpus}.slots(tasks, c.cores)
		got := ""
		for _, s := range slots {
			got += fmt.Sprintf("%d %v;", s.threads, s.gpu)
		}
		if err != nil {
			got = "refused"
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAGPUThatIsNamedIsKept(t *testing.T) {
	for name, c := range map[string]struct{ asked, want gengap.Device }{
		"cpu": {}, "cuda": {cuda.Device{}, cuda.Device{Index: 3}}, "cuda:0": {cuda.Device{}, cuda.Device{}},
		"cuda:tf32": {cuda.Device{TF32: true}, cuda.Device{Index: 3, TF32: true}},
	} {
		a := &attempt{Worker: &Worker{GPU: cuda.Device{Index: 3}}, trial: &trial{config: gengap.Config{Device: c.asked}}, device: name}
		if got := a.adjust(gengap.Config{}).Device; got != c.want {
			t.Errorf("%s runs on %v", name, got)
		}
	}
}

// A standIn is a GPU that computes on the CPU. Its first run waits until every other has one too.
type standIn struct {
	cpu.Device
	runs  atomic.Int32
	begun *sync.WaitGroup
}

func (s *standIn) Open(threads int) (backend.Backend[float32], error) {
	if s.runs.Add(1) == 1 {
		s.begun.Done()
		s.begun.Wait()
	}
	return s.Device.Open(threads)
}

func TestRunsAreSpreadOverGPUs(t *testing.T) {
	const text = "measure = 'step_length:window=5'\nseeds = 7\n"
	p := plan(t, folder(t), text+"device = 'cuda'")
	none := errors.New("no GPU")
	if _, err := p.Run(t.Context(), Local{GPUs: func() ([]gengap.Device, error) { return nil, none }}); !errors.Is(err, none) || p.Folder.Exists() {
		t.Errorf("without a GPU, got %v", err)
	}
	var begun sync.WaitGroup
	begun.Add(3)
	a, b, c := &standIn{begun: &begun}, &standIn{begun: &begun}, &standIn{begun: &begun}
	if _, err := p.Run(t.Context(), Local{GPUs: func() ([]gengap.Device, error) { return []gengap.Device{a, b, c}, nil }}); err != nil {
		t.Fatal(err)
	}
	if total := a.runs.Load() + b.runs.Load() + c.runs.Load(); total != 7 {
		t.Errorf("the GPUs took %d runs", total)
	}
	wantAsFresh(t, p.Folder, text)
}
