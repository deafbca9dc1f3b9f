package kernel

// Pixels sets dst[i] = (src[i] − centre)/spread, with the same bits on every platform.
func Pixels(dst []float32, src []uint8, centre, spread float32) {
	dst = dst[:len(src)]
	done := 0
	if active.pixels != nil && len(src) >= 8 {
		done = len(src) &^ 7
		active.pixels(&dst[0], &src[0], done/8, centre, spread)
	}
	for i := done; i < len(src); i++ {
		dst[i] = (float32(src[i]) - centre) / spread
	}
}
