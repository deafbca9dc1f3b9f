package main

import "math"

// An opcode is an operation that every instruction set has.
type opcode int

const (
	opLoad opcode = iota
	opLoadOfRow
	opStore
	opConstant
	opCoefficient
	opAdd
	opSub
	opMul
	opDiv
	opSmaller
	opLarger
	opAnd
	opOr
	opXor
	opAddInt
	opSubInt
	opSqrt
	opToFloat
	opToNearestInt
	opShiftLeft
	opShiftRight
	opShiftRightSigned
	opFMA
	opWhere
)

// A step is one operation on every lane.
type step struct {
	op   opcode
	n    int // an operand's or a coefficient's index, a constant's bits, a shift's length, or a predicate
	args []vec
}

// A vec is the result of a step.
type vec = *step

// steps holds the body that is being described. Each function below adds to it.
var steps []vec

func emit(op opcode, n int, args ...vec) vec {
	steps = append(steps, &step{op, n, args})
	return steps[len(steps)-1]
}

// x loads operand i, and set stores it. k is coefficient i in every lane.
func x(i int) vec      { return emit(opLoad, i) }
func set(i int, v vec) { emit(opStore, i, v) }
func k(i int) vec      { return emit(opCoefficient, i) }

// ofRow loads into every lane the one number that operand i has for the row.
func ofRow(i int) vec { return emit(opLoadOfRow, i) }

// bits and num are constants.
func bits(pattern uint32) vec { return emit(opConstant, int(pattern)) }
func num(value float64) vec   { return bits(math.Float32bits(float32(value))) }

func add(a, b vec) vec    { return emit(opAdd, 0, a, b) }
func sub(a, b vec) vec    { return emit(opSub, 0, a, b) }
func mul(a, b vec) vec    { return emit(opMul, 0, a, b) }
func div(a, b vec) vec    { return emit(opDiv, 0, a, b) }
func sqrt(a vec) vec      { return emit(opSqrt, 0, a) }
func and(a, b vec) vec    { return emit(opAnd, 0, a, b) }
func or(a, b vec) vec     { return emit(opOr, 0, a, b) }
func xor(a, b vec) vec    { return emit(opXor, 0, a, b) }
func addInt(a, b vec) vec { return emit(opAddInt, 0, a, b) }
func subInt(a, b vec) vec { return emit(opSubInt, 0, a, b) }

// smaller and larger are NaN where b is. Where only a is, they differ between instruction sets.
func smaller(a, b vec) vec { return emit(opSmaller, 0, a, b) }
func larger(a, b vec) vec  { return emit(opLarger, 0, a, b) }

func toFloat(a vec) vec      { return emit(opToFloat, 0, a) }
func toNearestInt(a vec) vec { return emit(opToNearestInt, 0, a) }

func shiftLeft(a vec, by int) vec        { return emit(opShiftLeft, by, a) }
func shiftRight(a vec, by int) vec       { return emit(opShiftRight, by, a) }
func shiftRightSigned(a vec, by int) vec { return emit(opShiftRightSigned, by, a) }

// fma returns a·b + c, rounded once.
func fma(a, b, c vec) vec { return emit(opFMA, 0, a, b, c) }

// The predicates of where, which are all false for NaN.
const (
	equal = iota
	less
	atMost
)

// where returns yes in the lanes in which a and b satisfy the predicate, and no in the others.
func where(a vec, predicate int, b, yes, no vec) vec { return emit(opWhere, predicate, a, b, yes, no) }

func abs(a vec) vec    { return and(a, bits(1<<31-1)) }
func sign(a vec) vec   { return and(a, bits(1<<31)) }
func negate(a vec) vec { return xor(a, bits(1<<31)) }

// maximum is NaN if either is.
func maximum(a, b vec) vec { return where(a, equal, a, larger(a, b), a) }
