package main

import (
	"log"
	"maps"
	"slices"
)

// An instruction is a step with registers.
type instruction struct {
	op     opcode
	n      int
	result int
	args   []int
}

// A program is a kernel's body with registers.
type program struct {
	prologue []instruction // loads the constants and coefficients that stay in registers
	body     []instruction
	operands []int // those that the body loads or stores
}

// compile gives a kernel's steps so many vector registers. As many constants as leave room
// for the rest are loaded once, before the loop.
func compile(k kernel, registers int) program {
	steps = nil
	k.body()
	for kept := registers; kept >= 0; kept-- {
		if p, ok := allocate(steps, registers, kept); ok {
			return p
		}
	}
	log.Fatalf("%s needs more than %d registers", k.name, registers)
	return program{}
}

// allocate keeps up to so many constants in registers, and reports whether the other steps then fit.
func allocate(steps []vec, registers, kept int) (p program, ok bool) {
	places, lastRead, operands := map[vec]int{}, map[vec]int{}, map[int]bool{}
	for i, s := range steps {
		for _, arg := range s.args {
			lastRead[arg] = i
		}
		switch s.op {
		case opLoad, opLoadOfRow, opStore:
			operands[s.n] = true
		case opConstant, opCoefficient:
			if place := slices.IndexFunc(p.prologue, func(in instruction) bool { return in.op == s.op && in.n == s.n }); place >= 0 {
				places[s] = place
			} else if len(p.prologue) < kept {
				places[s] = len(p.prologue)
				p.prologue = append(p.prologue, instruction{op: s.op, n: s.n, result: places[s]})
			}
		}
	}
	p.operands = slices.Sorted(maps.Keys(operands))

	var free []int // the last is taken first, so a result goes where its last dead argument was
	for r := registers - 1; r >= len(p.prologue); r-- {
		free = append(free, r)
	}
	for i, s := range steps {
		if _, inPrologue := places[s]; inPrologue {
			continue
		}
		in := instruction{op: s.op, n: s.n}
		for _, arg := range s.args {
			r := places[arg]
			in.args = append(in.args, r)
			if lastRead[arg] == i && r >= len(p.prologue) && !slices.Contains(free, r) {
				free = append(free, r)
			}
		}
		if s.op != opStore {
			if len(free) == 0 {
				return p, false
			}
			in.result, free = free[len(free)-1], free[:len(free)-1]
			places[s] = in.result
		}
		p.body = append(p.body, in)
	}
	return p, true
}
