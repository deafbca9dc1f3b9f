package sweep

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/cuda"
	"github.com/gengap/gengap/internal/fault"
)

// Local says how to do a plan on this machine.
type Local struct {
	// Jobs is how many runs are done in parallel. By default it is 1, or the number of GPUs that runs are spread over.
	Jobs int
	// Executable is a program that serves as WorkerCommand says. Without one, the jobs are goroutines.
	Executable string
	Program    Program // for those goroutines
	// GPUs lists the devices to spread runs over; by default those of cuda.Devices.
	GPUs func() ([]gengap.Device, error)
	// Watch is told how the sweep goes, by one goroutine at a time.
	Watch func(Event)
}

// An Event reports a sweep's progress.
type Event struct {
	Done, Total int     // of the runs that had something missing
	Fraction    float64 // of the work that is done, including parts of the runs under way
	// Left is the time that remains, if the other runs take as long as those so far. It is 0 while that is not known.
	Left time.Duration
	// Ended is the row of a run that has just ended, with its Task.
	Ended *Run
	Task  Task
	// Output is a line that a worker has printed.
	Output string
}

// A slot is the threads and the GPU that one job gets.
type slot struct {
	threads int
	gpu     gengap.Device
}

const mostThreads = 8

// slots divides cores and GPUs among the jobs.
func (l Local) slots(tasks []Task, cores int) ([]slot, error) {
	if l.Jobs < 0 {
		return nil, fault.Inputf("the number of jobs cannot be %d", l.Jobs)
	}
	var gpus []gengap.Device
	if slices.ContainsFunc(tasks, func(t Task) bool { return t.gpus() > 0 }) {
		list := l.GPUs
		if list == nil {
			list = visibleGPUs
		}
		var err error
		if gpus, err = list(); err != nil {
			return nil, err
		}
	}
	for _, t := range tasks {
		if !asksForAnyGPU(t.device) && t.gpus() > len(gpus) {
			return nil, fault.Inputf("there is no device %s: GPUs count from 0, and the last visible one is %d", t.device, len(gpus)-1)
		}
	}
	if !slices.ContainsFunc(tasks, func(t Task) bool { return asksForAnyGPU(t.device) }) {
		gpus = nil
	}
	slots := make([]slot, min(cmp.Or(l.Jobs, len(gpus), 1), len(tasks)))
	for i := range slots {
		slots[i].threads = min(max(cores/len(slots), 1), mostThreads)
		if len(gpus) > 0 {
			slots[i].gpu = gpus[i%len(gpus)]
		}
	}
	return slots, nil
}

func visibleGPUs() (gpus []gengap.Device, err error) {
	found, err := cuda.Devices()
	for _, gpu := range found {
		gpus = append(gpus, gpu)
	}
	return gpus, err
}

// Run begins the plan, does its missing runs, and writes results.csv. Once it has begun it returns the
// table, also with an error. Cancelling the context gives each run a checkpoint. No worker outlives the call.
func (p *Plan) Run(ctx context.Context, l Local) (t *Table, err error) {
	slots, err := l.slots(p.Missing, runtime.GOMAXPROCS(0))
	if err != nil {
		return nil, err
	}
	if err := p.CheckInputs(); err != nil {
		return nil, err
	}
	release, err := p.Begin(l.Executable)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, release()) }()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	work := &pool{Plan: p, Local: l, began: time.Now(), parts: map[string]float64{}}
	var jobs sync.WaitGroup
	for _, s := range slots {
		jobs.Go(func() {
			if err := work.serve(ctx, s); err != nil {
				stop(err)
			}
		})
	}
	jobs.Wait()
	if work.done < len(p.Missing) {
		err = context.Cause(ctx)
	}
	t, failure := p.Folder.Collect(context.WithoutCancel(ctx))
	return t, errors.Join(err, failure)
}

// A pool hands a plan's tasks to jobs.
type pool struct {
	*Plan
	Local
	began time.Time

	mu          sync.Mutex
	next, done  int
	parts       map[string]float64 // how much of each run under way is done
	collectFrom time.Time          // before which results.csv is not written again
}

// A runner does one run after another, in this process or in a child.
type runner interface {
	do(ctx context.Context, id string, only *Measuring) (Run, error)
}

func (p *pool) serve(ctx context.Context, s slot) error {
	var task Task
	advance := func(now gengap.Progress) { p.advance(task.ID, now) }
	var worker runner = &Worker{Folder: p.Folder, Program: p.Program, Threads: s.threads, GPU: s.gpu, Progress: advance}
	if p.Executable != "" {
		kept, err := p.Folder.Executable()
		if err != nil {
			return err
		}
		child := &process{folder: p.Folder, executable: kept, original: p.Executable, slot: s, progress: advance, output: p.relay}
		defer child.stop()
		worker = child
	}
	for p.take(&task) && ctx.Err() == nil {
		r, err := worker.do(ctx, task.ID, p.only)
		if err != nil {
			return err
		}
		if p.finish(task, r) {
			p.collect(ctx)
		}
	}
	return nil
}

func (p *pool) take(task *Task) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next == len(p.Missing) {
		return false
	}
	*task = p.Missing[p.next]
	p.next++
	return true
}

// trainingFraction is how much of a run's work its steps count for. The rest is its measures.
const trainingFraction = 0.8

func (p *pool) advance(id string, now gengap.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Phase == "training" && now.Total > 0 {
		p.parts[id] = trainingFraction * float64(now.Done) / float64(now.Total)
	}
	p.tell(Event{})
}

func (p *pool) relay(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tell(Event{Output: line})
}

// finish reports whether results.csv is due to be brought up to date.
func (p *pool) finish(task Task, r Run) (due bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	delete(p.parts, task.ID)
	p.tell(Event{Ended: &r, Task: task})
	return p.done < len(p.Missing) && time.Now().After(p.collectFrom)
}

// collect writes results.csv, and puts off the next writing so that this takes at most a fiftieth
// of one job's time. A failure is left for the last collection to report.
func (p *pool) collect(ctx context.Context) {
	began := time.Now()
	_, _ = p.Folder.Collect(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.collectFrom = time.Now().Add(50 * time.Since(began))
}

// tell completes an event and passes it to Watch. The caller holds the lock.
func (p *pool) tell(e Event) {
	if p.Watch == nil {
		return
	}
	work := float64(p.done)
	for _, part := range p.parts {
		work += part
	}
	e.Done, e.Total = p.done, len(p.Missing)
	e.Fraction = work / float64(e.Total)
	// Until a run has ended, nothing is known of what its measures take.
	if p.done > 0 {
		e.Left = time.Duration(float64(time.Since(p.began)) * (1 - e.Fraction) / e.Fraction)
	}
	p.Watch(e)
}
