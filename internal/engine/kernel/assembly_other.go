//go:build !amd64 && !arm64

package kernel

func assemblies() []*assembly { return nil }
