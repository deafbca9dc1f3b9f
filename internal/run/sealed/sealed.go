// Package sealed keeps an exported interface from being implemented outside
// this module, so that it can gain methods without breaking anyone.
package sealed

// Interface is embedded in the interface to seal.
type Interface interface{ sealed() }

// Marker is embedded in its implementations.
type Marker struct{}

func (Marker) sealed() {}
