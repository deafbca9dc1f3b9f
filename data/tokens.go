package data

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/fault"
)

// mostTokens is the first whole number whose successor float32 lacks.
const mostTokens = 1 << 24

// Tokens returns how many different tokens an input can be, or 0 if the inputs are not tokens.
func (s *Set) Tokens() int { return s.corpus.tokensUnder(s.recipe.Options) }

// Tokens is as [Set.Tokens].
func (e *Encoder) Tokens() int { return e.encoding.Tokens }

func (c *corpus) tokensUnder(o Options) int { return cmp.Or(o.Tokens, c.tokens) }

// checkTokens refuses a corpus that is said to hold tokens, if any input of any split is none.
func (c *corpus) checkTokens(o Options) error {
	switch tokens := c.tokensUnder(o); {
	case tokens == 0:
		return nil
	case len(c.shape) != 1:
		return fault.Inputf("tokens come in flat rows, and %s was read as images; give its shape as %d", c.name, product(c.shape))
	case len(c.oneHot) > 0:
		return fault.Inputf("tokens are whole numbers, and %s has columns of categories", c.name)
	default:
		if err := checkTokens(c.inputs, tokens); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		return nil
	}
}

// checkTokens returns an error for the first raw number that is not a whole number below tokens.
func checkTokens(raw inputs, tokens int) error {
	switch rows := raw.(type) {
	case grid[uint8]:
		return rows.checkTokens(tokens)
	case grid[float32]:
		return rows.checkTokens(tokens)
	}
	return raw.(grid[float64]).checkTokens(tokens)
}

func (g grid[T]) checkTokens(tokens int) error {
	for i, row := range g {
		for j, v := range row {
			if x := float64(v); math.IsNaN(x) {
				return fault.Inputf("row %d lacks its input %d, and a token cannot be filled in", i+1, j+1)
			} else if x < 0 || x >= float64(tokens) || x != math.Trunc(x) {
				return fault.Inputf("row %d has %v as its input %d, and the tokens are the whole numbers from 0 to %d", i+1, v, j+1, tokens-1)
			}
		}
	}
	return nil
}

// The set of sums is named modular, or as in modular:prime=31.
const (
	modularName                = "modular"
	defaultPrime, largestPrime = 97, 1021
)

func isModular(source string) bool {
	name, _, _ := strings.Cut(source, ":")
	return name == modularName
}

// GivesTokens reports whether the inputs will be tokens, without loading them.
func (r Recipe) GivesTokens() bool { return r.Options.Tokens > 0 || isModular(r.Source) }

// modular makes the table of addition modulo a prime (Power et al. 2022). A row is the two tokens a and b,
// and its class is their sum.
func modular(ctx context.Context, source string, o Options) (*Set, error) {
	p := defaultPrime
	if _, option, given := strings.Cut(source, ":"); given {
		text, known := strings.CutPrefix(option, "prime=")
		if !known {
			return nil, fault.Inputf("%s: its one option is the prime, as in %s:prime=%d", source, modularName, defaultPrime)
		}
		var err error
		if p, err = strconv.Atoi(text); err != nil || p > largestPrime || !big.NewInt(int64(p)).ProbablyPrime(0) {
			return nil, fault.Inputf("%s: give a prime from 2 to %d, such as 31, 53 or %d", source, largestPrime, defaultPrime)
		}
	}
	c := &corpus{name: source, shape: []int{2}, tokens: p, classes: numerals(p)}
	var pairs []float32
	for a := range p {
		for b := range p {
			pairs, c.labels = append(pairs, float32(a), float32(b)), append(c.labels, (a+b)%p)
		}
	}
	c.inputs = newGrid(pairs, 2)
	c.notef("Generated: every pair of tokens a and b, whose class is (a + b) mod %d.", p)
	return newSet(ctx, c, Recipe{source, o})
}
