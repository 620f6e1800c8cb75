package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	implementerArm   = 0x41
	implementerApple = 0x61
)

// armPart is two fields of the Main ID Register. It is zero on other architectures.
type armPart struct{ implementer, number uint64 }

func readArmPart(f files, info cpuInfo, id int) armPart {
	hex := func(text string) uint64 {
		n, _ := strconv.ParseUint(text, 0, 64)
		return n
	}
	fields := info.cpus[id]
	if fields["cpu implementer"] == "" {
		if midr := hex(f.text(cpuFile(id, "regs/identification/midr_el1"))); midr != 0 {
			return armPart{midr >> 24 & 0xff, midr >> 4 & 0xfff}
		}
		fields = info.first // old kernels describe the cores once, after listing them
	}
	return armPart{hex(fields["cpu implementer"]), hex(fields["cpu part"])}
}

func (p armPart) design() design {
	if p.implementer == 0 {
		return design{}
	}
	if d, ok := armDesigns()[p]; ok {
		return d
	}
	if _, d := p.apple(); d.name != "" {
		return d
	}
	return design{name: fmt.Sprintf("part 0x%03x", p.number)}
}

// apple names the chip and the core. Each chip has a pair of numbers, the even one for its efficiency cores.
func (p armPart) apple() (chip string, core design) {
	if p.implementer != implementerApple {
		return "", design{}
	}
	chip = map[uint64]string{
		0x22: "M1", 0x24: "M1 Pro", 0x28: "M1 Max", 0x32: "M2", 0x34: "M2 Pro", 0x38: "M2 Max",
		0x42: "M3", 0x44: "M3 Pro", 0x48: "M3 Max", 0x52: "M4",
	}[p.number&^1]
	if chip == "" {
		return "", design{}
	}
	names := map[string][2]string{
		"M1": {"Icestorm", "Firestorm"}, "M2": {"Blizzard", "Avalanche"},
		"M3": {"Sawtooth", "Everest"}, "M4": {"efficiency", "performance"},
	}[chip[:2]]
	return chip, design{names[p.number&1], [2]tier{tierLittle, tierBig}[p.number&1]}
}

func (p armPart) vendor() string {
	return cmp.Or(map[uint64]string{
		implementerArm: "Arm", 0x42: "Broadcom", 0x43: "Cavium", 0x46: "Fujitsu", 0x48: "HiSilicon",
		0x4e: "NVIDIA", 0x50: "Applied Micro", 0x51: "Qualcomm", 0x53: "Samsung", 0x56: "Marvell",
		implementerApple: "Apple", 0x6d: "Microsoft", 0x70: "Phytium", 0xc0: "Ampere",
	}[p.implementer], fmt.Sprintf("Arm implementer 0x%02x", p.implementer))
}

// armModel names the cores, fastest first, after the chip or board where that is known.
func armModel(f files, info cpuInfo, kinds []kind) string {
	var names []string
	for _, k := range kinds {
		if !slices.Contains(names, k.name) {
			names = append(names, k.name)
		}
	}
	cores, part := strings.Join(names, " + "), kinds[0].cpus[0].part
	if product := armProduct(f, info, part); product != "" {
		return product + " (" + cores + ")"
	}
	return part.vendor() + " " + cores
}

func armProduct(f files, info cpuInfo, part armPart) string {
	board, _, _ := strings.Cut(cmp.Or(f.deviceTree("model"), info.first["model"]), " Rev ")
	if chip, _ := part.apple(); chip != "" {
		if strings.Contains(board, "Ultra") { // two Max dies, with their numbers
			chip = strings.Replace(chip, "Max", "Ultra", 1)
		}
		return "Apple " + chip
	}
	core := part.design().name
	if f.dmi("sys_vendor") == vendorEC2 {
		return map[string]string{
			"Cortex-A72": "AWS Graviton", "Neoverse-N1": "AWS Graviton2",
			"Neoverse-V1": "AWS Graviton3", "Neoverse-V2": "AWS Graviton4",
		}[core]
	}
	const ampereSoC = "jep106:0a16:"
	firmware := f.dmi("sys_vendor") + f.dmi("bios_vendor") + f.dmi("product_name")
	if core == "Neoverse-N1" && (strings.HasPrefix(f.text("sys/devices/soc0/soc_id"), ampereSoC) ||
		strings.Contains(firmware, "Ampere") || strings.Contains(firmware, "Altra")) {
		return "Ampere Altra"
	}
	if board == "linux,dummy-virt" {
		return ""
	}
	return board
}

