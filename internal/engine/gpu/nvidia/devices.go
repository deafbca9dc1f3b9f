package nvidia

import "cmp"

// A Device is a GPU that the driver sees.
type Device struct {
	Handle     int32
	Name       string
	Capability Version
	Memory     int64 // in bytes
}

// Devices lists the GPUs, in the driver's order. Having none is an error.
func (d *Driver) Devices() ([]Device, error) {
	const doing = "listing the GPUs"
	var count int32
	if err := d.Check(d.DeviceCount(&count), doing); err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, d.Check(NoDevice, doing)
	}
	devices := make([]Device, count)
	for i := range devices {
		var handle, major, minor int32
		var memory uint64
		var name [256]byte
		if err := d.Check(cmp.Or(
			d.DeviceGet(&handle, int32(i)), d.DeviceName(&name[0], int32(len(name)-1), handle), d.DeviceMemory(&memory, handle),
			d.DeviceFact(&major, CapabilityMajor, handle), d.DeviceFact(&minor, CapabilityMinor, handle),
		), doing); err != nil {
			return nil, err
		}
		devices[i] = Device{handle, goString(&name[0]), Version{int(major), int(minor)}, int64(memory)}
	}
	return devices, nil
}
