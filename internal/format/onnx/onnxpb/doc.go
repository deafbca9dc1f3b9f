// Package onnxpb holds the messages of an ONNX file, for google.golang.org/protobuf.
package onnxpb

// After a change to onnx.proto, with protoc and protoc-gen-go on the path:
//
//	protoc --go_out=. --go_opt=paths=source_relative onnx.proto
