package ops

// Redo applies a node's op to other inputs of the same shapes, which may be in
// another graph. The op must be one of this package's.
func Redo(n *Node, in ...*Node) *Node {
	if Of(n) == nil {
		fail("%v is not made by one of gengap's ops", n)
	}
	return apply(Of(n), n.Shape(), in...)
}
