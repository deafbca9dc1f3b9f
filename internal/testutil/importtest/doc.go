// Package importtest has only tests, which hold imports to the table in docs/architecture.md.
package importtest
