package cli

import (
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/engine/doctor"
)

func TestDoctorWithoutAGPUSaysSoAndSucceeds(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "-1") // on a machine that has one
	wantText(t, succeed(t, "doctor").stdout, "kernels", "cuBLAS", "Training runs on the CPU, as there is no NVIDIA GPU")
	if r := decode[doctor.Report](t, succeed(t, "doctor --json")); r.NoGPU == "" || len(r.GPUs) != 0 || len(r.Libraries) != 3 || r.CPUs < 1 {
		t.Errorf("got %+v", r)
	}
}

func TestDoctorMarksAnOpThatDiffers(t *testing.T) {
	var text strings.Builder
	checks := []doctor.Check{{Op: "exp", Difference: 1e-7, CPU: 2e-4, GPU: 1e-5}, {Op: "log", Difference: 0.5, CPU: 3e-4, GPU: 1e-5}}
	writeReport(newConsole(&text), doctor.Report{GPUs: []doctor.GPU{{Name: "T4", Capability: "7.5", Memory: 16e9, Checks: checks}}}, false)
	wantText(t, text.String(), "GPU 0: T4, 16 GB", "exp 1.0e-07 200 10 log 5.0e-01 300 10 wrong")
	if strings.Contains(text.String(), "agrees") {
		t.Errorf("it claims agreement:\n%s", text.String())
	}
}
