package settings

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/cuda"
)

var devices = []string{"cpu", "cuda"}

// parseDevice returns nil for the CPU.
func parseDevice(text string) (gengap.Device, error) {
	if text == "cpu" {
		return nil, nil
	}
	name, options, more := strings.Cut(text, ":")
	if name != "cuda" {
		return nil, Unknown("device", text, devices)
	}
	var device cuda.Device
	if !more {
		return device, nil
	}
	for i, option := range strings.Split(options, ",") {
		if index, err := strconv.ParseUint(option, 10, 16); err == nil && i == 0 {
			device.Index = int(index)
		} else if option == "tf32" && !device.TF32 {
			device.TF32 = true
		} else {
			return nil, fmt.Errorf("after cuda: comes a GPU's number from 0, tf32, or both as in cuda:1,tf32; not %q", options)
		}
	}
	return device, nil
}
