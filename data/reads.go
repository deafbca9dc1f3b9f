package data

import "github.com/gengap/gengap/data/internal/arrays"

// ReadsArray reports whether loading a source may read the array at some other path: one named as inputs or
// targets are, that lies in the source's folder, or beside the source's own array as y_train.npy does beside x_train.npy.
func ReadsArray(source, path string) bool { return arrays.MayRead(source, path) }
