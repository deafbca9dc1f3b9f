package data

import (
	"errors"
	"fmt"
	"math"
)

// Augment holds the random changes that training makes to a row each time it is drawn, in the order
// of its fields. All but Mixup are for images. The zero value makes none.
type Augment struct {
	Crop    int     // shift by up to this many pixels each way
	Padding Padding // what the shift uncovers

	Flip bool // mirror left to right, half of the time
	// AlternateFlips draws each image's flip once, and reverses it in every other epoch (Jordan 2024).
	AlternateFlips bool

	// Cutout is the side of a square that is set to zero, after standardising. Its centre is any
	// pixel, so it may reach beyond the image (DeVries and Taylor 2017).
	Cutout int

	// Mixup is the α of Zhang et al. 2018. Each batch draws λ from Beta(α, α). Each input becomes λ times
	// itself plus 1 − λ times the one before it in the batch, and its losses against the two targets are mixed alike.
	Mixup float64
}

// Padding says how an image is continued beyond its edges.
type Padding string

// The kinds of padding.
const (
	ZeroPadding    Padding = ""        // 0 after standardising, which is the mean colour
	BlackPadding   Padding = "black"   // 0 before standardising, as in torchvision's RandomCrop
	ReflectPadding Padding = "reflect" // the image, mirrored about its outermost pixels
)

// Check refuses changes that contradict each other, or do not suit inputs of a shape.
func (a Augment) Check(shape []int) error {
	switch {
	case !(a.Mixup >= 0) || math.IsInf(a.Mixup, 1):
		return fmt.Errorf("mixup's α must be a finite number, 0 or more, not %v", a.Mixup)
	case a == Augment{Mixup: a.Mixup}:
		return nil
	case len(shape) != 3:
		return errors.New("cropping, flipping and cutout are for images")
	case a.Crop < 0 || a.Crop >= min(shape[1], shape[2]):
		return fmt.Errorf("images of %d×%d cannot be shifted by %d", shape[1], shape[2], a.Crop)
	case a.Padding != ZeroPadding && a.Padding != BlackPadding && a.Padding != ReflectPadding:
		return fmt.Errorf("the padding must be empty, %q or %q, not %q", BlackPadding, ReflectPadding, a.Padding)
	case a.Padding != ZeroPadding && a.Crop == 0:
		return errors.New("padding is for a crop, and there is none")
	case a.AlternateFlips && !a.Flip:
		return errors.New("flips cannot alternate unless Flip is set")
	case a.Cutout < 0 || a.Cutout > max(shape[1], shape[2]):
		return fmt.Errorf("images of %d×%d cannot have a square of side %d cut out", shape[1], shape[2], a.Cutout)
	}
	return nil
}

// Black returns what the network sees, in each channel, where the source has a 0.
func (s *Set) Black() []float32 {
	black := make([]float32, len(s.scaling.channels))
	for c, a := range s.scaling.channels {
		black[c] = a.apply(0)
	}
	return black
}
