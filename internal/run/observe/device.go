package observe

import "github.com/gengap/gengap/internal/network"

// Backend is for backend.AcceleratorOf. It is no part of measures.View.
func (v View) Backend() network.Device { return v.scene.Recorder.Device }
