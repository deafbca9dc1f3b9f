package rips

import (
	"math/bits"
	"slices"
)

// A class is a handle to an element of H1.
type class int32

const (
	unknown class = iota
	zero
)

// A generator is a class born with an edge. They are numbered in order of birth.
type generator struct {
	class class
	birth float64
}

// cycles is the group H1, of which the living generators are a basis. A death
// rewrites only the generator that dies, in terms of older ones; other classes
// catch up when they are next read.
type cycles struct {
	terms      [][]word // each class as a sum of generators
	generators []generator
	dead       []uint64 // a set of generators
	living     int
	sum        summer
}

func newCycles() *cycles { return &cycles{terms: make([][]word, zero+1)} }

func (c *cycles) store(terms []word) class {
	c.terms = append(c.terms, terms)
	return class(len(c.terms) - 1)
}

// create returns the class of a new generator.
func (c *cycles) create(birth float64) class {
	g := len(c.generators)
	if g%64 == 0 {
		c.dead, c.sum.dense = append(c.dead, 0), append(c.sum.dense, 0)
	}
	c.generators = append(c.generators, generator{c.store([]word{{g / 64, 1 << (g % 64)}}), birth})
	c.living++
	return c.generators[g].class
}

// add returns x + y.
func (c *cycles) add(x, y class) class {
	ofX, ofY := c.inBasis(x), c.inBasis(y)
	switch {
	case slices.Equal(ofX, ofY):
		return zero
	case len(ofX) == 0:
		return y
	case len(ofY) == 0:
		return x
	}
	return c.store(c.total(ofX, ofY))
}

// bound records that x + y + z is now a boundary. Unless it was one already, that kills its youngest generator (the
// elder rule), whose birth is returned.
func (c *cycles) bound(x, y, z class) (birth float64, killed bool) {
	terms := c.total(c.inBasis(x), c.inBasis(y), c.inBasis(z))
	if len(terms) == 0 {
		return 0, false
	}
	last := terms[len(terms)-1]
	bit := bits.Len64(last.bits) - 1
	youngest := c.generators[64*last.index+bit]
	c.terms[youngest.class] = c.total(terms, c.terms[youngest.class])
	c.dead[last.index] |= 1 << bit
	c.living--
	return youngest.birth, true
}

func (c *cycles) total(sets ...[]word) []word {
	for _, set := range sets {
		c.sum.add(set...)
	}
	return c.sum.drain()
}

// inBasis returns a class as a sum of living generators, and remembers it.
func (c *cycles) inBasis(x class) []word {
	stale := c.terms[x]
	if !meets(stale, c.dead) {
		return stale
	}
	c.eachDead(stale, func(g class) { c.inBasis(g) }) // first, as there is only one summer
	c.eachDead(stale, func(g class) { c.sum.add(c.terms[g]...) })
	for _, w := range stale {
		c.sum.add(word{w.index, w.bits &^ c.dead[w.index]})
	}
	c.terms[x] = c.sum.drain()
	return c.terms[x]
}

// eachDead visits the class of each dead generator among the terms.
func (c *cycles) eachDead(terms []word, visit func(class)) {
	for _, w := range terms {
		for w.bits &= c.dead[w.index]; w.bits != 0; {
			visit(c.generators[w.take()].class)
		}
	}
}
