// Package parity holds tests only. They train every layer, loss, optimiser and
// schedule for 20 steps, and compare all that a hook sees with what PyTorch gave.
// The scripts in testdata make the fixtures.
package parity
