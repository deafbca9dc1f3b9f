package gpu

import (
	"cmp"
	"runtime"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
)

type instruction = backend.Instruction[float32]

// A sequence is a program in parts. It is one CUDA graph, unless stock ops divide it into several.
type sequence []backend.Program

func (s sequence) Run() error {
	for _, part := range s {
		if err := part.Run(); err != nil {
			return err
		}
	}
	return nil
}

// Compile implements backend.Backend.
func (b *Backend) Compile(code []instruction) (backend.Program, error) {
	var parts sequence
	for len(code) > 0 {
		n := 0
		for n < len(code) && !isStock(code[n]) {
			n++
		}
		compile := b.capture
		if n == 0 {
			n, compile = 1, b.onHost
		}
		part, err := compile(code[:n])
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
		code = code[n:]
	}
	return parts, nil
}

func isStock(in instruction) bool {
	_, stock := in.Op.(backend.Stock)
	return stock
}

// A graph is a CUDA graph: instructions that the GPU replays from one launch.
type graph struct {
	*script
	lease *lease
	exec  nvidia.GraphExec
}

// graphBytes is the size that the heap counts for a graph, so that dead graphs are collected too.
const graphBytes = 1 << 20

func (b *Backend) capture(code []instruction) (backend.Program, error) {
	s := &script{Backend: b}
	for _, in := range code {
		s.add(in)
		if s.fault != nil {
			return nil, s.fault
		}
	}
	var exec nvidia.GraphExec
	l, err := b.acquire(graphBytes, func() error { return s.record(&exec) }, func() { b.driver.DestroyExec(exec) })
	return graph{s, l, exec}, err
}

// record captures the script's calls as a CUDA graph, without running them.
func (s *script) record(exec *nvidia.GraphExec) error {
	const doing = "recording a graph"
	d := s.driver
	if err := d.Check(d.BeginCapture(s.stream, nvidia.CaptureThreadLocal), doing); err != nil {
		return err
	}
	var recorded nvidia.Graph
	err := s.play()
	ended := d.Check(d.EndCapture(s.stream, &recorded), doing)
	if ended == nil {
		defer d.DestroyGraph(recorded)
	}
	if err = cmp.Or(err, ended); err != nil {
		return err
	}
	return d.Check(d.Instantiate(exec, recorded, 0), doing)
}

func (g graph) Run() error {
	defer runtime.KeepAlive(g)
	return g.do(func() error {
		if err := g.driver.Check(g.driver.LaunchGraph(g.exec, g.stream), "launching a graph"); err != nil {
			return err
		}
		return g.wait()
	})
}

// A hostOp runs one of gorgonia's own ops on the CPU, on copies.
type hostOp struct {
	owner         *Backend
	onGPU, onHost instruction
	program       backend.Program
}

func (b *Backend) onHost(code []instruction) (backend.Program, error) {
	host := cpu.New[float32](1) // With one thread it starts no goroutine, and needs no Close.
	twins := func(buffers []backend.Buffer[float32]) (twins []backend.Buffer[float32]) {
		for _, of := range buffers {
			twin, _ := host.Floats(of.Len())
			twins = append(twins, twin)
		}
		return twins
	}
	d := hostOp{owner: b, onGPU: code[0], onHost: instruction{Op: code[0].Op, In: twins(code[0].In), Out: twins(code[0].Out)}}
	var err error
	d.program, err = host.Compile([]instruction{d.onHost})
	return d, err
}

func (d hostOp) Run() error {
	for i, in := range d.onGPU.In {
		move(d.onHost.In[i], in)
	}
	err := d.program.Run()
	move(d.onGPU.Out[0], d.onHost.Out[0])
	return cmp.Or(d.owner.err, err)
}

func move(to, from backend.Buffer[float32]) {
	values := make([]float32, from.Len())
	from.Read(values)
	to.Write(values)
}
