package machine

import (
	"cmp"
	"strings"
)

const (
	unknownHypervisor = "unknown"
	vendorEC2         = "Amazon EC2"
)

// sign is a piece of text that gives away the thing named.
type sign struct{ text, name string }

func firstSign(text string, signs ...sign) string {
	for _, s := range signs {
		if strings.Contains(text, s.text) {
			return s.name
		}
	}
	return ""
}

// hypervisor names the innermost hypervisor, or gives "" on bare metal.
func hypervisor(f files, info cpuInfo) string {
	name := cmp.Or(
		firmwareHypervisor(f, info),
		firstSign(f.text("sys/hypervisor/type"), sign{"xen", "Xen"}),
		firstSign(f.text("sys/devices/system/clocksource/clocksource0/available_clocksource"),
			sign{"kvm-clock", "KVM"}, sign{"hyperv", "Hyper-V"}, sign{"xen", "Xen"}),
		firstSign(f.deviceTree("hypervisor/compatible"), sign{"kvm", "KVM"}, sign{"xen", "Xen"}, sign{"vmware", "VMware"}),
		firstSign(f.deviceTree("compatible"), sign{"linux,dummy-virt", "QEMU"}, sign{"qemu,pseries", "QEMU"}),
		firstSign(f.text("proc/sys/kernel/osrelease"), sign{"microsoft-standard", "Hyper-V"}),
		ibmHypervisor(f, info),
		// The second column is the vendor and device of each card, here the emulated ones.
		firstSign(f.text("proc/bus/pci/devices"), sign{"\t80eecafe\t", "VirtualBox"}, sign{"\t15ad0405\t", "VMware"},
			sign{"\t14145353\t", "Hyper-V"}, sign{"\t58530001\t", "Xen"}, sign{"\t12341111\t", "QEMU"}),
	)
	if name == "" && info.hasFlag("hypervisor") {
		return unknownHypervisor
	}
	return name
}

func firmwareHypervisor(f files, info cpuInfo) string {
	vendor, product := f.dmi("sys_vendor"), f.dmi("product_name")
	cloud := firstSign(vendor+"/"+product, sign{vendorEC2, "AWS Nitro"}, sign{"Google Compute Engine", "KVM"}, sign{"Alibaba Cloud ECS", "KVM"})
	if cloud != "" {
		// Clouds put the same names on their bare metal.
		if strings.Contains(product, ".metal") || info.first["flags"] != "" && !info.hasFlag("hypervisor") {
			return ""
		}
		return cloud
	}
	return firstSign(vendor+"/"+product, sign{"VirtualBox", "VirtualBox"}, sign{"VMware", "VMware"},
		sign{"Microsoft Corporation/Virtual Machine", "Hyper-V"}, sign{"Xen/", "Xen"}, sign{"Parallels", "Parallels"},
		sign{"Apple Virtualization", "Apple"}, sign{"BHYVE", "bhyve"}, sign{"KVM", "KVM"}, sign{"OpenStack", "KVM"},
		sign{"Hetzner/vServer", "KVM"}, sign{"DigitalOcean", "KVM"}, sign{"QEMU", "QEMU"})
}

func ibmHypervisor(f files, info cpuInfo) string {
	sysinfo := parseFields(f.text("proc/sysinfo"))
	switch {
	case sysinfo["vm00 control program"] != "":
		return cmp.Or(firstSign(sysinfo["vm00 control program"], sign{"KVM", "KVM"}, sign{"z/VM", "z/VM"}), unknownHypervisor)
	case sysinfo["lpar number"] != "":
		return "PR/SM"
	case info.first["platform"] == "pSeries":
		return cmp.Or(firstSign(info.first["model"], sign{"qemu", "QEMU"}), "PowerVM")
	}
	return ""
}

// instanceType is the product name in the clouds that put the type there.
func instanceType(f files) string {
	vendor, product := f.dmi("sys_vendor"), f.dmi("product_name")
	switch {
	case vendor == vendorEC2 && strings.Contains(product, "."), strings.HasPrefix(product, "ecs."):
		return product
	case vendor == "Scaleway":
		return strings.TrimPrefix(product, "SCW-")
	}
	return ""
}

// container names the container runtime, or gives "" outside one.
func container(f files) string {
	cgroup := f.text("proc/self/cgroup")
	if strings.Contains(cgroup, "kubepods") {
		return "kubernetes"
	}
	for _, marker := range []sign{{"run/.containerenv", "podman"}, {".dockerenv", "docker"}, {".singularity.d", "apptainer"}} {
		if f.exists(marker.text) {
			return marker.name
		}
	}
	return cmp.Or(
		f.text("run/systemd/container", "run/host/container-manager"),
		firstSign(cgroup, sign{"/docker/", "docker"}, sign{"/docker-", "docker"}, sign{"/libpod-", "podman"},
			sign{"/lxc/", "lxc"}, sign{"/lxc.payload", "lxc"}))
}