var armDesigns = sync.OnceValue(func() map[armPart]design {
	designs := map[armPart]design{}
	add := func(implementer uint64, t tier, names map[uint64]string) {
		for number, name := range names {
			designs[armPart{implementer, number}] = design{name, t}
		}
	}
	add(implementerArm, tierLittle, map[uint64]string{
		0xb76: "ARM1176", 0xc05: "Cortex-A5", 0xc07: "Cortex-A7", 0xd01: "Cortex-A32", 0xd02: "Cortex-A34",
		0xd03: "Cortex-A53", 0xd04: "Cortex-A35", 0xd05: "Cortex-A55", 0xd06: "Cortex-A65", 0xd43: "Cortex-A65AE",
		0xd46: "Cortex-A510", 0xd4a: "Neoverse-E1", 0xd80: "Cortex-A520", 0xd88: "Cortex-A520AE",
		0xd8a: "C1-Nano", 0xd8f: "Cortex-A320",
	})
	add(implementerArm, tierBig, map[uint64]string{
		0xc08: "Cortex-A8", 0xc09: "Cortex-A9", 0xc0e: "Cortex-A17", 0xc0f: "Cortex-A15", 0xd07: "Cortex-A57",
		0xd08: "Cortex-A72", 0xd09: "Cortex-A73", 0xd0a: "Cortex-A75", 0xd0b: "Cortex-A76", 0xd0c: "Neoverse-N1",
		0xd0d: "Cortex-A77", 0xd0e: "Cortex-A76AE", 0xd41: "Cortex-A78", 0xd42: "Cortex-A78AE", 0xd47: "Cortex-A710",
		0xd49: "Neoverse-N2", 0xd4b: "Cortex-A78C", 0xd4d: "Cortex-A715", 0xd81: "Cortex-A720", 0xd87: "Cortex-A725",
		0xd89: "Cortex-A720AE", 0xd8b: "C1-Pro", 0xd8e: "Neoverse-N3",
	})
	add(implementerArm, tierPrime, map[uint64]string{
		0xd40: "Neoverse-V1", 0xd44: "Cortex-X1", 0xd48: "Cortex-X2", 0xd4c: "Cortex-X1C", 0xd4e: "Cortex-X3",
		0xd4f: "Neoverse-V2", 0xd82: "Cortex-X4", 0xd83: "Neoverse-V3AE", 0xd84: "Neoverse-V3", 0xd85: "Cortex-X925",
		0xd8c: "C1-Ultra", 0xd90: "C1-Premium",
	})
	add(0x42, tierBig, map[uint64]string{0x00f: "Brahma-B15", 0x100: "Brahma-B53", 0x516: "ThunderX2"})
	add(0x43, tierBig, map[uint64]string{0x0a1: "ThunderX", 0x0af: "ThunderX2", 0x0b8: "ThunderX3"})
	add(0x46, tierBig, map[uint64]string{0x001: "A64FX", 0x003: "MONAKA"})
	add(0x48, tierBig, map[uint64]string{0xd01: "TaiShan-v110", 0xd02: "TaiShan-v120"})
	add(0x4e, tierBig, map[uint64]string{0x003: "Denver 2", 0x004: "Carmel"})
	add(0x50, tierBig, map[uint64]string{0x000: "X-Gene"})
	add(0x51, tierLittle, map[uint64]string{0x801: "Kryo 2xx Silver", 0x803: "Kryo 3xx Silver", 0x805: "Kryo 4xx Silver"})
	add(0x51, tierBig, map[uint64]string{
		0x001: "Oryon", 0x800: "Kryo 2xx Gold", 0x802: "Kryo 3xx Gold", 0x804: "Kryo 4xx Gold", 0xc00: "Falkor",
	})
	add(implementerApple, tierBig, map[uint64]string{0x000: "silicon"}) // all that a guest of macOS is told
	add(0x6d, tierBig, map[uint64]string{0xd49: "Azure Cobalt 100"})
	add(0xc0, tierBig, map[uint64]string{0xac3: "AmpereOne", 0xac4: "AmpereOne AC04"})
	return designs
})
