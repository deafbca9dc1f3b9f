// Package process reads what a finished process used.
package process
