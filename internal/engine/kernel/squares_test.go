package kernel

import (
	"slices"
	"testing"

	"github.com/gengap/gengap/internal/random"
)

func TestSquaresAgreeWithALoopOverPixels(t *testing.T) {
	onEachISA(t, func(t *testing.T) {
		source := random.New(1, "test").At(0)
		for channels := 1; channels <= 35 && HasSquares[float32](); channels++ {
			height, width := 2+source.IntN(4), 2+source.IntN(4)
			image := make([]float32, height*width*channels)
			for i := range image {
				image[i] = float32(source.IntN(5) - 2) // with ties
			}
			var maxima, indices []float32
			scattered := slices.Clone(image)
			for i := range height / 2 * (width / 2) * channels {
				y, x := i/channels/(width/2), i/channels%(width/2)
				at := func(pixel int) int { return ((2*y+pixel/2)*width+2*x+pixel%2)*channels + i%channels }
				square := []float32{image[at(0)], image[at(1)], image[at(2)], image[at(3)]}
				first := slices.Index(square, slices.Max(square))
				maxima, indices = append(maxima, square[first]), append(indices, float32(first))
				for pixel := range square {
					if pixel != first {
						scattered[at(pixel)] = 0
					}
				}
			}
			for f, c := range map[SquareFunc]struct{ other, want []float32 }{
				SquareMax: {maxima, maxima}, SquareFind: {maxima, indices}, SquareGather: {indices, maxima},
			} {
				got := make([]float32, len(maxima))
				if Squares(f, height, width, channels, got, c.other, image); !slices.Equal(got, c.want) {
					t.Errorf("function %d on %d×%d×%d gives %v, want %v", f, height, width, channels, got, c.want)
				}
			}
			if Squares(SquareScatter, height, width, channels, maxima, indices, image); !slices.Equal(image, scattered) {
				t.Errorf("scattering on %d×%d×%d gives %v, want %v", height, width, channels, image, scattered)
			}
		}
	})
}
