package machine

import (
	"cmp"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// Host describes the machine that this process runs on. It always has a model and a CPU to use.
func Host() *Machine { return describeHost(os.DirFS("/")) }

// describeHost adds to the files what only a running process can find out.
func describeHost(root fs.FS) *Machine {
	affinity := affinityMask()
	if affinity == nil {
		for id := range runtime.NumCPU() {
			affinity = append(affinity, id)
		}
	}
	m := describe(root, affinity)
	if m.Hardware.CPUModel == unknownModel {
		m.Hardware.CPUModel = cmp.Or(cpuid.CPU.BrandName, unknownModel+" ("+runtime.GOARCH+")")
	}
	if found := m.Hardware.Hypervisor; cpuid.CPU.VM() && (found == nil || *found == unknownHypervisor) {
		m.Hardware.Hypervisor = new(cmp.Or(cpuidHypervisor(), unknownHypervisor))
	}
	if os.Getenv("KUBERNETES_SERVICE_HOST") != "" {
		m.System.Container = new("kubernetes")
	}
	translator := cpuid.CPU.HypervisorVendorID == cpuid.QEMU || strings.HasPrefix(cpuid.CPU.BrandName, "VirtualApple")
	m.emulated = translator || underUserEmulator(m.files, runtime.GOARCH)
	return m
}

func cpuidHypervisor() string {
	return map[cpuid.Vendor]string{
		cpuid.KVM: "KVM", cpuid.QEMU: "QEMU", cpuid.MSVM: "Hyper-V", cpuid.VMware: "VMware",
		cpuid.XenHVM: "Xen", cpuid.Bhyve: "bhyve", cpuid.ACRN: "ACRN", cpuid.Apple: "Apple",
	}[cpuid.CPU.HypervisorVendorID]
}

// underUserEmulator looks where an emulator's disguise is thin. It answers uname and
// may write its own /proc/cpuinfo, but it passes kernel.arch (Linux 6.1) through, and
// the /proc/self/stat that qemu-user makes up gives the process no memory.
func underUserEmulator(f files, goarch string) bool {
	native := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[goarch]
	if kernel := f.text("proc/sys/kernel/arch"); kernel != "" && native != "" && kernel != native {
		return true
	}
	const vsize = 20 // counted from the state, which follows the command's name
	stat := f.text("proc/self/stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	return len(fields) > vsize && fields[vsize] == "0"
}
