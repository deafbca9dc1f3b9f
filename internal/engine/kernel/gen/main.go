// Command gen writes the assembly of package kernel. Run it through
// go generate there.
package main

import (
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"
)

func main() {
	set := flag.String("set", "", "which kernels to write: avx2, avx512, vector, winograd or neon")
	flag.Parse()
	switch *set {
	case "avx2":
		writeTiles(avx2{single}, avx2{double})
	case "avx512":
		writeTiles(avx512{single}, avx512{double})
		writeWideList()
	case "vector":
		writePhilox()
		writeTranspose()
		writeSums()
		writePixels()
		writeList()
	case "winograd":
		writeWinograd()
		writeWinogradNEON()
	case "neon":
		writeNEON()
		return
	default:
		log.Fatalf("unknown set %q", *set)
	}
	Generate()
}
