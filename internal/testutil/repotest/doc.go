// Package repotest has only tests, which check the repository as a whole: that imports point down
// the table in docs/architecture.md, that the Go names in api/go.txt still exist, and that no test
// compares numbers in a way that NaN passes.
package repotest
