package kernel

// A Transform is a matrix of Winograd's F(4, 3) (Lavin and Gray 2016). That computes four outputs of a
// filter g of three taps from six inputs d with six multiplications, as
//
//	y = Aᵀ·((G·g) ⊙ (Bᵀ·d)).
//
// The gradient by the filter is then Gᵀ·((A·dy) ⊙ (Bᵀ·d)).
type Transform uint8

// The transforms into the six-point domain, and out of it.
const (
	FromInput  Transform = iota // Bᵀ
	FromFilter                  // G
	FromOutput                  // A
	ToFilter                    // Gᵀ
	ToOutput                    // Aᵀ
	ToBiased                    // Aᵀ, with a seventh input that is added to each output
	ToReLU                      // the same, followed by max(x, 0)
	transformCount
)

// Size returns the number of a transform's outputs and inputs.
func (t Transform) Size() (outputs, inputs int) {
	return len(transformMatrices[t]), len(transformMatrices[t][0])
}

// A passFunc is Pass.Run in assembly, for one Transform.
type passFunc func(dst, src [7]*float32, at *[2]int32, n int)

// A winogradSet holds one instruction set's kernels for Winograd's convolution, in float32.
type winogradSet struct {
	lanes   int
	passes  [transformCount]passFunc
	batches [3][2]batchFunc // for tiles 1, 2 and 3 blocks wide, with A as it is and transposed
}

// HasWinograd reports whether a Pass and a Batch run in assembly. Their twins in Go are only for tests.
func HasWinograd() bool { return active.winograd != nil }

// BlockLanes returns the numbers in a vector of a Pass, and the columns in a block of a Blocked
// matrix. It divides MaxBlockLanes.
func BlockLanes() int {
	if HasWinograd() {
		return active.winograd.lanes
	}
	return 8
}

// MaxBlockLanes is the largest that BlockLanes can be.
const MaxBlockLanes = 16

// Lines are the inputs or the outputs of a Pass.
type Lines [7][]float32

// A Pass applies a transform across a few lines of numbers, at a list of places along them.
type Pass struct {
	Transform
	at    [][2]int32
	reach [2]int // the last index that is written, and that is read
}

// Add lists a place: the vectors that begin at index src of the input lines give those at index dst of
// the output lines. Places are written in the order in which they were added.
func (p *Pass) Add(dst, src int) {
	p.at = append(p.at, [2]int32{offset32(dst), offset32(src)})
	p.reach = [2]int{max(p.reach[0], dst+BlockLanes()-1), max(p.reach[1], src+BlockLanes()-1)}
}

func offset32(i int) int32 {
	if i < 0 || int(int32(i)) != i {
		panic("kernel: an offset is out of range")
	}
	return int32(i)
}

// Run transforms every place. The output lines must not overlap the input lines.
func (p *Pass) Run(dst, src *Lines) {
	if !HasWinograd() {
		p.plain(dst, src)
		return
	}
	// Assembly checks no bounds, so the end of each line is checked here.
	var to, from [7]*float32
	outputs, inputs := p.Size()
	for i, line := range dst[:outputs] {
		_, to[i] = line[p.reach[0]], &line[0]
	}
	for i, line := range src[:inputs] {
		_, from[i] = line[p.reach[1]], &line[0]
	}
	active.winograd.passes[p.Transform](to, from, &p.at[0], len(p.at))
}

// plain is the twin in Go of every passFunc.
func (p *Pass) plain(dst, src *Lines) {
	for _, at := range p.at {
		for i, row := range transformMatrices[p.Transform] {
			for lane := range int32(BlockLanes()) {
				sum := 0.0
				for j, x := range row {
					sum += x * float64(src[j][at[1]+lane])
				}
				if p.Transform == ToReLU {
					sum = max(sum, 0)
				}
				dst[i][at[0]+lane] = float32(sum)
			}
		}
	}
}
